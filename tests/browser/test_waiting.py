"""What a page does while the server is busy, or gone."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from fairviz.data.dataset import DataSpec
from fairviz.store.runs import Run, find_run
from fairviz.store.spec import RunSpec
from tests.browser.steps import choose, limit_slider, open_page, settle
from tests.server import ROOT, Server

pytestmark = pytest.mark.browser


@pytest.fixture
def slider(home):
    shutil.copytree(ROOT / "tests/fixtures/format-2/home", home, dirs_exist_ok=True)
    return find_run("A slider")


def test_an_interrupted_run_starts_again_and_the_checks_of_a_page_pass_it(tab):
    endless = RunSpec(DataSpec("mortgages", ("sex",)), "table-repair", settings={"epochs": 10**5})
    Run.create(endless, "endless").end("interrupted")
    tab.set_viewport_size({"width": 1366, "height": 768})
    tab.goto("/Runs")
    tab.get_by_role("button", name="Start it again").click()
    expect(tab.get_by_role("button", name="Cancel")).to_be_in_viewport()
    expect(tab.get_by_text("Before censoring, a quick attacker")).to_be_in_viewport()
    address = tab.url

    open_page(tab, "Data")
    expect(tab.get_by_text("Right guesses before censoring")).to_be_visible()
    tab.goto(address)
    tab.get_by_role("button", name="Cancel").click()
    expect(tab.get_by_text("This run was cancelled")).to_be_visible()


def test_a_move_outlasts_a_restart_of_the_server(slider, browser):
    tab = browser.new_page()
    with Server(env=os.environ) as first:
        tab.goto(f"{first.url}/Threshold?run={slider.id}&threshold=0.75")
        expect(tab.locator(".board output")).to_have_text("75")
        settle(tab)
    limit_slider(tab).evaluate(
        "input => { input.value = 80; for (const name of ['input', 'change'])"
        " input.dispatchEvent(new Event(name)); }"
    )
    expect(notice := tab.get_by_text("lost touch")).to_be_visible()
    with Server(env=os.environ, port=first.port):
        tab.wait_for_url(re.compile(r"threshold=0\.9\b"), timeout=120_000)
        expect(notice).to_be_hidden()
        expect(tab.locator(".board output")).to_have_text("90")


def test_the_favourable_outcome_is_answered_in_an_open_fold_and_stays_with_the_run(slider, tab):
    tab.goto(f"/Threshold?run={slider.id}")
    tab.get_by_text("Who gets the outcome").click()
    answer = slider.data().outcome_names[0]
    choose(tab, "do people want", answer)
    expect(tab.get_by_text("People approved, in 100")).to_be_visible()
    assert slider.data().favourable == answer
    tab.goto(f"/Threshold?run={slider.id}")
    expect(tab.locator(".board .people")).to_contain_text(f"most likely to be “{answer}”")
