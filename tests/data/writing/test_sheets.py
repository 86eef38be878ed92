"""A workbook comes back as a workbook."""

import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fairviz.data.reading.columns import Notation, parse_column
from fairviz.data.reading.reader import Reader
from fairviz.data.writing import workbook as sheets
from fairviz.data.writing.files import write_table
from fairviz.data.writing.spelling import cells_differ
from fairviz.errors import InputError
from fairviz.store.runs import list_runs
from tests.cli.steps import run
from tests.data.writing.test_spelling import DATES, KIND_OF, NUMBERS, generated


def save_book(path, columns, title="Staff 2025"):
    """`columns` holds each one's values, and its number format or one for each row."""
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = title
    sheet["A1"] = "A title"
    for place, (name, (values, formats)) in enumerate(columns.items(), start=1):
        sheet.cell(3, place, name).data_type = "s"
        formats = np.broadcast_to(formats, len(values)).tolist()
        for row, (value, number_format) in enumerate(zip(values, formats, strict=True), start=4):
            cell = sheet.cell(row, place, value)
            cell.number_format = number_format
            if isinstance(value, str):
                cell.data_type = "s"
    book.save(path)


def columns_of(path):
    return {head.value: cells for head, *cells in openpyxl.load_workbook(path).active.columns}


def values(cells):
    return [cell.value for cell in cells]


def formats(cells):
    return {cell.number_format for cell in cells if cell.value is not None}


def copied(folder, columns):
    save_book(folder / "in.xlsx", columns)
    reader = Reader(folder / "in.xlsx")
    return write_table([reader.table()], folder / "out.xlsx", reader.style())


def test_values_types_formats_and_the_sheets_name_are_kept(tmp_path):
    day = dt.datetime(2025, 4, 7)
    columns = {
        "pay": ([1200, -5.5, None, "NA"], '"$"#,##0.00;("$"#,##0.00)'),
        "rate": ([0.059, 1e-05, 0.5, 1 / 3], "0.0%"),
        "hired": ([day, day.replace(hour=9), None, day], "dd-mmm-yy"),
        "start": ([dt.time(9, 30), dt.time(0), dt.time(23, 59, 1), None], "h:mm AM/PM"),
        "worked": ([dt.timedelta(hours=h) for h in (37.25, 5, 49, 1)], "[h]:mm"),
        "postcode": ([1234, 99999, 7, 10115], "00000"),
        "desk": (["02", "7", "1.20", "2025-04-07"], "@"),
        "floor": ([1, 2, 3, "02"], "General"),
        "is new": ([True, False, True, None], "General"),
        "=note": (["=1+1", "#N/A", " padded ", "+49 30 1234"], "General"),
    }
    assert copied(tmp_path, columns) == []
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").sheetnames == ["Staff 2025"]
    written = columns_of(tmp_path / "out.xlsx")
    assert list(written) == list(columns)
    for name, (expected, number_format) in columns.items():
        assert values(written[name]) == expected, name
        assert list(map(type, values(written[name]))) == list(map(type, expected)), name
        assert formats(written[name]) == {number_format}, name
    assert {cell.data_type for cell in written["=note"]} == {"s"}


def test_a_format_or_type_that_differs_between_rows_is_not_passed_on(tmp_path):
    notes = copied(
        tmp_path,
        {"pay": ([5, 6, 7], ["0.00", "#,##0", "0.00"]), "age": ([30, "41", 52], "General")},
    )
    written = columns_of(tmp_path / "out.xlsx")
    assert formats(written["pay"]) == {"0.00"}
    assert values(written["age"]) == [30, 41, 52]
    assert len(notes) == 1
    assert "“pay” had several number formats" in notes[0]


