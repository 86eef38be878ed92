"""The same rows, and the same people, get the same answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.model.keys import without_leading_zeros
from tests.cli.steps import cells, run

CENSOR = "censor in.csv --protected sex --threshold 0.72 --model m --output out.csv"
REPAIR = f"{CENSOR} --method table-repair --set epochs=5"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    is_male = rng.random(500) < 0.5
    table = pd.DataFrame(
        {
            "person": [f"{number:05}" for number in rng.permutation(500)],
            "sex": np.where(is_male, "m", "f"),
            "height": rng.normal(165 + 13 * is_male, 6).round().astype(int),
            "fee": [f"${each:,}" for each in rng.integers(9, 20, 500) * 100],
            "team": rng.choice(["north", "North ", "south", "?"], 500),
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9, 500), "D"),
        }
    )
    table.to_csv("in.csv", index=False)
    return table


def applied(options="", table=None):
    if table is not None:
        table.drop(columns="sex").to_csv("new.csv", index=False)
    source = "in.csv" if table is None else "new.csv"
    said = run(f"apply m {source} --output again.csv {options}").stderr
    return cells("again.csv"), said


def test_rows_with_no_id_get_the_same_answer_from_the_key_that_is_kept(table):
    run(f"{REPAIR} --drop person")
    first = cells("out.csv")
    assert (first["height"] != cells("in.csv")["height"]).mean() > 0.1
    assert "not the key" not in applied()[1]
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()

    is_unique = ~table.duplicated(["height", "fee", "joined"], keep=False)
    again = applied(table=table[is_unique][::-1])[0]
    assert list(again["height"]) == list(first[is_unique]["height"][::-1])

    Path("other.key").write_text("another secret")
    assert not applied("--key other.key", table)[0].equals(first)


def test_a_model_remembers_its_id_which_may_lose_its_zeros(table):
    assert "--keep" in run(f"{REPAIR} --id person").stderr
    first = cells("out.csv")
    assert "person" not in first
    assert applied(table=table.assign(person=table["person"].astype(int)))[0].equals(first)
    in_python = fairviz.load("m").transform(pd.read_csv("in.csv"))
    assert list(in_python["height"]) == list(first["height"].astype(int))

    assert not applied(table=table.assign(person=table["person"] + "1"))[0].equals(first)
    assert "have no “person”" in applied(table=table.drop(columns="person"))[1]
    assert "person" in run("apply m new.csv --id person --output no.csv", status=2).stderr
    renamed = table.rename(columns={"person": "number"})
    assert applied("--id number", renamed)[0].equals(first)

    # As in the formats whose answers were drawn from the ids as they were written.
    earlier = fairviz.load("m").with_layout(ignores_id_zeros=False)
    padded, plain = (earlier.transform(pd.read_csv("in.csv", dtype=kind)) for kind in (str, None))
    assert not padded["height"].equals(plain["height"])


def test_a_key_of_one_s_own_is_missed_when_it_is_not_given(table):
    Path("secret.key").write_text("a secret that is mine")
    run(f"{REPAIR} --drop person --key secret.key")
    assert b"a secret that is mine" not in Path("m").read_bytes()
    again, said = applied("--key secret.key", table)
    assert again.equals(cells("out.csv"))
    assert "not the key" not in said
    again, said = applied(table=table)
    assert not again.equals(cells("out.csv"))
    assert "not the key" in said


def test_only_whole_numbers_lose_their_zeros():
    ids = np.array(["007", 7, 7.0, " 07.0", "000", "0A7", "A07", "0.7", "70"], object)
    assert list(without_leading_zeros(ids)) == [*"7777", "0", "0A7", "A07", "0.7", "70"]


def test_apply_exits_with_3_if_the_new_rows_break_the_limit(table):
    run(f"{CENSOR} --method drop-proxies --drop person --drop team")
    run("apply m in.csv --output again.csv")
    by_sex = table.assign(fee=np.where(table["sex"] == "m", "$900", "$1,900"))
    by_sex.to_csv("new.csv", index=False)
    assert "not met" in run("apply m new.csv --output again.csv", status=3).stderr
    assert len(cells("again.csv")) == len(table)
    by_sex.drop(columns="sex").to_csv("new.csv", index=False)
    run("apply m new.csv --output again.csv")
