"""A message says where the fault is, as the user's spreadsheet shows it."""

import openpyxl
import pandas as pd
import pytest

from fairviz.data.reading.frames import frame_dataset
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.reading.table import Table
from fairviz.data.uploads import Upload
from fairviz.errors import InputError
from fairviz.groups import Groups

HEADER = ["id", "sex", "pay", "day", "note"]


def records():
    return [[f"p{n}", "fm"[n % 2], 900 + 7 * n, f"{13 + n % 9}/03/2024", "a\nb"] for n in range(60)]


def saved(path, column, cell):
    """With `cell` in row 30, below a title, two empty rows and cells of two lines."""
    body = records()
    rows = [["Staff"], [], HEADER, *body[:10], [], *body[10:]]
    rows[29][HEADER.index(column)] = cell
    if path.suffix == ".csv":
        lines = (",".join(f'"{each}"' for each in row) for row in rows)
        path.write_text("\n".join(lines), encoding="utf-8-sig")
        return path
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("pay", "TBD", "“pay” holds numbers, but also “TBD” in row 30\\."),
        ("pay", "1e35", "“pay” holds 1e\\+35 in row 30,"),
        ("day", "soon", "“day” holds dates, but also “soon” in row 30\\."),
        ("day", "03/25/2024", "“day” mixes .*“03/25/2024” in row 30 goes"),
        ("day", "31/13/2024", "“day” holds dates, but also “31/13/2024” in row 30\\."),
        ("id", "", "no “id”, and the first is row 30\\."),
    ],
)
def test_a_faulty_cell_is_named_by_its_column_and_row(tmp_path, name, column, cell, message):
    path = saved(tmp_path / name, column, cell)
    for table in (Table.read(path), Upload.add(path).table()):
        with pytest.raises(InputError, match=message):
            table.dataset(Roles((Grouping("sex"),), id="id"))


def test_a_nul_is_the_fault_of_its_cell(tmp_path):
    with pytest.raises(InputError, match=r"“sex” of t\.csv holds a NUL character in row 30\."):
        Table.read(saved(tmp_path / "t.csv", "sex", "f\0"))


def test_a_frame_goes_by_its_index_and_parquet_by_its_records(tmp_path):
    frame = pd.DataFrame(records(), range(100, 160), HEADER).astype("str")
    frame.loc[117, "pay"] = "TBD"
    with pytest.raises(InputError, match="“TBD” in the row with index 117"):
        frame_dataset(frame, ["sex"], [], None, None, None, {})
    frame.to_parquet(tmp_path / "t.parquet", index=False)
    with pytest.raises(InputError, match="“TBD” in record 18"):
        Table.read(tmp_path / "t.parquet").parse("pay", Roles())


def test_too_many_groups_are_traced_to_their_column():
    frame = pd.DataFrame(records(), columns=HEADER)
    with pytest.raises(InputError, match="column “id” has 60 groups"):
        Groups.of(frame["id"])
    with pytest.raises(InputError, match="“sex” and “id” have 60 groups, from 2 × 60 different"):
        Groups.of(frame[["sex", "id"]])
    with pytest.raises(InputError, match="In “sex”, the group “f” has 30 rows"):
        Groups.of(frame["sex"]).require_rows(40, "to audit")
