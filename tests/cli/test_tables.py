"""The table that `fairviz censor` hands over by default."""

import json
import stat
from pathlib import Path

import pandas as pd
import pytest

import fairviz
from fairviz.data.builtin.loans import make_loans
from fairviz.store.runs import list_runs
from tests.cli.steps import cells, run

CENSOR = "censor in.csv --protected sex --threshold 0.7"


@pytest.fixture(autouse=True)
def loans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = make_loans(1200).convert_dtypes()
    table.insert(0, "id", [f"{1234567890123456000 + n}" for n in range(1200)])
    table.to_csv("in.csv", index=False)
    return table


def test_a_repair_looks_like_the_file_and_gives_each_person_one_answer(loans):
    keyed = "--id id --key secret"
    line = f"{CENSOR} --method table-repair --keep id --keep region {keyed} --model m"
    said = run(f"{line} --output out.csv")
    for part in ("is met", "of the cells are changed", "no longer a fact about that person"):
        assert part in said.stdout
    before, after = cells("in.csv").drop(columns="sex"), cells("out.csv")
    assert list(after) == list(before)
    assert after[["id", "region"]].equals(before[["id", "region"]])
    assert 0.75 < (after == before).to_numpy().mean() < 0.98
    assert after["hours per week"].str.isdigit().all()
    assert stat.S_IMODE(Path("secret").stat().st_mode) == 0o600
    assert Path("secret").read_bytes() not in Path("m").read_bytes()

    rows = loans.drop(columns="sex").sample(200, random_state=0)
    rows.iloc[:, ::-1].to_excel("new.xlsx", index=False)
    run(f"apply m new.xlsx {keyed} --output new.csv")
    assert cells("new.csv").equals(after.loc[rows.index].reset_index(drop=True))

    model = fairviz.load("m")
    table = model.transform(rows, ids=rows["id"], key=Path("secret").read_bytes())
    pd.testing.assert_frame_equal(table.astype(str), after.loc[rows.index])

    rows.drop(columns="region").assign(income=10**7).to_csv("odd.csv", index=False)
    warned = run(f"apply m odd.csv {keyed} --output new.csv").stderr
    assert "200 row(s) lack a readable “region”" in warned
    assert "200 value(s) of “income” are unlike any" in warned
    assert cells("new.csv")["income"].astype(int).eq(10**7).all()


def test_a_table_that_meets_the_limit_is_handed_over_unchanged(loans):
    harmless = ["age", "credit score", "region"]
    loans[["sex", *harmless]].to_csv("in.csv", index=False)
    said = run("censor in.csv --protected sex --threshold 0.6 --output out.csv").stdout
    assert "nothing is changed" in said
    assert "no longer a fact" not in said
    assert cells("out.csv").equals(cells("in.csv")[harmless])


def test_dropping_proxies_names_them_and_a_numeric_target_gives_r2(loans):
    loans.assign(grade=loans["credit score"] / 10 + loans["age"] % 5).to_csv("in.csv", index=False)
    line = f"{CENSOR} --method drop-proxies --target grade --output out.csv --json"
    found = json.loads(run(line).stdout)
    assert "occupation" in found["changes"]["dropped"]
    assert not set(found["changes"]["dropped"]) & set(cells("out.csv"))
    assert found["task_r2"] == pytest.approx(found["task_r2_uncensored"], abs=0.03)
    assert found["task_r2"] > 0.9


def test_the_bottleneck_takes_an_amount_and_a_key(loans):
    loans.head(600).to_csv("in.csv", index=False)
    line = "censor in.csv --protected sex --target credit_score --threshold 0.95 --set epochs=30"
    line += " --method noisy-bottleneck"
    Path("in.csv").write_text(Path("in.csv").read_text().replace("credit score", "credit_score"))
    found = json.loads(run(f"{line} --id id --key k --model m --output a.csv --json").stdout)
    assert found["task_r2"] > 0.1
    run("apply m in.csv --id id --key k --output b.csv")
    assert (cells("a.csv") == cells("b.csv")).to_numpy().mean() > 0.99


def test_carried_columns_that_break_the_limit_are_named_before_training():
    line = "censor in.csv --protected sex --keep occupation --threshold 0.6 --method drop-proxies"
    said = run(line, status=3).stderr
    assert said.index("must stay (“occupation”) alone") < said.index("Attacking")
    assert "The lowest limit that is possible is about" in said


@pytest.mark.plumbing
def test_a_saved_repair_is_applied_from_the_command_line(loans):
    table = loans[["occupation", "hours per week"]].assign(member=loans["career break months"] > 0)
    repair = fairviz.TableRepair(0.7, epochs=3, random_state=0)
    fairviz.save(repair.fit(table, sensitive_features=loans["sex"]), "m")
    table.assign(id=loans["id"]).to_csv("in.csv", index=False)
    Path("k").write_text("secret\n")
    run("apply m in.csv --id id --key k --output out.csv")
    expected = repair.transform(table, ids=loans["id"], key="secret")
    assert not expected.equals(table)
    assert cells("out.csv").equals(expected.astype(str))


@pytest.mark.model
def test_free_text_keeps_its_column_and_the_whole_release_is_audited(loans):
    table = loans[["sex", "hours per week"]].head(240)
    words = table["sex"].map({"female": "She and her husband", "male": "He and his wife"})
    table.assign(note=words + " came by on day " + loans["id"].str[-3:]).to_csv(
        "in.csv", index=False
    )
    found = json.loads(run(f"{CENSOR} --output out.csv --model m --json").stdout)
    assert found["leakage_uncensored"] > 0.95 > 0.8 > found["leakage"]
    run("apply m in.csv --output new.csv")
    assert list(cells("out.csv")) == list(cells("new.csv"))
    assert list(cells("out.csv")) == ["hours per week", "note"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{CENSOR} --id id --key out.csv --output out.csv", "overwrite"),
        ("apply in.csv in.csv --id id --key absent --output out.csv", "no key file"),
        ("censor digits --method table-repair", "for tables"),
    ],
)
def test_bad_input_exits_2_with_the_cause(line, cause):
    assert cause in run(line, status=2).stderr
    assert not list_runs()
