"""Columns that name people, codes that look like numbers, and notes that quote nobody."""

import json

import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.cli.request import Request
from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import prepare
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.frames import frame_dataset
from fairviz.data.reading.people import names_people
from fairviz.data.reading.profile import profile_column
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.reading.table import Table
from fairviz.data.uploads import Upload

PERSON = np.random.default_rng(0).permutation(np.arange(600) // 3)
SEX = np.where(np.random.default_rng(1).random(200) < 0.5, "f", "m")[PERSON]
GIVEN = ["Anna", "Omar", "Mary", "Wei", "Quirin", "John", "Priya", "Zsofia", "Tom", "Ines"]


def visits(**columns):
    rng = np.random.default_rng(2)
    pay = (rng.normal(50, 9, 600) + 6 * (SEX == "m")).round(2)
    spelled = {name: [spell(int(n)) for n in PERSON] for name, spell in columns.items()}
    return pd.DataFrame({"sex": SEX, "pay": pay} | spelled)


def email(n):
    return f"p{n}@example.org"


def word(n):
    return f"K{'abcdefghijklmnopqrst'[n % 20]}{'aeiouylmnr'[n // 20]}son"


@pytest.fixture
def from_file(tmp_path):
    def from_file(table, **options):
        table.to_csv(tmp_path / "t.csv", index=False)
        request = Request(Notation(None), ["sex"], **options)
        return prepare(request.data_spec(str(tmp_path / "t.csv"), None))

    return from_file


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("x", email),
        ("x", lambda n: f"+4420794{n:05}"),
        ("x", lambda n: f"(415) 555-{n:04}"),
        ("x", lambda n: f"06 12 34 {n // 100:02} {n % 100:02}"),
        ("x", lambda n: f"{GIVEN[n % 10]} {word(n)}"),
        ("x", word),
        ("x", lambda n: 48_100_011 + 37 * n),
        ("Customer No.", lambda n: 7 * n + 3),
        ("accountNumber", lambda n: f"{n:06}"),
        ("customer", lambda n: n),
        ("Last name", word),
        ("tel", lambda n: 5_550_100 + n),
        ("id", lambda n: f"C{n}"),
    ],
)
def test_a_column_that_names_people_is_left_out_and_keeps_their_rows_together(
    from_file, name, spell
):
    table = visits(**{name: spell})
    data = from_file(table)
    assert list(data.dataset.features) == ["pay"]
    assert sum(len(set(PERSON[rows])) for rows in vars(data.split).values()) == 200
    assert f"Rows with the same “{name}” stay together" in " ".join(data.dataset.notes)
    assert names_people(table[name], table[["sex"]])
    for frame in (table, table.astype({name: "category"})):
        dataset = frame_dataset(frame, ["sex"], [], None, None, None, {})
        assert (list(dataset.features), dataset.units.name) == (["pay"], name)


def test_columns_that_only_lean_or_that_stay_with_a_person_are_censored(from_file):
    rng = np.random.default_rng(3)
    side = (SEX == "m") ^ (rng.random(600) < 0.1)
    table = visits(salary=lambda n: 30_000 + 137 * n, job_title=word, account=lambda n: n * 7.25)
    table["x"] = [f"N{2 * rng.integers(60) + each} 4AB" for each in side]
    table["product_code"] = [f"415-555-{n:04}" for n in rng.integers(80, size=600)]
    table["sort"] = [word(n) for n in rng.integers(80, size=600)]
    table["staff"] = rng.integers(10, 99, 600)
    dataset = from_file(table).dataset
    assert list(dataset.features) == list(table.columns[1:])
    assert dataset.units is None
    assert not any(names_people(table[name], table[["sex"]]) for name in dataset.features)


