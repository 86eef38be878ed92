import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose, enter, open_page, settle

pytestmark = pytest.mark.browser


def test_training_on_digits_survives_a_reload(tab, server):
    tab.goto("/Train?data=digits")
    choose(tab, "Method", "ALFR-DS")
    tab.get_by_text("Advanced settings").click()
    enter(tab, "Most stages", "1")
    enter(tab, "Passes over the data", "30")
    enter(tab, "Code width", "2")
    tab.get_by_role("button", name="Start", exact=True).click()
    expect(tab.get_by_role("heading", name="Dampening δ")).to_be_visible()

    preview = tab.get_by_role("img", name="Preview")
    expect(preview).not_to_have_attribute("src", preview.get_attribute("src"))
    expect(tab.get_by_text("It has no verdict")).to_be_visible()

    tab.reload()
    expect(tab.get_by_role("button", name="Cancel")).to_be_visible()
    expect(tab.get_by_text("Running on the")).to_be_visible()
    expect(tab.get_by_test_id("stPlotlyChart")).to_have_count(3)
    expect(tab.get_by_text("attackers guess right")).to_be_visible()
    expect(tab.get_by_text("Fresh attackers").first).to_be_visible()

    tab.get_by_role("link", name="See the censored rows").click()
    expect(tab.get_by_text("Difference", exact=True)).to_be_visible()
    expect(tab.get_by_test_id("stImage")).to_have_count(3)
    digit, verdict = tab.get_by_role("img", name="Image ").first, tab.get_by_text("attackers guess")
    assert digit.bounding_box()["y"] < verdict.bounding_box()["y"]
    expect(tab.get_by_role("img", name="Image ")).to_have_count(12)
    expect(tab.get_by_text("one of the group “8s”")).to_be_visible()
    assert tab.get_by_text("Difference", exact=True).bounding_box()["y"] < 768

    tab.get_by_text("Blind test").click()
    expect(tab.get_by_role("img", name="Image ")).to_have_count(24)
    settle(tab)
    tab.get_by_role("img", name="Image ").nth(3).click()
    tab.wait_for_url(re.compile("marks="))
    tab.reload()
    tab.get_by_role("button", name="Show the answer").click()
    expect(marked := tab.get_by_text(re.compile("caught|accused"))).to_have_count(1)
    score = tab.get_by_test_id("stMetricValue").first.inner_text()
    tab.reload()
    expect(marked).to_have_count(1)
    expect(tab.get_by_test_id("stMetricValue").first).to_have_text(score)

    open_page(tab, "Data")
    open_page(tab, "Train")
    expect(tab.get_by_role("button", name="Start", exact=True)).to_be_visible()
    assert "data=digits" in tab.url

    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
