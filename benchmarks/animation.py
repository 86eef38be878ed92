"""Makes the README's animation of the slider being dragged, and writes it to docs/images."""

import io
import os
import shutil
import tempfile

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from fairviz.jobs.experiment import run_all
from fairviz.store.spec import SLIDER_DEMONSTRATION
from tests.browser.steps import limit_slider, settle, thumb_at
from tests.server import QUIET_CHROMIUM, ROOT, Server

OUTPUT = ROOT / "docs" / "images" / "slider.gif"
_MOVING, _RESTING = 90, 1800  # milliseconds for a frame
_COLOURS = 96


def _position_of(tab: Page, preset: str) -> int:
    tab.get_by_role("button", name=preset).click()
    settle(tab)
    return int(limit_slider(tab).input_value())


def _drag(tab: Page) -> list[tuple[Image.Image, int]]:
    """From changing nothing to hiding all, with a rest at four fifths."""
    last, fair, first = (_position_of(tab, name) for name in ("Hide all", "Reach four", "Change"))
    tab.mouse.move(*thumb_at(tab, first))
    tab.mouse.down()
    frames: list[tuple[Image.Image, int]] = []
    for position in sorted({*range(first, last, -2), fair, last}, reverse=True):
        tab.mouse.move(*thumb_at(tab, position))
        picture = tab.screenshot(clip={"x": 60, "y": 55, "width": 1160, "height": 665})
        is_rest = position in (first, fair, last)
        frames.append((Image.open(io.BytesIO(picture)), _RESTING if is_rest else _MOVING))
    return frames


def _save(frames: list[tuple[Image.Image, int]]) -> None:
    # With one palette, a frame holds only the pixels that changed.
    palette = frames[-1][0].convert("RGB").quantize(_COLOURS, Image.Quantize.FASTOCTREE)
    first, *others = (
        picture.convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE)
        for picture, _ in frames
    )
    durations = [duration for _, duration in frames]
    first.save(OUTPUT, save_all=True, append_images=others, duration=durations, loop=0)
    print(f"{OUTPUT}: {len(frames)} frames, {OUTPUT.stat().st_size // 1000} kB")


def record(run_id: str) -> None:
    with Server() as server, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*QUIET_CHROMIUM, "--disable-lcd-text"]
        )
        tab = chromium.new_page(viewport={"width": 1280, "height": 720})
        tab.goto(f"{server.url}/Threshold?run={run_id}&present=True")
        _save(_drag(tab))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FAIRVIZ_HOME"] = scratch
        (run,) = run_all([("Mortgages", SLIDER_DEMONSTRATION)])
        record(run.id)