@pytest.mark.parametrize("spell", [email, word])
def test_the_user_has_the_last_word(from_file, spell):
    table = visits(x=spell, household=lambda n: n // 2)
    dataset = from_file(table, kind=["x=category"]).dataset
    assert "x" in dataset.features
    assert dataset.units is None
    dataset = from_file(table, split_by="household").dataset
    assert (list(dataset.features), dataset.units.name) == (["pay"], "household")


def test_rows_are_not_split_by_what_many_people_share(from_file):
    table = visits(first_name=lambda n: word(n % 30), clerk=lambda n: email(n % 15))
    dataset = from_file(table).dataset
    assert (list(dataset.features), dataset.units) == (["pay"], None)


def test_a_carried_column_is_split_by_only_if_it_plainly_names_people(from_file):
    plain = from_file(visits(x=email), keep=["x"]).dataset
    assert (plain.units.name, plain.carried_identifiers) == ("x", ["x"])
    assert from_file(visits(x=word), keep=["x"]).dataset.units is None


@pytest.mark.parametrize("name", ["school_id", "ward_id", "teacher_id"])
def test_a_carried_id_that_only_leans_is_not_split_by_so_that_its_leak_shows(from_file, name):
    rng = np.random.default_rng(4)
    side = (SEX == "m") ^ (rng.random(600) < 0.1)
    table = visits().assign(**{name: [f"S{2 * rng.integers(60) + each}" for each in side]})
    dataset = from_file(table, keep=[name]).dataset
    assert (dataset.carried_identifiers, dataset.units) == ([name], None)


def test_a_placeholder_is_not_one_person(from_file):
    table = visits(x=lambda n: "none@example.org" if n < 60 else email(n))
    units = from_file(table).dataset.units
    assert units.isna().tolist() == (PERSON < 60).tolist()


def test_an_earlier_upload_stays_as_it_was_read_and_is_read_anew_when_added_again(tmp_path):
    visits(x=email).to_csv(tmp_path / "t.csv", index=False)
    earlier = Upload.add(tmp_path / "t.csv")
    summary = json.loads((earlier.folder / "table.json").read_text())
    del summary["format"]
    summary["columns"][2]["kind"] = "category"
    (earlier.folder / "table.json").write_text(json.dumps(summary))

    again = Upload.add(tmp_path / "t.csv")
    assert again == Upload.add(tmp_path / "t.csv") != earlier
    assert again.table().profiles["x"].kind == "identifier"
    dataset = prepare(DataSpec(earlier.source, roles=Roles((Grouping("sex"),)))).dataset
    assert (list(dataset.features), dataset.units) == (["pay", "x"], None)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", "02 07 12 45", "category"),
        ("x", "003.2 250.01 410", "category"),
        ("x", "1.1 1.10 1.2 1.20", "category"),
        ("version", "1.8 1.9 1.10", "category"),
        ("x", "1 1- 2 2- 3", "category"),
        ("x", "1 2+ 2 2-", "category"),
        ("x", "+4420794600 +1415555010", "category"),
        ("dial code", "+44 +1 +33", "category"),
        ("x", "120 45- 7 1200-", "number"),
        ("x", "12.50- 3.10 7.00", "number"),
        ("x", "1.1 1.10 1.05 2.75", "number"),
        ("x", "1.5 1.50 2.25", "number"),
        ("x", "+5 -3 +12 0", "number"),
        ("x", "0.5 0 10", "number"),
        ("x", "08.50 12.25", "number"),
        ("age", "07 45 61", "number"),
    ],
)
def test_codes_that_look_like_numbers_are_labels(name, cells, kind):
    assert profile_column(pd.Series(cells.split() * 30, name=name)).kind == kind


@pytest.mark.plumbing
def test_a_report_quotes_no_cell_in_its_notes(tmp_path):
    table = visits().assign(club=["chess", "choir"] * 300)
    table.loc[[0, 1, 2], "club"] = ["Zebedee", "Zebedee", "ZEBEDEE"]
    table.loc[5, "pay"] = 987_654
    fairviz.hide(table, "sex", threshold=0.95).report(tmp_path / "report.html")
    notes = (tmp_path / "report.html").read_text().partition("Notes")[2]
    assert "1 spelling(s)" in notes
    assert "the highest value is so far" in notes
    assert not any(cell in notes.lower() for cell in ("zebedee", "987654"))

    (tmp_path / "t.csv").write_text(table.to_csv(index=False) + "Note: Zebedee is on leave,,\n")
    read = Table.read(tmp_path / "t.csv")
    assert read.notes == ["Left out row 602 at the end, as a total or a remark."]
    assert "“ZEBEDEE” as “Zebedee”" in read.parse("club", Roles()).notes[0]


@pytest.mark.plumbing
@pytest.mark.filterwarnings("ignore::fairviz.ThresholdWarning")
def test_a_repair_refuses_people_unless_kept_and_then_learns_none(tmp_path):
    table = visits(x=email)
    with pytest.raises(fairviz.InputError, match="'x' names people"):
        fairviz.TableRepair().fit(table[["pay", "x"]], sensitive_features=SEX)
    repair = fairviz.TableRepair(0.95, keep=["x"]).fit(table[["pay", "x"]], sensitive_features=SEX)
    assert repair.modelled_ == ["pay"]
    result = fairviz.hide(table, "sex", keep="x", threshold=0.95)
    assert result.data["x"].equals(table["x"])
    result.save(tmp_path / "m.fairviz")
    content = (tmp_path / "m.fairviz").read_bytes()
    assert b"pay" in content
    assert b"example.org" not in content
