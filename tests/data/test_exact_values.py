"""Whole numbers, names and durations come through every format as they were."""

import datetime
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairviz import InputError
from fairviz.data.encoding import Encoding
from fairviz.data.reading.columns import Notation, as_text, parse_column
from fairviz.data.reading.profile import profile_column
from fairviz.data.reading.reader import Reader
from fairviz.data.reading.roles import Roles
from fairviz.data.reading.table import Table
from fairviz.data.uploads import Upload
from fairviz.data.writing.files import FORMATS, write_table
from fairviz.data.writing.spelling import Spelling
from fairviz.model.release import Release

UNSIGNED = [2**64 - 1, 2**63 + 1, 7]
SIGNED = [2**62 + 1, None, -(2**62) - 3]


def cells(path):
    return Reader(path).table().fillna("").to_dict("list")


def digits(numbers):
    return ["" if number is None else str(number) for number in numbers]


def times(texts):
    return parse_column(pd.Series(texts, name="wait"), "time", Notation()).values


def test_arrays_keep_digits_and_letters(tmp_path):
    names = np.array(["Köln".encode(), b"\xff", b"x"])
    ids, floats = np.array(UNSIGNED, ">u8"), np.array([123456789012345.0, 0.5, -3])
    np.savez(tmp_path / "t.npz", id=ids, town=names, number=floats)
    assert cells(tmp_path / "t.npz") == {
        "id": digits(UNSIGNED),
        "town": ["Köln", "\\xff", "x"],
        "number": ["123456789012345", "0.5", "-3"],
    }


def test_parquet_and_json_lines_keep_digits_beside_a_gap(tmp_path):
    columns = {"id": SIGNED, "pair": [[2**62 + 1, None], None, [1, 2]]}
    pq.write_table(table := pa.table(columns), tmp_path / "t.parquet")
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, table.to_pylist())))
    pairs = {"pair 1": digits([2**62 + 1, None, 1]), "pair 2": ["", "", "2"]}
    for name in ("t.parquet", "t.jsonl"):
        assert cells(tmp_path / name) == {"id": digits(SIGNED), **pairs}


@pytest.mark.parametrize("suffix", [each for each in FORMATS if each != ".npy"])
@pytest.mark.parametrize("as_text", [False, True])
def test_every_format_keeps_digits_and_names(tmp_path, suffix, as_text):
    numbers = {
        "score 1": pd.array([16777217, 2, 3], "Int64"),
        "id": np.array(UNSIGNED, "u8"),
        "score 2": pd.array(SIGNED, "Int64"),
        "score": [0.1234567891, 2.5, 3.5],
        "year 2023": [1, 2, 3],
        "year 2024": [4, 5, 6],
        "v 1": [2**62 + 1, 2, 3],
        "v 2": [0.5, 1.5, 2.5],
    }
    table = pd.DataFrame(numbers)
    texts = table.astype("str")
    write_table([texts if as_text else table], tmp_path / f"t{suffix}")
    found = cells(tmp_path / f"t{suffix}")
    assert list(found.items()) == list(texts.fillna("").to_dict("list").items())


