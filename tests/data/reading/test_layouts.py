"""Merged cells, units, totals and damage."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fairviz import InputError
from fairviz.data.reading.reader import Reader

PEOPLE = "Ann,F,,170\nBo,M,80,181\nCy,M,75.5,177\n"


def rows(path):
    table = Reader(path).table()
    return [list(table), *table.to_numpy().tolist()]


def merged(path, content, ranges):
    book = openpyxl.Workbook()
    for row in content:
        book.active.append(row)
    for each in ranges.split():
        book.active.merge_cells(each)
    book.save(path)
    return rows(path)


def test_merged_cells_hold_their_value_in_every_row(tmp_path):
    content = [
        ["Staff in spring"],
        ["team", "sex", "score"],
        [None, None, 2023, 2024],
        ["Sales", "F", 1, 2],
        [None, None, 3],
        [None, "M", 5, None],
        ["Legal", "F", 7, 8],
        ["Total (4 staff)", None, 16, 13],
        ["Source: our own survey"],
    ]
    ranges = "A1:D1 A2:A3 B2:B3 C2:D2 A4:A6 B4:B5 C5:D5 A8:B8 A9:D10"
    assert merged(tmp_path / "t.xlsx", content, ranges) == [
        ["team", "sex", "score 2023", "score 2024"],
        ["Sales", "F", "1", "2"],
        ["Sales", "F", "3", "3"],
        ["Sales", "M", "5", ""],
        ["Legal", "F", "7", "8"],
    ]


def test_a_column_that_is_only_made_wider_is_not_copied(tmp_path):
    content = [["sex", None, "age"], ["F", None, 30], ["M", None, 40]]
    found = merged(tmp_path / "t.xlsx", content, "A1:B1 A2:B2 A3:B3")
    assert found == [["sex", "age"], ["F", "30"], ["M", "40"]]


@pytest.mark.parametrize(
    ("units", "footer"),
    [
        ("-,-,-,-", '"Total (2,500 staff)",,155,528'),
        ("---,---,---,---", "Total (2,500 staff),,155"),
        (",,kg,cm", "TOTAL: 3 staff,,,"),
        ("–,–,kg/m2,cm", 'Total,"2,500 staff",155,528'),
        ("text,(m/f),[kg],[cm]", "Total staff,,155,528\nAverage,,77,176"),
    ],
)
def test_units_and_totals_are_nobody(tmp_path, units, footer):
    (tmp_path / "clean.csv").write_text(f"name,sex,weight,height\n{PEOPLE}")
    (tmp_path / "t.csv").write_text(f"name,sex,weight,height\n{units}\n{PEOPLE}{footer}\n")
    assert rows(tmp_path / "t.csv") == rows(tmp_path / "clean.csv")


def test_every_column_may_have_a_unit(tmp_path):
    (tmp_path / "t.csv").write_text("weight,height\nkg, cm\n80,181\n75,177\n")
    assert rows(tmp_path / "t.csv") == [["weight", "height"], ["80", "181"], ["75", "177"]]


@pytest.mark.parametrize("row", ["Total Energies,F,,170", "Average,,5,6", "Di,-,-,-", "-,F,-,-"])
def test_a_person_is_neither(tmp_path, row):
    (tmp_path / "t.csv").write_text(f"name,sex,weight,height\n{row}\n{PEOPLE}{row}\n")
    assert len(Reader(tmp_path / "t.csv").table()) == 5


def saved(suffix):
    table, file = pd.DataFrame({"a": np.arange(30.0), "b": ["Köln", "x"] * 15}), io.BytesIO()
    savers = {
        ".npy": lambda: np.save(file, np.ones((9, 2))),
        ".npz": lambda: np.savez_compressed(file, a=table["a"], b=np.ones((30, 2))),
        ".parquet": lambda: table.to_parquet(file, compression=None),
        ".xlsx": lambda: table.to_excel(file, index=False),
        ".jsonl": lambda: table.to_json(file, orient="records", lines=True, force_ascii=False),
    }
    savers[suffix]()
    return file.getvalue()


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".parquet", ".xlsx", ".jsonl"])
def test_damage_is_refused_and_never_a_traceback(tmp_path, suffix):
    content, path, refusals = saved(suffix), tmp_path / f"t{suffix}", []
    for place in range(1, len(content), len(content) // 25):
        altered = content[:place] + bytes([content[place] ^ 0xA5]) + content[place + 1 :]
        for damaged in (altered, content[:place]):
            path.write_bytes(damaged)
            try:
                Reader(path).table()
            except InputError as error:
                refusals.append(str(error))
    assert len(refusals) > 20
    assert all(path.name in each for each in refusals)


def test_a_sheet_that_breaks_off_is_refused(tmp_path):
    path = tmp_path / "t.xlsx"
    with zipfile.ZipFile(io.BytesIO(saved(".xlsx"))) as whole, zipfile.ZipFile(path, "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -300 if "sheet1" in name else None])
    with pytest.raises(InputError, match=r"t\.xlsx is damaged"):
        Reader(path).table()
