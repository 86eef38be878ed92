"""Choices, the address and Back, while a progress bar polls."""

import re

import pytest
from playwright.sync_api import expect

from fairviz.data.dataset import DataSpec
from fairviz.store.runs import Run
from fairviz.store.spec import RunSpec
from tests.browser.steps import choose, open_page, settle

pytestmark = pytest.mark.browser


def expect_digit(tab, digit):
    tab.wait_for_timeout(1200)  # for a poll to come and go
    expect(tab).to_have_url(re.compile(f"digit={digit}$"))
    expect(tab.get_by_text(f"Now: Held {digit}")).to_be_visible()
    expect(tab.get_by_role("combobox", name="Digit to hide")).to_have_value(str(digit))


def test_choices_and_back_hold_while_a_run_is_going(tab):
    # This process holds their locks, so the server shows them as waiting, and polls.
    held = [Run.create(RunSpec(DataSpec("digits", digit=n)), f"Held {n}") for n in range(4)]
    tab.goto("/Compare?data=digits&digit=0")
    for digit in (1, 2, 3, 1, 0, 2, 1, 3):
        choose(tab, "Digit to hide", str(digit))
        expect_digit(tab, digit)
    for move, digit in ((tab.go_back, 1), (tab.go_back, 2), (tab.go_forward, 1), (tab.reload, 1)):
        move()
        expect_digit(tab, digit)

    open_page(tab, "Runs")
    tab.get_by_role("button", name="Rename").first.click()
    tab.get_by_role("textbox", name="New name").fill("Renamed")
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_role("link", name="Renamed")).to_be_visible()
    expect(tab.get_by_role("textbox", name="New name")).to_be_hidden()

    tab.get_by_test_id("stSidebar").get_by_role("link", name="Home").click()
    expect(tab.get_by_role("heading", name="Recent runs")).to_be_visible()
    settle(tab)
    held[0].update(status="running")
    expect(tab.get_by_text("Running", exact=True)).to_be_visible()
