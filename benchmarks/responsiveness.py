"""How soon the app answers in Chromium: from a cold start, and while a run trains."""

import os
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from fairviz.data.dataset import DataSpec
from fairviz.runs.execution.batch import run_all
from fairviz.runs.spec import RunSpec
from fairviz.runs.store import Run
from tests.browser.steps import settle
from tests.server import QUIET_CHROMIUM, STREAMLIT, Server

PAGES = {"Audit": "Each attacker", "Reconstructions": "Rows before", "Threshold": "It means"}


def cold_start(tab: Page, script: Path) -> float:
    start = time.perf_counter()
    with Server(
        [str(script) if part == "app.py" else part for part in STREAMLIT], cwd=script.parent
    ) as server:
        tab.goto(server.url)
        tab.wait_for_selector("h1")
        return time.perf_counter() - start


def while_training(tab: Page) -> None:
    spec = RunSpec(DataSpec("loans"), threshold=0.6, use_target=True)
    shown, _ = run_all([("shown", spec), ("other", replace(spec, threshold=0.7))])
    endless = Run.create(RunSpec(spec.data, "alfr-ds", settings={"epochs": 10**6}), "endless")
    endless.end("cancelled")
    with Server() as server:
        tab.goto(f"{server.url}/Train?run={endless.id}")
        tab.get_by_role("button", name="Start it again").click()
        tab.get_by_role("heading", name="Dampening δ").wait_for()
        tab.goto(f"{server.url}/Threshold?run={shown.id}&threshold=0.6")
        settle(tab)
        moves, changes = [], []
        for step in range(1, 41):
            start = time.perf_counter()
            tab.get_by_role("slider", name="Most right guesses").press("ArrowRight")
            tab.wait_for_function(
                f"document.body.innerText.includes('limit of {60 + step / 2:g} ')"
            )
            moves.append(time.perf_counter() - start)
            settle(tab)
        for name in list(PAGES) * 12:
            start = time.perf_counter()
            tab.get_by_test_id("stSidebar").get_by_role("link", name=name).dispatch_event("click")
            tab.wait_for_function(
                f"document.body.innerText.toLowerCase().includes('{PAGES[name].lower()}')"
            )
            changes.append(time.perf_counter() - start)
            settle(tab)
    for label, times in (("slider", moves), ("page", changes)):
        print(f"{label}: median {np.median(times):.2f} s, 95% {np.quantile(times, 0.95):.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["FAIRVIZ_HOME"] = scratch
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM
        )
        empty = Path(scratch) / "empty.py"
        empty.write_text("import streamlit as st\nst.title('Empty')\n")
        if "warm" not in sys.argv[1:]:
            starts = [
                [cold_start(chromium.new_page(), s) for s in (empty, Path("app.py"))]
                for _ in range(3)
            ]
            bare, home = np.median(starts, axis=0)
            print(f"cold start: empty app {bare:.2f} s, Home {home:.2f} s, {home / bare:.2f}×")
        while_training(chromium.new_page())


if __name__ == "__main__":
    main()
