"""From a file as a spreadsheet saves it to the downloads."""

import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from fairviz.cli import commands
from fairviz.data.builtin.loans import make_loans
from fairviz.pipeline.choice import choose as choice_at
from fairviz.store.runs import list_runs
from tests.browser.steps import choose, download, enter, limit_slider, open_page, settle
from tests.samples import HOSTILE, finished_run, small_spec

pytestmark = pytest.mark.browser


def command(*arguments):
    result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_upload_trace_pick_and_download(tab, tmp_path):
    table, original = make_loans(1000), tmp_path / "Anträge.csv"
    table = table.rename(columns={"income": "Einkünfte"}).assign(rate=table["income"] / 7000)
    table.round(2).to_csv(original, sep=";", decimal=",", index=False, encoding="cp1252")

    tab.goto("/Data")
    tab.get_by_text("Use your own file").click()
    tab.locator("input[type=file]").set_input_files(original)
    for name in ("sex", "age"):
        choose(tab, "Columns to hide", name)
    choose(tab, "Outcome to predict", "repayment")
    tab.get_by_role("button", name="Confirm the columns").click()
    expect(tab.get_by_text("From the top")).to_be_visible()
    tab.get_by_text("What was changed").click()
    expect(tab.get_by_text("Windows-1252")).to_be_visible()

    open_page(tab, "Train")
    tab.get_by_text("See what every limit costs").click()
    settle(tab)
    tab.get_by_text("Advanced settings").click()
    enter(tab, "Passes over the data", "20")
    tab.get_by_role("button", name="Start", exact=True).click()
    expect(tab.get_by_text("Other ways to hide it are still being tried")).to_be_visible()
    expect(limit_slider(tab)).to_be_attached()
    expect(tab.get_by_role("button", name="Cancel")).to_be_hidden()

    expect(tab.locator(".row .changed").first).to_be_visible()
    limit_slider(tab).press("End")
    expect(tab.locator(".board summary")).to_contain_text("The limit of 100 in 100 is met")
    expect(tab.locator(".row .changed")).to_have_count(0)
    tab.wait_for_url(re.compile(r"threshold=1\b"))
    tab.reload()
    expect(tab.locator(".board summary")).to_contain_text("The limit of 100 in 100 is met")
    report = download(tab, "Download decision report", tmp_path).read_text(encoding="utf-8")
    assert "Hiding sex and age in Anträge.csv" in report
    assert "The limit of 100 in 100 is met" in report

    tab.get_by_role("link", name="Take the data and model").click()
    tab.get_by_role("button", name="Prepare the file").click()
    data, model = (download(tab, f"Download the {n}", tmp_path) for n in ("data", "model"))
    assert list(pd.read_csv(data, sep=";")) == list(table.columns.drop(["sex", "age", "repayment"]))

    protected = ("--protected", "sex", "--protected", "age")
    again = json.loads(command("audit", data, "--groups", original, *protected, "--json").stdout)
    judged = choice_at(list_runs()[0], 1.0).report
    assert again["lower"] <= judged.upper
    assert judged.lower <= again["upper"]

    table.head(20).assign(region="abroad").iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    command("apply", model, tmp_path / "new.csv", "--output", tmp_path / "new.parquet")
    assert set(pd.read_parquet(tmp_path / "new.parquet")["region"]) == {"abroad"}  # it says nothing
    tab.locator("input[type=file]").first.set_input_files(tmp_path / "new.csv")
    tab.get_by_role("button", name="Censor these rows").click()
    assert len(pd.read_csv(download(tab, "Download the new rows", tmp_path))) == 20


def test_markup_in_names_and_values_shows_literally(tab, tmp_path):
    run = finished_run(small_spec(tmp_path, hostile=True), f"Run {HOSTILE}")
    for name in ("", "Data", "Train", "Threshold", "Audit", "Reconstructions", "Runs"):
        tab.goto(f"/{name}?run={run.id}&data={run.spec.data.source}")
        main = tab.get_by_test_id("stMain")
        expect(main).to_contain_text("**b** <b>x</b> <img src=x> ![i](x) :red[r]")
        settle(tab)
        assert main.locator("img, b:text-is('x'), .katex").count() == 0
        assert "😄" not in main.inner_text()
