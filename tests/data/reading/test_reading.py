"""A file as people save it reads like the clean one."""

import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairviz import InputError
from fairviz.data.encoding import Encoding
from fairviz.data.reading import limits
from fairviz.data.reading.columns import Notation, parse_column
from fairviz.data.reading.profile import profile_column
from fairviz.data.reading.reader import Reader
from fairviz.data.reading.roles import Roles
from fairviz.data.reading.table import Table
from fairviz.data.writing.files import csv_text
from fairviz.explore.topics import Vocabulary

CLEAN = """\
sex,income,postcode,joined,town
Female,1234.5,01067,2024-03-14,Köln
Male,98000,10115,2023-12-01,Besançon
Female,,01067,2024-01-02,Köln
Male,-7.25,80331,2022-07-30,Århus
Female,41000.75,10115,2024-03-14,Besançon
"""
GERMAN = """\
sex;income;postcode;joined;town
Female;1.234,5;01067;14.03.2024;Köln
Male;98.000;10115;01.12.2023;Besançon
Female;;01067;02.01.2024;Köln
Male;-7,25;80331;30.07.2022;Århus
Female;41.000,75;10115;14.03.2024;Besançon
"""
TYPED = """\
Applicants, spring

 sex , income ,postcode,joined,town,,
Female ,"$1,234.50",01067,3/14/2024,Köln,,
Male,"98,000",10115,"Dec 1, 2023", Besançon,,
,,,,,,
female,NA,01067,1/2/2024,Köln,,
Male,(7.25),80331,30 Jul 2022,Århus,,
Female,"41,000.75",10115,2024/03/14,Besançon,,

"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", roles=Roles(), sheet=None):  # noqa: B008
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        table = Table.read(tmp_path / name, sheet)
        return pd.DataFrame({name: table.parse(name, roles).values for name in table.profiles})

    return read


def test_the_clean_file(read):
    table = read(CLEAN)
    assert table.iloc[0].tolist() == ["Female", 1234.5, "01067", pd.Timestamp("2024-03-14"), "Köln"]
    assert table["income"].isna().tolist() == [False, False, True, False, False]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",,", ",?,"),
        GERMAN.encode("cp1252"),
        "sep=;\n" + GERMAN,
        "Report;;;;\n;;;;\n" + GERMAN,
        TYPED,
        CLEAN.replace("town\n", "town\n,EUR,,,\n") + "Total,140228,,,\n",
        CLEAN.replace("Female", "Female.", 1),
        CLEAN.replace("-7.25", "−7.25"),
        CLEAN + "Total,140228,,,\n,,,,\nSource: our own survey,,,,\n",
        CLEAN + "\nAll figures are provisional\n",
        CLEAN.replace("2024-03-14", "14/03/24").replace("2022-07-30", "30 Jul 22"),
    ],
    ids=range(15),
)
def test_saved_another_way(read, content):
    pd.testing.assert_frame_equal(read(content), read(CLEAN))


def test_other_formats(read, tmp_path):
    clean = read(CLEAN)
    clean.to_parquet(tmp_path / "t.parquet")
    clean.to_json(tmp_path / "t.jsonl", orient="records", lines=True, date_format="iso")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["Made for a test"]}).to_excel(book, sheet_name="Cover", index=False)
        clean.to_excel(book, sheet_name="Rows", index=False, startrow=2, startcol=1)
    for name in ("t.parquet", "t.jsonl", "t.xlsx"):
        pd.testing.assert_frame_equal(read(None, name), clean)


def test_several_sheets_of_tables_need_a_choice_and_formats_keep_zeros(read, tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Second")):
        sheet.append(["code", "day"])
        sheet.append([1067, datetime.date(2024, 1, 2)])
        sheet["A2"].number_format = "00000"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="“Sheet”, “Second”"):
        read(None, "t.xlsx")
    assert read(None, "t.xlsx", sheet="Second").iloc[0].tolist() == [
        "01067",
        pd.Timestamp(2024, 1, 2),
    ]


def test_changes_are_listed(tmp_path):
    (tmp_path / "t.csv").write_text(TYPED.replace("town", "sex"))
    table = Table.read(tmp_path / "t.csv")
    notes = " ".join(table.notes + table.parse("sex", Roles()).notes)
    for change in (
        "Skipped 1 line",
        "empty row",
        "empty column",
        "“sex (2)”",
        "“female” as “Female”",
    ):
        assert change in notes


def test_proposes_each_kind(tmp_path):
    rows = range(100)
    columns = {
        "identifier": [f"K-{n}" for n in rows],
        "number": [n * 7 % 31 for n in rows],
        "category": ["ab"[n % 2] for n in rows],
        "date": [f"{n % 28 + 1} March 2020" for n in rows],
        "text": [f"I saw this film {n} times and liked it" for n in rows],
    }
    pd.DataFrame(columns).add_suffix(" column").to_csv(tmp_path / "t.csv")
    kinds = [profile.kind for profile in Table.read(tmp_path / "t.csv").profiles.values()]
    assert kinds == ["identifier", *columns]


def test_embeddings_read_as_they_are(read, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(30, 4)) * [1, 1e-18, 1, 1e9]
    np.savetxt(tmp_path / "bare.csv", vectors, delimiter=",")
    pd.DataFrame(vectors).to_csv(tmp_path / "numbered.csv", index=False)
    pd.DataFrame({"vector": list(vectors)}).to_parquet(tmp_path / "lists.parquet")
    for name in ("bare.csv", "numbered.csv", "lists.parquet"):
        np.testing.assert_array_equal(read(None, name), vectors)


@pytest.mark.parametrize(
    ("content", "cause", "roles", "value"),
    [
        ("a;pay\nx;1.234\ny;5.678\n", "“pay” is ambiguous.*decimal", Roles(decimal=","), 1234),
        (
            "a,day\nx,01/02/2024\ny,03/04/2024\n",
            "“day” is ambiguous.*month",
            Roles(day_first=True),
            pd.Timestamp(2024, 2, 1),
        ),
    ],
)
def test_ambiguity_is_named_and_can_be_settled(read, content, cause, roles, value):
    with pytest.raises(InputError, match=cause):
        read(content)
    assert read(content, roles=roles).iloc[0, 1] == value


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "t.csv", "is empty"),
        ("\n \n", "t.csv", "is empty"),
        ("a,b\n", "t.csv", "no rows"),
        (bytes(range(256)) * 9, "t.csv", "not text|binary"),
        (b"a,b\n1,\x00\x01\x02", "t.csv", "binary"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "t.csv", "Row 3 .* 3 cells"),
        ('a,b\n1,2\n"3,4\n6,7\n', "t.csv", "line 3.*never closed"),
        ("a,b\nx,13/01/2024\ny,01/13/2024\n", "t.csv", "“b” mixes"),
        (
            "a,age\n" + "".join(f"x,{n * 3}\n" for n in range(30)) + "x,old\n",
            "t.csv",
            "“age”.*“old”",
        ),
        ("nonsense", "t.xlsx", "not Excel"),
        ("nonsense", "t.parquet", "not Parquet"),
        ('{"a": 1}\n{"a": \n', "t.jsonl", "Line 2"),
        ('{"a": "\\ud83d"}', "t.jsonl", "Line 1 .* half of a Unicode letter"),
        ("".join(f'{{"k{n}": 1}}\n' for n in range(6000)), "t.jsonl", "5,000 columns"),
        ("a,b\n1," + "x" * 11_000_000, "t.csv", "10,000,000 characters"),
        ("a,b\n1,2\n1e308,3\n", "t.csv", "“a” holds 1e\\+308"),
        ("old", "t.xls", "Save t.xls as .xlsx"),
        ("nonsense", "t.npy", "damaged"),
    ],
    ids=range(18),
)
def test_a_bad_file_names_the_cause(read, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_limits_count_bytes_after_decompression(read, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", "0" * 1_000_000)
    pd.DataFrame({"a": ["long" * 100] * 5000}).to_parquet(tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        with pytest.raises(InputError, match="once unpacked"):
            read(None, name)
    with pytest.raises(InputError, match="5,000 columns"):
        read("c," * 6000 + "\n" + "1," * 6000)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_any_amount_reads_back_in_any_notation(cents, marks):
    spelled = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    parsed = parse_column(pd.Series(spelled, name="pay"), "number", Notation(None))
    assert parsed.values.tolist() == [n / 100 for n in cents]


def test_utf_8_is_never_taken_for_anything_else(read):
    assert read("x\n" + "".join(f"−{n}.5\n" for n in range(400)))["x"].max() == -0.5
    assert read("x,y\n€12 a,49\n§,72\n")["x"].tolist() == ["€12 a", "§"]


@pytest.mark.parametrize("row", [",NA,NA,", "Sum,5,7,8", "Sum,5,,yes", "Lee,,,"])
def test_a_person_at_either_end_is_not_taken_for_units_or_totals(tmp_path, row):
    (tmp_path / "t.csv").write_text(f"a,b,c,d\n{row}\nx,2,3,4\ny,6,7,8\n{row}\n")
    assert Table.read(tmp_path / "t.csv").n_rows == 4


def test_a_label_that_looks_missing_is_named_and_can_be_kept(read, tmp_path):
    assert read("n,region\n1,EU\n2,NA\n")["region"].isna().sum() == 1
    assert "counting “NA”" in Table.read(tmp_path / "file.csv").parse("region", Roles()).notes[0]
    assert list(read(None, roles=Roles(not_missing=("NA",)))["region"]) == ["EU", "NA"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("14/07/75", "1975-07-14"),
        ("14.07.05 08:30", "2005-07-14 08:30"),
        ("14-Jul-52", "1952-07-14"),
        ("Jan-24", "2024-01-01"),
        ("March 5, 1999", "1999-03-05"),
        ("20240131", "2024-01-31"),
        ("2024-03-01T10:00:00+02:00", "2024-03-01 08:00"),
        ("9999-12-31 23:59:59", "9999-12-31 23:59:59"),
    ],
)
def test_a_date_keeps_its_meaning_through_the_encoding(typed, meant):
    dates = parse_column(pd.Series([typed], name="day"), "date", Notation()).values
    encoding = Encoding.fit(dates.to_frame(), {}, "")
    restored = encoding.decode(encoding.encode(dates.to_frame(), {}))
    assert dates[0] == restored["day"][0] == pd.Timestamp(meant)


def test_a_percentage_is_the_same_from_a_workbook_and_from_its_csv(read, tmp_path):
    pd.DataFrame({"n": [1, 2], "rate": [0.18, 0.075]}).to_excel(tmp_path / "t.xlsx", index=False)
    pd.testing.assert_frame_equal(read("n,rate\n1,18%\n2,7.5 %\n"), read(None, "t.xlsx"))
    assert parse_column(pd.Series(["18%"]), "number", Notation()).values[0] == 18  # format 1


def test_json_lines_keep_long_numbers_and_every_key_in_every_block(tmp_path):
    lines = ['{"id": 9007199254740993, "more": {"x": 1}}', *['{"id": null}'] * 20_000]
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    first, last = Reader(tmp_path / "t.jsonl").chunks()
    assert first["id"][0] == "9007199254740993"
    assert list(first) == list(last) == ["id", "more.x"]


def test_parquet_with_bytes_and_a_missing_vector(read, tmp_path):
    table = pd.DataFrame({"raw": [b"\xff", b"ok", None], "v": [[1.5, 2.5], None, [3.5, 4.5]]})
    table.to_parquet(tmp_path / "t.parquet")
    found = read(None, "t.parquet")
    np.testing.assert_array_equal(found[["v 1", "v 2"]], [[1.5, 2.5], [np.nan] * 2, [3.5, 4.5]])
    assert list(found["raw"][:2]) == ["\\xff", "ok"]


def edited_workbook(path, old, new, part="xl/worksheets/sheet1.xml"):
    pd.DataFrame({"a": [1, 2, 3], "b": [5, 6, 777]}).to_excel(plain := io.BytesIO(), index=False)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w") as target:
        assert old in source.read(part)
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, content.replace(old, new) if name == part else content)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ((b"<v>777</v>", b"<f>A4*2</f><v/>"), "formula in B4"),
        ((b'<row r="4"', b'<row r="2000000000"'), "1,048,576 rows"),
        ((b"schemas.openxmlformats.org", b"purl.oclc.org/ooxml", "xl/workbook.xml"), "Strict"),
    ],
)
def test_an_odd_workbook_names_the_cause(read, tmp_path, edit, cause):
    edited_workbook(tmp_path / "t.xlsx", *edit)
    with pytest.raises(InputError, match=cause):
        read(None, "t.xlsx")


def test_a_number_too_large_for_a_workbook_is_named(read, tmp_path):
    edited_workbook(tmp_path / "t.xlsx", b">777<", b">1E+999<")
    with pytest.raises(InputError, match="B4 holds a number that is too large"):
        read(None, "t.xlsx")


def test_a_repeated_huge_string_is_refused_before_it_is_unpacked(read, tmp_path):
    repeated = pa.DictionaryArray.from_arrays(np.zeros(10_000, "i4"), ["x" * 1_000_000])
    pq.write_table(pa.table({"a": repeated}), tmp_path / "t.parquet", store_schema=False)
    with pytest.raises(InputError, match="10,000 MB once unpacked"):
        read(None, "t.parquet")


def test_a_refused_file_is_closed(read, tmp_path):
    with pytest.raises(InputError) as refusal:
        read("a,b\n1,2\n3,4,5\n" + "6,7\n" * 2_000_000)
    assert "3 cells" in str(refusal.value)
    assert str(tmp_path / "file.csv") not in [each.path for each in psutil.Process().open_files()]


def test_text_in_any_script_is_text_and_its_topics_have_whole_words(tmp_path):
    rng, words = np.random.default_rng(0), ["服务", "价格", "房间", "干净", "早餐", "位置", "员工"]
    texts = ["，".join("".join(rng.choice(words, 5)) for _ in range(3)) for _ in range(60)]
    assert profile_column(pd.Series(texts, name="review")).kind == "text"
    assert set(Vocabulary(texts).words) == set(words)
    assert set(Vocabulary(["सेवा अच्छी"] * 3).words) == {"सेवा", "अच्छी"}


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("9:05", "09:05"),
        ("14:30:07", "14:30:07"),
        ("0:01:20.250", "00:01:20.25"),
        ("12:15 AM", "00:15"),
        ("12:15 p.m.", "12:15"),
        ("2:30\u202fPM", "14:30"),
        ("37:15:00", "37:15"),
        ("1 day, 2:00:10", "26:00:10"),
    ],
)
def test_a_time_keeps_its_meaning(typed, written):
    times = parse_column(pd.Series([typed, "NA"], name="at"), "time", Notation()).values
    assert csv_text(times.to_frame()).split() == ["at", written, '""']


@pytest.mark.parametrize("typed", ["14:30 PM", "9:75", "soon"])
def test_what_is_no_time_is_named(typed):
    with pytest.raises(InputError, match=typed):
        parse_column(pd.Series(["9:05", typed], name="at"), "time", Notation())


def test_text_that_ends_within_a_character_is_refused(tmp_path):
    (tmp_path / "t.csv").write_bytes("a,b\n1,2\n".encode("utf-16")[:-1])
    with pytest.raises(InputError, match="is not text in"):
        Table.read(tmp_path / "t.csv")
