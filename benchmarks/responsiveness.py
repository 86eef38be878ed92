"""How soon the app answers in Chromium. Name parts to run only those."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Locator, Page, sync_playwright

from fairviz.data.dataset import DataSpec
from fairviz.files import home_folder, write_bytes
from fairviz.jobs.experiment import run_all
from fairviz.store.runs import Run
from fairviz.store.spec import SLIDER_DEMONSTRATION, RunSpec
from tests.browser.steps import limit_slider, settle
from tests.server import QUIET_CHROMIUM, STREAMLIT, Server

_READING_SECONDS = 10
PAGES = {"Audit": "Each attacker", "Reconstructions": "Rows before", "Threshold": "Ask it back"}

# Each move is timed from the start of a frame until the browser has laid it out and painted it.
_REDRAWS = """async slider => {
  const times = [];
  for (let move = 0; move < 400; move++) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    slider.value = Math.abs(100 - (move % 200));
    slider.dispatchEvent(new Event("input"));
    const { port1, port2 } = new MessageChannel();
    await new Promise(done => { port1.onmessage = done; port2.postMessage(null); });
    times.push(performance.now() - start);
  }
  return times;
}"""


def _first_text(tab: Page, script: Path) -> float:
    start = time.perf_counter()
    with Server(
        [str(script) if part == "app.py" else part for part in STREAMLIT], cwd=script.parent
    ) as server:
        tab.goto(server.url)
        tab.wait_for_selector("h1")
        return time.perf_counter() - start


def cold_start(tab: Page) -> None:
    write_bytes(empty := home_folder() / "empty.py", b"import streamlit as st; st.title('Empty')")
    starts = [[_first_text(tab, script) for script in (empty, Path("app.py"))] for _ in range(3)]
    bare, home = np.median(starts, axis=0)
    print(f"cold start: empty app {bare:.2f} s, Home {home:.2f} s")


def _from_click(tab: Page, address: str, button: str, *awaited: tuple[str, Locator]) -> None:
    """On a server that has just started, once the user has read the page."""
    with Server() as server:
        tab.goto(server.url + address)
        start_button = tab.get_by_role("button", name=button, exact=True)
        start_button.wait_for()
        tab.wait_for_timeout(1_000 * _READING_SECONDS)
        start_button.click()
        start = time.perf_counter()
        for what, part in awaited:
            part.first.wait_for(timeout=600_000)
            print(f"{address}, {button}, {what}: {time.perf_counter() - start:.1f} s", flush=True)


def demonstrations(tab: Page) -> None:
    preview, result = (tab.get_by_role("img", name=name) for name in ("Preview", "Image "))
    _from_click(tab, "/", "Censor the 8s", ("first picture", preview), ("result", result))
    _from_click(tab, "/", "Try the slider", ("result", tab.locator(".board .card")))


def adult_slider(tab: Page) -> None:
    _from_click(
        tab, "/Train?data=adult&goal=sweep", "Start", ("result", tab.locator(".board .card"))
    )


def _seconds_until(tab: Page, action: Callable[[], object], text: str) -> float:
    start = time.perf_counter()
    action()
    tab.wait_for_function("text => document.body.innerText.includes(text)", arg=text)
    took = time.perf_counter() - start
    settle(tab)
    return took


def _move_and_turn(tab: Page, address: str, label: str) -> None:
    tab.goto(address)
    slider, menu = limit_slider(tab), tab.get_by_test_id("stSidebar")
    tab.locator(".board .card").first.wait_for()
    settle(tab)
    median, high = np.quantile(slider.evaluate(_REDRAWS), [0.5, 0.95])
    print(f"redraw, {label}: median {median:.1f} ms, 95% {high:.1f} ms")
    turns = [
        _seconds_until(tab, partial(menu.get_by_role("link", name=n).dispatch_event, "click"), text)
        for n, text in list(PAGES.items()) * 6
    ]
    median, high = np.quantile(turns, [0.5, 0.95])
    print(f"page, {label}: median {median:.2f} s, 95% {high:.2f} s")


def moves(tab: Page) -> None:
    (shown,) = run_all([("shown", SLIDER_DEMONSTRATION)])
    spec = RunSpec(DataSpec("loans"), "alfr-ds", settings={"epochs": 10**6})
    endless = Run.create(spec, "endless")
    endless.end("cancelled")
    with Server() as server:
        address = f"{server.url}/Threshold?run={shown.id}&threshold=0.6"
        _move_and_turn(tab, address, "idle")
        tab.goto(f"{server.url}/Train?run={endless.id}")
        tab.get_by_role("button", name="Start it again").click()
        tab.get_by_role("heading", name="Dampening δ").wait_for()
        _move_and_turn(tab, address, "while a run trains")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["FAIRVIZ_HOME"] = scratch
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM
        )
        for part in (cold_start, demonstrations, adult_slider, moves):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(chromium.new_page())
