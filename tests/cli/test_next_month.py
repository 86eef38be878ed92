"""What a model does with a later file, and what is said of it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.data.builtin.loans import make_loans
from tests.cli.steps import cells, run

CENSOR = "censor in.csv --protected sex --method leace --model m"
KEEPING = f"{CENSOR} --keep id"
APPLY = "apply m new.csv --output new_out.csv"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = make_loans(300)[["sex", "age", "income", "region"]].convert_dtypes()
    days = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(300) % 31, "D")
    table = table.assign(day=days, fee=19.99, id=[f"+{10**18 + n}" for n in range(300)])
    table.loc[5, "id"] = "TBC"
    table.to_csv("in.csv", index=False)
    return table


def test_new_rows_get_the_first_download_s_columns_and_an_audit(table):
    run(f"{KEEPING} --output out.csv")
    said = run("apply m in.csv --output again.csv").stderr
    assert cells("again.csv").equals(cells("out.csv"))
    assert list(cells("out.csv")["id"]) == list(table["id"])
    assert "On 300 of the new rows" in said

    table.drop(columns=["id", "sex"]).to_csv("new.csv", index=False)
    said = run(APPLY).stderr
    assert "no “id” to carry" in said
    assert "have not been audited" in said
    table[["sex", "region"]].to_csv("new.csv", index=False)
    assert "lacks the columns “age”, “income”, “day”, “fee”" in run(APPLY, status=2).stderr


def test_rows_unlike_the_training_rows_are_named(table):
    run(KEEPING)
    later = table.assign(income=table["income"] * 100, age=None, fee=20.0, region="abroad")
    later = later.assign(day=table["day"] + pd.Timedelta(31, "D")).head(20)
    lines = later.to_csv(index=False).splitlines()
    Path("new.csv").write_text("\n".join([*lines[:4], ",,,,,,", *lines[4:]]))
    said = run(APPLY).stderr
    for part in ("“income” lie far", "“fee” lie far", "“day” lie outside"):
        assert part in said
    assert "empty row(s) (row 5)" in said
    found = cells("new_out.csv")
    assert list(pd.to_datetime(found["day"])) == list(later["day"])
    assert (set(found["age"]), set(found["region"])) == ({""}, {"(other)"})
    assert (found["income"].astype(float) > table["income"].max()).all()
    run(f"{APPLY} --codes")
    assert pd.read_csv("new_out.csv").drop(columns="id").abs().max(axis=None) < 100


def test_a_model_remembers_how_its_file_was_read(table):
    typed = table[["sex"]].assign(pay=table["income"].map("{:,}".format).str.replace(",", "."))
    typed.assign(share=table["age"].map("{},5%".format)).to_csv("in.csv", sep=";", index=False)
    run(f"{CENSOR} --output out.csv")
    expected, model = pd.read_csv("out.csv", sep=";", decimal=","), fairviz.load("m")
    assert expected["pay"].min() > 5_000 > 1 > expected["share"].max()

    typed.assign(share=table["age"].map("{}%".format)).to_csv("new.csv", sep=";", index=False)
    run(APPLY)
    as_typed = pd.read_csv("new_out.csv", sep=";", decimal=",")
    stored = table.assign(pay=table["income"], share=table["age"] / 100 + 0.005)
    stored.to_excel("new.xlsx", index=False)
    run("apply m new.xlsx --output from_excel.csv")
    in_python = model.inverse_transform(model.transform(pd.read_csv("new.csv", sep=";", dtype=str)))
    for found in (as_typed, pd.read_csv("from_excel.csv"), in_python):
        np.testing.assert_allclose(found, expected, rtol=0.03)


def test_gaps_stay_empty_and_a_telling_order_must_be_kept_or_shuffled(table):
    table.loc[::4, "age"] = None
    table.assign(fraud=np.arange(300) % 100 == 3).sort_values("sex").to_csv("in.csv", index=False)
    line = f"{KEEPING} --threshold 0.8 --output out.csv"
    assert "--shuffle or --keep-order" in run(line, status=2).stderr
    assert not Path("out.csv").exists()
    kept = run(f"{line} --keep-order --target fraud --thorough", status=3)
    assert (cells("out.csv")["age"] == "").sum() == 75
    assert "order of the rows" in kept.stdout
    assert "order of the rows" not in run(f"{line} --shuffle").output
    ids = cells("out.csv")["id"]
    assert sorted(ids) == sorted(table["id"])
    assert 0.3 < (table.set_index("id")["sex"][ids[:100]] == "male").mean() < 0.7


def test_zeroed_weights_are_named_as_damage():
    run(KEEPING)
    Path("m").write_bytes(Path("m").read_bytes()[:-200] + bytes(200))
    assert "m is damaged" in run("apply m in.csv --output out.csv", status=2).stderr


@pytest.mark.parametrize("method", ["leace", "table-repair --threshold 0.75"])
def test_times_of_day_are_censored_and_come_back_as_times(table, method):
    rng = np.random.default_rng(0)
    start = rng.integers(420, 600, len(table)) + 240 * table["sex"].eq("female").astype(int)
    clock = pd.Timestamp(0) + pd.to_timedelta(start, "min")
    shifts = table[["sex", "age"]].assign(start=clock.dt.strftime("%I:%M %p"))
    shifts.to_csv("in.csv", index=False)
    shifts.assign(start=clock.dt.time).to_excel("new.xlsx", index=False)
    run(f"censor in.csv --protected sex --method {method} --model m --output out.csv")
    run("apply m new.xlsx --output new_out.csv")
    if method != "leace":  # which rebuilds every cell
        assert cells("out.csv")["start"].str.fullmatch(r"\d\d:\d\d [AP]M").all()
    for name in ("out.csv", "new_out.csv"):
        written = pd.to_datetime("2024-01-01 " + cells(name)["start"], format="mixed")
        assert written.between("2024-01-01 07:00", "2024-01-01 14:00").all()
        by_sex = written.groupby(table["sex"]).mean()
        assert by_sex.max() - by_sex.min() < pd.Timedelta(hours=2)  # it was four