def test_a_workbook_holds_long_amounts_as_text(tmp_path):
    typed = ["-9007199254740993", "$9,007,199,254,740,993"]
    write_table([pd.DataFrame({"a": typed[:1], "b": typed[1:]})], tmp_path / "t.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]] == typed


def test_numbers_that_floats_would_round_are_codes_unless_named_as_amounts():
    long = pd.Series([str(2**62 + n * n) for n in range(100)])
    assert profile_column(long.rename("account")).kind == "identifier"
    assert profile_column(long[:5].repeat(20).rename("branch")).kind == "category"
    assert profile_column(long.rename("amount")).kind == "number"


def test_a_long_amount_that_a_repair_leaves_keeps_its_digits():
    typed = pd.Series([str(2**62 + 1), "?", str(2**62 + 3)], name="amount")
    values = parse_column(typed, "number", Notation()).values.to_frame()
    none = pd.DataFrame(index=range(3))
    release = Release(values, values, np.zeros(3), none, values, cells=lambda name: typed)
    written = release.table(np.arange(3), is_typed=True)["amount"]
    assert written.tolist() == [2**62 + 1, pd.NA, 2**62 + 3]


@pytest.mark.parametrize("unit", ["W", "D", "h", "m", "s", "ms", "us"])
def test_durations_are_quantities_in_every_unit(tmp_path, unit):
    waits = np.array([3, -1, 0, 250], f"m8[{unit}]")
    np.savez(tmp_path / "t.npz", wait=waits)
    pq.write_table(pa.table({"wait": waits.astype("m8[us]")}), tmp_path / "t.parquet")
    for name in ("t.npz", "t.parquet"):
        values = Table.read(tmp_path / name).parse("wait", Roles()).values
        np.testing.assert_array_equal(values.to_numpy(), waits)
    encoding = Encoding.fit(table := values.repeat(50).reset_index(drop=True).to_frame(), {}, "")
    assert encoding.decode(encoding.encode(table, {})).equals(table)


@pytest.mark.parametrize(
    ("typed", "seconds", "new"),
    [
        (["3 days", "1 day", "-2 days"], [259_200, 86_400, -172_800], "5 days"),
        (["90 min", "5 min", "2.5 min"], [5_400, 300, 150], "125 min"),
        (["1h 30m", "45m", "2h"], [5_400, 2_700, 7_200], "3h 5m"),
        (["250ms", "1200ms"], [0.25, 1.2], "7ms"),
        (["2 weeks", "3 days"], [1_209_600, 259_200], "4 weeks"),
        (["PT1H30M", "P2D"], [5_400, 172_800], "PT20M"),
        (["P0DT1H30M0S"], [5_400], "P1DT0H0M5S"),
        (["1:30", "12:05", "-0:45"], [5_400, 43_500, -2_700], "-2:10"),
        (["2 days 01:10:05", "-1 days +23:00:00"], [177_005, -3_600], "-1 days +21:30:00"),
    ],
)
def test_a_duration_is_read_and_written_in_its_own_words(typed, seconds, new):
    assert times(typed).dt.total_seconds().tolist() == seconds
    assert list(Spelling(pd.Series(typed), times(typed)).spell(times([new]))) == [new]


@pytest.mark.parametrize("form", ["{}m", "19{}0s", "{}D", "{} months"])
def test_what_may_be_no_duration_stays_a_label(form):
    labels = pd.Series([form.format(n % 15) for n in range(90)], name="x")
    assert profile_column(labels).kind == "category"


def test_old_parquet_timestamps_reach_every_year(tmp_path):
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(1600, 1, 1, 8, 30)]
    table = pa.table({"end": days})
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    assert Table.read(tmp_path / "t.parquet").parse("end", Roles()).values.tolist() == days


@pytest.mark.parametrize("dtype", [object, "Int64", "category", "int64[pyarrow]"])
def test_a_data_frame_keeps_digits_beside_a_gap(dtype):
    ids = pd.Series(pd.array(SIGNED, "Int64")).astype(dtype)
    assert as_text(ids).fillna("").tolist() == digits(SIGNED)
    assert as_text(pd.Series(SIGNED, dtype=object)).fillna("").tolist() == digits(SIGNED)


def test_a_number_past_any_float_is_refused_unless_an_earlier_upload_held_it(tmp_path):
    (tmp_path / "t.csv").write_text("a,pay\nx,1.5\ny,1e400\n")
    upload = Upload.add(tmp_path / "t.csv")
    with pytest.raises(InputError, match=r"“pay” holds 1e400 in .* past the limit"):
        upload.table().parse("pay", Roles())
    summary, earlier = upload.folder / "table.json", {"format": 2, "notation": {"decimal": "."}}
    summary.write_text(json.dumps(json.loads(summary.read_text()) | earlier))
    assert upload.table().parse("pay", Roles()).values.isna().tolist() == [False, True]


@pytest.mark.parametrize("suffix", [each for each in FORMATS if each != ".npy"])
def test_every_format_keeps_long_and_negative_durations(tmp_path, suffix):
    typed = ["900 days", "-3 days", "-1 days +23:00:00"]
    table = pd.DataFrame({"value": times(typed), "typed": typed})
    assert write_table([table], tmp_path / f"t{suffix}") == []
    for found in cells(tmp_path / f"t{suffix}").values():
        assert times(found).tolist() == table["value"].tolist()
