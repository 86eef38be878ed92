"""One payroll, month after month."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fairviz.model.keys import read_key
from fairviz.pipeline import monitoring
from fairviz.pipeline.outlook import plan
from fairviz.store.runs import list_runs
from tests.cli.steps import run

LIMIT = "--protected sex --threshold 0.7"


def hires(first, count, start, n_days):
    rng = np.random.default_rng(first)
    is_male = rng.random(count) < 0.5
    return pd.DataFrame(
        {
            "staff": [f"S{number:05}" for number in range(first, first + count)],
            "sex": np.where(is_male, "m", "f"),
            "department": np.where(rng.random(count) < 0.25 + 0.5 * is_male, "works", "office"),
            "year of birth": rng.normal(1980 - 7 * is_male, 7).round().astype(int),
            "hired": pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, n_days, count), "D"),
            "base": rng.normal(3000 + 600 * is_male, 400).round(2),
            "bonus": rng.gamma(2, 100, count).round(2),
        }
    )


def save(staff, name, paid="2026-01-31"):
    gross = (staff["base"] + staff["bonus"]).round(2)
    staff.assign(gross=gross, paid=paid).to_csv(name, sep=";", decimal=",", index=False)


def read(name):
    return pd.read_csv(name, sep=";", decimal=",", index_col="staff", parse_dates=["hired"])


def applied(name, status=0, options=""):
    done = run(f"apply model {name} --key key --output out-{name} --json {options}", status)
    return json.loads(done.stdout)


JANUARY = hires(0, 1200, "2016-01-01", 3650)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("payroll")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("FAIRVIZ_HOME", str(folder / "home"))
        save(JANUARY, "1.csv")
        run(f"censor 1.csv {LIMIT} --keep staff --key key --model model --output out-1.csv")
    return folder


@pytest.fixture(autouse=True)
def in_own_folder(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_people_come_and_go_and_those_who_stay_keep_their_answers():
    staff, earlier = JANUARY, read("out-1.csv")
    assert 0.1 < (earlier["base"] != read("1.csv")["base"]).mean() < 0.7
    for month in (2, 3):
        start, new = f"2026-0{month}-01", hires(5000 * month, 500, f"2026-0{month}-01", 28)
        new.loc[:19, "department"] = "laboratory"
        staff = pd.concat([staff.sample(len(staff) - 50, random_state=month), new])
        staff = staff.reset_index(drop=True)
        raised = staff.index % 10 == month
        staff.loc[raised, "base"] = (1.03 * staff["base"][raised]).round(2)
        save(staff, f"{month}.csv", paid=f"2026-0{month}-28")
        assert applied(f"{month}.csv")["finding"] == "met"

        out = read(f"out-{month}.csv")
        returning = staff["staff"][~raised & staff["staff"].isin(earlier.index)]
        same = out.drop(columns="paid").loc[returning]
        assert same.equals(earlier.drop(columns="paid").loc[returning])
        stayed = out.index.intersection(earlier.index)
        assert out["year of birth"][stayed].equals(earlier["year of birth"][stayed])
        assert (out.loc[new["staff"], "hired"] >= start).all()
        assert set(out["paid"]) == {f"2026-0{month}-28"}
        assert set(out.loc[new["staff"][:20], "department"]) == {"(other)"}
        assert np.allclose(out["gross"], out["base"] + out["bonus"], rtol=0, atol=0.001)
        earlier = out


def test_a_small_month_is_told_from_one_that_leaks():
    for count in (6, 120):
        save(hires(9000, count, "2025-01-01", 300), "small.csv")
        found = applied("small.csv", status=3)
        assert (found["finding"], found["verdict"]) == ("too few rows", "inconclusive")
        assert found["summary"].startswith("Too few rows to tell")

    drifted = JANUARY.head(400).assign(
        bonus=lambda rows: rows["bonus"] + 5000 * rows["sex"].eq("m")
    )
    drifted.loc[:2, "sex"] = "x"
    save(drifted, "drifted.csv")
    found = applied("drifted.csv", status=3)
    assert (found["finding"], found["groups_left_out"]) == ("leaks", {"x": 3})
    assert "The verdict covers “f”, “m”" in found["cautions"][-1]


def test_a_long_file_is_sampled_from_end_to_end(monkeypatch):
    monkeypatch.setattr(monitoring, "_MOST_STRETCHES", 40)
    save(hires(9000, 9000, "2016-01-01", 3650).sort_values("sex"), "long.csv")
    found = applied("long.csv", status=3)
    assert found["finding"] == "leaks"
    assert 4000 <= found["rows"] <= 5000
    assert "Shuffle" in found["remedy"]
    assert applied("long.csv", options="--shuffle")["finding"] == "met"
    shuffled = read("out-long.csv").index
    assert set(shuffled) == set(read("long.csv").index)
    assert 0.4 < read("long.csv")["sex"][shuffled[:500]].eq("m").mean() < 0.6


def test_a_small_group_that_stands_together_is_not_missed(monkeypatch):
    monkeypatch.setattr(monitoring, "_MOST_STRETCHES", 5)
    staff = hires(9000, 5000, "2016-01-01", 3650)
    staff.loc[3010:3069, ["sex", "bonus"]] = "x", 9000
    save(staff, "long.csv")
    found = applied("long.csv", status=3)
    assert (found["finding"], found["groups_covered"]) == ("leaks", ["f", "m", "x"])


def test_what_could_not_be_judged_is_named():
    save(JANUARY.rename(columns={"sex": "gender"}), "renamed.csv")
    found = applied("renamed.csv")
    assert found["finding"] is None
    assert "does not give their “sex”" in found["cautions"][-1]
    assert "does not know them: “gender”" in found["cautions"][-2]

    both = JANUARY.head(400).assign(race=["a", "b"] * 200)
    save(both, "both.csv")
    run("censor both.csv --protected sex --protected race --method leace --model model")
    for later in (both.drop(columns="race"), both.assign(race=None)):
        save(later, "later.csv")
        found = applied("later.csv")
        assert (found["groups_covered"], found["not_judged"]) == (["f", "m"], ["race"])


def test_a_file_is_deleted_with_its_runs(home):
    assert "1.csv: 1 run(s)" in run("delete").stdout
    assert "holds no copy of 2.csv" in run("delete 2.csv", status=2).stderr
    run("delete 1.csv")
    assert not list_runs()
    assert {path.name for path in home.rglob("*") if path.is_file()} <= {"own.key"}
    assert Path("1.csv").exists()


def test_a_column_of_only_rare_values_gets_one_short_message():
    JANUARY.assign(town=[f"town {n % 45}" for n in range(1200)]).to_csv("towns.csv", index=False)
    error = run("censor towns.csv --protected town", status=2).stderr.splitlines()[-1]
    assert error.startswith("Error: Every value of “town” is rare: the commonest has 27 row(s)")
    assert len(error) < 160


@pytest.mark.plumbing
def test_a_sweep_takes_an_id_and_a_key(monkeypatch):
    monkeypatch.setattr("fairviz.jobs.experiment.plan", lambda spec, data: plan(spec, data)[:1])
    save(JANUARY.head(200), "few.csv")
    Path("other").write_text("another secret")
    for key in ("key", "key", "other"):
        run(f"sweep few.csv --protected sex --id staff --key {key}")
    sweeps = [each for each in list_runs() if each.spec.sweep]
    assert {each.key() for each in sweeps} == {read_key(Path("key")), b"another secret"}
    assert [each.data().id_column for each in sweeps] == ["staff", "staff"]
