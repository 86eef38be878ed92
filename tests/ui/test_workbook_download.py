"""The Download page offers the kind of file that was uploaded."""

from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

from fairviz.data.uploads import Upload
from tests.samples import finished_run, small_spec
from tests.ui.test_pages import after_its_jobs, labelled, visit

pytestmark = pytest.mark.plumbing


def test_a_workbook_is_offered_as_a_workbook(tmp_path):
    spec = small_spec(tmp_path)
    pd.read_csv(tmp_path / "loans.csv").to_excel(tmp_path / "l.xlsx", sheet_name="Q1", index=False)
    source = Upload.add(tmp_path / "l.xlsx").source
    run = finished_run(replace(spec, data=replace(spec.data, source=source)))
    page = visit("Download", run=run.id)
    assert labelled(page.radio, "Format").value == ".xlsx"
    labelled(page.button, "Prepare the file").click().run()
    after_its_jobs(page)
    (path,) = run.folder.glob("exports/*.xlsx")
    sheet = openpyxl.load_workbook(path)["Q1"]
    assert sheet.max_row == 241
    income = next(cells for head, *cells in sheet.columns if head.value == "income")
    assert {cell.data_type for cell in income} == {"n"}
