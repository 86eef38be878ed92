"""Charts can be saved as pictures, and opened full screen."""

import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from fairviz.store.runs import find_run
from tests.browser.steps import download, settle
from tests.server import ROOT

pytestmark = pytest.mark.browser


def is_colourful(path):
    pixels = np.array(Image.open(path).convert("RGB"), int)
    return np.mean(np.ptp(pixels, axis=2) > 80) > 0.001


def test_charts_of_both_kinds(home, tab, tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/format-2/home", home, dirs_exist_ok=True)
    tab.goto(f"/Threshold?run={find_run('A slider').id}&threshold=0.75&outcome=1")
    tab.locator(".board .cards").hover()
    picture = download(tab, "Save picture", tmp_path)
    assert is_colourful(picture)
    assert picture.name.startswith("fairviz-what-hiding-")
    tab.get_by_role("button", name="Full screen").click()
    expect(tab.locator(":fullscreen .board")).to_be_visible()
    tab.get_by_role("button", name="Full screen").click()
    expect(tab.locator(":fullscreen")).to_have_count(0)

    tab.get_by_text("The whole trade-off as a chart").click()
    chart = tab.get_by_test_id("stPlotlyChart")
    chart.locator(".modebar").wait_for(state="attached")
    settle(tab)
    chart.hover()
    picture = download(tab, "Download plot as a PNG", tmp_path)
    assert is_colourful(picture)
    assert picture.name == "fairviz-what-each-limit-costs.png"
    title = np.array(Image.open(picture).convert("L"))[:60, :400]
    assert (title < 100).mean() > 0.01
    tab.get_by_role("button", name="Fullscreen").click()
    tab.get_by_role("button", name="Close fullscreen").wait_for(state="attached")
    assert chart.bounding_box()["width"] > 1300