def test_text_in_any_notation_is_written_as_its_value(tmp_path):
    typed, notation = generated(np.random.default_rng(0), 40), Notation(divides_percent=True)
    write_table([typed.iloc[:35], typed.iloc[35:]], tmp_path / "out.xlsx")
    again, written = Reader(tmp_path / "out.xlsx").table(), columns_of(tmp_path / "out.xlsx")
    for name, kind in KIND_OF.items():
        before, after = (parse_column(t[name], kind, notation).values for t in (typed, again))
        if "%f" not in name:  # a spreadsheet holds milliseconds
            assert not cells_differ(before, after).any(), name
    as_text = {name for name in (*NUMBERS, *DATES) if isinstance(written[name][0].value, str)}
    assert as_text == {"padded", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S+05:30"}
    for name in ("postcode", "grade", "phone"):
        assert values(written[name]) == [cell or None for cell in typed[name]]
    expected = {
        "dollars": "$#,##0",
        "accounts": r"$#,##0.00;\($#,##0.00\)",
        "euros": r"#,##0.00\ \€",
        "percent": "0.0%",
        "trailing zeros": "0.0000",
        "every digit": "General",
        "%d/%m/%Y": "yyyy-mm-dd",
        "duration": "[h]:mm",
    }
    assert {name: formats(written[name]).pop() for name in expected} == expected


def test_a_data_frame_keeps_its_types(tmp_path):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], "Int64"),
            "share": [0.125, 1.234],
            "id": [1234567890123456789, 5],
            "day": pd.to_datetime(["2025-04-07", None]),
            "born": pd.to_datetime(["1850-01-01", "1950-01-01"]),
            "is new": [True, False],
            "price": ["$5", "€7"],
        }
    )
    write_table([frame], tmp_path / "out.xlsx", None, Notation(","))
    assert {name: values(cells) for name, cells in columns_of(tmp_path / "out.xlsx").items()} == {
        "count": [1, None],
        "share": [0.125, 1.234],
        "id": ["1234567890123456789", "5"],
        "day": [dt.datetime(2025, 4, 7), None],
        "born": ["1850-01-01", "1950-01-01"],
        "is new": [True, False],
        "price": ["$5", "€7"],
    }


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(["a\x07"], "control character"), (["a" * 40_000], "32,767"), (["a"] * 5, "at most 4 rows")],
)
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, monkeypatch, cells, cause):
    monkeypatch.setattr(sheets, "LAST_ROW", 5)
    with pytest.raises(InputError, match=cause):
        write_table([pd.DataFrame({"note": cells})], tmp_path / "out.xlsx")
    assert not list(tmp_path.glob("*.xlsx"))


def test_too_many_rows_are_refused_before_training(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sheets, "LAST_ROW", 100)
    pd.DataFrame({"sex": ["m", "f"] * 50, "age": [30, 40, 50, 60] * 25}).to_csv("in.csv")
    n_runs = len(list_runs())
    said = run("censor in.csv --protected sex --threshold 0.7 --output out.xlsx", status=2)
    assert "at most 99 rows" in said.stderr
    assert len(list_runs()) == n_runs


@pytest.mark.plumbing
def test_censor_and_apply_give_a_workbook_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, n_rows = np.random.default_rng(0), 600
    is_male = rng.random(n_rows) < 0.5
    hired = pd.to_datetime(rng.integers(15_000, 20_000, n_rows) - 900 * is_male, unit="D")
    pay = rng.normal(30_000 + 8_000 * is_male, 4_000).round(2)
    columns = {
        "sex": (np.where(is_male, "m", "f").tolist(), "General"),
        "pay": (pay.tolist(), "$#,##0.00"),
        "hired": (list(hired), "dd-mmm-yy"),
        "rate": (rng.random(n_rows).round(3).tolist(), np.where(is_male, "0.0%", "0.00%")),
        "desk": ([f"{n:02}" for n in rng.integers(1, 12, n_rows)], "@"),
    }
    save_book("in.xlsx", columns)
    options = "--protected sex --threshold 0.75 --method table-repair"
    said = run(f"censor in.xlsx {options} --output out.xlsx --model m").stderr
    assert "“rate” had several number formats" in said
    save_book("new.xlsx", {name.upper(): columns[name] for name in list(columns)[1:]})
    run("apply m new.xlsx --output new_out.xlsx")
    for path in ("out.xlsx", "new_out.xlsx"):
        written = columns_of(path)
        assert openpyxl.load_workbook(path).sheetnames == ["Staff 2025"]
        assert 0.05 < (values(written["pay"]) != pay).mean() < 0.9
        assert set(values(written["desk"])) == set(columns["desk"][0])
        assert len(formats(written["rate"])) == 1
        for name, cell_type in (("pay", "n"), ("hired", "d"), ("desk", "s")):
            assert formats(written[name]) == {columns[name][1]}
            assert {cell.data_type for cell in written[name]} == {cell_type}
