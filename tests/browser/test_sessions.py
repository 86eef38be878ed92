import signal
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from fairviz.pipeline.choice import choose
from fairviz.report.account import Account
from fairviz.store.runs import Run, list_runs
from tests.browser.conftest import PATIENCE
from tests.browser.steps import settle
from tests.samples import finished_run, shared_run, small_spec, wait_until
from tests.server import Server

pytestmark = pytest.mark.browser


@pytest.fixture
def server(home):
    """These tests need a cold server, or stop it, so each has its own."""
    with Server() as started:
        yield started


def restartable(spec, name):
    """A run that one click starts again."""
    run = Run.create(spec, name)
    run.end("cancelled")
    return run


def test_five_sessions_start_watch_cancel_and_delete(server, browser, tmp_path):
    spec = small_spec(tmp_path)
    endless = replace(spec, settings={"epochs": 10**6})
    tabs = [browser.new_page(base_url=server.url) for _ in range(5)]
    for number, tab in enumerate(tabs):
        tab.set_default_timeout(PATIENCE)
        own = replace(endless if number < 2 else spec, threshold=0.9 + number / 100)
        tab.goto(f"/Train?run={restartable(own, f'Session {number}').id}")
    for tab in tabs:
        tab.get_by_role("button", name="Start it again").click()
        expect(tab.get_by_role("button", name="Cancel")).to_be_visible()
    for tab in tabs[1::-1]:
        tab.get_by_role("button", name="Cancel").click()
        expect(tab.get_by_text("This run was cancelled")).to_be_visible()
    for number, tab in list(enumerate(tabs))[2:]:
        expect(tab.get_by_role("heading", name=f"Session {number}")).to_be_visible()
        expect(tab.get_by_text(f"The limit of {90 + number} in 100")).to_be_visible()

    tabs[0].goto("/Runs")
    tabs[0].get_by_role("button", name="Delete").first.click()
    tabs[0].get_by_role("button", name="Delete this run for good").click()
    wait_until(lambda: len(list_runs()) == 9)
    tabs[4].get_by_role("link", name="See the full audit").click()
    expect(tabs[4].get_by_text("no longer exists")).to_be_visible()
    assert not any(tab.get_by_test_id("stException").count() for tab in tabs)
    assert "Traceback" not in server.output()


def test_others_leave_a_live_run_alone_and_ctrl_c_ends_it_cleanly(tab, server, tmp_path):
    spec = small_spec(tmp_path)
    tab.goto(f"/Train?run={restartable(replace(spec, settings={'epochs': 10**6}), 'Long').id}")
    tab.get_by_role("button", name="Start it again").click()
    expect(tab.get_by_role("heading", name="Dampening δ")).to_be_visible()
    live = list_runs()[0]

    finished_run(spec)
    with Server() as second:
        other = tab.context.browser.new_page()
        other.goto(f"{second.url}/Audit?run={live.id}")
        expect(other.get_by_text("This run is still going")).to_be_visible()
        assert live.state.status == "running"

        settle(tab)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(timeout=60) == 0
        expect(other.get_by_text("This run was interrupted")).to_be_visible()


def test_after_the_server_is_killed_runs_are_whole_or_start_again(tab, server, tmp_path):
    spec = small_spec(tmp_path)
    earlier = shared_run(spec)
    tab.goto(f"/Train?run={restartable(replace(spec, settings={'epochs': 10**6}), 'Long').id}")
    tab.get_by_role("button", name="Start it again").click()
    expect(tab.get_by_role("heading", name="Dampening δ")).to_be_visible()
    broken = list_runs()[0]
    server.process.kill()
    server.process.wait()

    with Server() as restarted:
        after = tab.context.browser.new_page(base_url=restarted.url)
        after.set_default_timeout(PATIENCE)
        after.goto(f"/Audit?run={earlier.id}")
        expect(after.get_by_text(Account.of(choose(earlier)).verdict_line)).to_be_visible()
        after.goto(f"/Train?run={broken.id}")
        expect(after.get_by_text("This run was interrupted")).to_be_visible()
        after.get_by_role("button", name="Start it again").click()
        again = wait_until(lambda: (run := list_runs()[0]).id != broken.id and run)
        wait_until(lambda: again.history()["epochs"])
        assert (again.spec, again.state.status) == (broken.spec, "running")
        assert "Traceback" not in restarted.output()
