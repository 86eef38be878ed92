import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose, enter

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
    expect(tab.get_by_role("img", name="Image ")).to_have_count(22)

    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
