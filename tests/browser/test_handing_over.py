"""The id, the key, the order of the rows and the names of images, as the app hands them over."""

import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from fairviz.store.runs import list_runs
from tests.browser.steps import choose, download, enter, open_page, settle
from tests.cli.steps import run
from tests.samples import bars

pytestmark = pytest.mark.browser


def upload(tab, label, path):
    box = tab.get_by_test_id("stFileUploader").filter(has_text=label)
    box.locator("input[type=file]").set_input_files(path)
    settle(tab)


def test_a_saved_model_with_its_key_gives_people_the_answers_that_they_got(tab, tmp_path, home):
    is_male = np.arange(400) >= 200
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"person": [f"{number:05}" for number in rng.permutation(400)]})
    table["sex"] = np.where(is_male, "m", "f")
    table["height"] = rng.normal(165 + 13 * is_male, 6).round()
    table.to_csv(tmp_path / "sorted.csv", index=False)

    tab.goto("/Data")
    tab.get_by_text("Use your own file").click()
    upload(tab, "A table", tmp_path / "sorted.csv")
    choose(tab, "Columns to hide", "sex")
    tab.get_by_text("More about the columns").click()
    choose(tab, "Give the same answer to the same", "person")
    expect(tab.get_by_role("checkbox", name="Put person in the download")).to_be_checked()
    tab.get_by_role("button", name="Confirm the columns").click()
    expect(tab.get_by_text("From the top")).to_be_visible()

    open_page(tab, "Train")
    choose(tab, "Method", "Noisy bottleneck")
    tab.get_by_text("Advanced settings").click()
    enter(tab, "Passes over the data", "5")
    start = tab.get_by_role("button", name="Start", exact=True)
    expect(start).to_be_disabled()
    tab.get_by_text("Shuffle the rows").click()
    start.click()
    expect(tab.get_by_text("The limit of 69 in 100")).to_be_visible()

    open_page(tab, "Download")
    tab.get_by_role("button", name="Prepare the file").click()
    data, model, key = (
        download(tab, f"Download the {name}", tmp_path) for name in ("data", "model", "key")
    )
    first = pd.read_csv(data, dtype={"person": str})
    assert list(first["person"]) != list(table["person"])
    assert sorted(first["person"]) == sorted(table["person"])

    shutil.rmtree(home / "keys")  # as on another computer
    later = table.drop(columns="sex").astype({"person": int})
    later.to_csv(tmp_path / "later.csv", index=False)
    upload(tab, "A file with the same columns", tmp_path / "later.csv")
    upload(tab, "A saved model", model)
    expected = list(first.sort_values("person")["height"])
    for has_key in (False, True):
        if has_key:
            upload(tab, "Its key", key)
        tab.get_by_role("button", name="Censor these rows").click()
        again = pd.read_csv(download(tab, "Download the new rows", tmp_path))
        assert (list(again.sort_values("person")["height"]) == expected) == has_key
        assert tab.get_by_text("This is not the key").count() == (not has_key)


def test_renamed_images_come_with_a_separate_list(tab, tmp_path):
    for number, (pixels, is_upright) in enumerate(zip(*bars(400), strict=True)):
        path = tmp_path / "bars" / ("upright" if is_upright else "flat") / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * pixels.reshape(8, 8))).save(path)
    album = shutil.make_archive(tmp_path / "bars", "zip", tmp_path / "bars")
    run(f"censor {album} --method leace")

    tab.goto(f"/Download?run={list_runs()[0].id}")
    tab.get_by_role("button", name="Prepare the file").click()
    with zipfile.ZipFile(download(tab, "Download the data", tmp_path)) as archive:
        names = archive.namelist()
    listed = pd.read_csv(download(tab, "Download the old and new names", tmp_path))
    assert names == list(listed["new name"])
    assert not any("flat" in name for name in names)
    assert listed["old name"].str.startswith("flat/").any()

    upload(tab, "A file with the same columns", album)
    tab.get_by_role("button", name="Censor these rows").click()
    with zipfile.ZipFile(download(tab, "Download the new rows", tmp_path)) as archive:
        assert archive.namelist() == sorted(names)
    with tab.expect_download() as pending:
        tab.get_by_role("button", name="Download the old and new names").nth(1).click()
    assert list(pd.read_csv(pending.value.path())["new name"]) == sorted(names)
