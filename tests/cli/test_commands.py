import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import fairviz
from fairviz.cli import commands
from fairviz.data.builtin.loans import make_loans
from fairviz.evaluation.report import AuditReport
from fairviz.pipeline.choice import choose
from fairviz.store.runs import list_runs
from tests.samples import repeated_people, wait_until
from tests.server import ROOT

QUICK = "censor in.csv --protected sex --method alfr-ds --set epochs=3 --set n_stages=1"


@pytest.fixture(autouse=True)
def loans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = make_loans(1200).assign(id=[f"=C{n:04}" for n in range(1200)])
    table.to_csv("in.csv", index=False)
    return table


def run(line, status=0):
    result = CliRunner().invoke(commands, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in line else result


def test_describe():
    described = run("describe in.csv --json")
    assert described["rows"] == 1200
    facts = {c["name"]: (c["kind"], c["missing"]) for c in described["columns"]}
    assert [facts[n] for n in ("sex", "age", "id")] == [
        ("category", 0),
        ("number", 0),
        ("identifier", 0),
    ]
    assert "1,200 rows" in run("describe in.csv").stdout


def test_audit_gates_a_pipeline_on_codes_from_any_tool(loans):
    noise = np.random.default_rng(0).normal(size=(1200, 3))
    pd.DataFrame(noise).to_parquet("clean.parquet")
    np.savetxt("leaky.csv", noise + (loans[["sex"]] == "male").to_numpy(), delimiter=",")
    gate = "--groups in.csv --protected sex --threshold 0.62 --json"
    assert run(f"audit clean.parquet {gate}")["verdict"] == "met"
    assert run(f"audit leaky.csv {gate}", status=3)["verdict"] == "not met"


def test_audit_sees_a_leak_in_which_cells_are_empty(loans):
    loans.assign(age=loans["age"].where(loans["sex"] == "male"))[["sex", "age"]].to_csv(
        "t.csv", index=False
    )
    assert run("audit t.csv --protected sex --json")["leakage"] > 0.99


@pytest.mark.plumbing
def test_censor_then_apply(loans):
    run(f"{QUICK} --target repayment --keep id --mark-training --output out.csv --model m")
    assert [each.state.status for each in list_runs()] == ["done"]
    out = pd.read_csv("out.csv")
    assert list(out) == [*loans.columns.drop(["sex", "repayment"]), "fairviz_trained_on"]
    assert (out["id"] == "'" + loans["id"]).all()
    assert out["fairviz_trained_on"].mean() == pytest.approx(0.75, abs=0.01)

    new = loans.drop(columns="sex").iloc[:, ::-1].rename(columns=str.upper)
    new.loc[:2, "REGION"] = "abroad"
    new["ID"] = new["ID"].str.lstrip("=")  # pandas would store formulas
    new.to_excel("new.xlsx", index=False)
    assert "3 value(s) of “region”" in run("apply m new.xlsx --output new.parquet").stderr
    applied = pd.read_parquet("new.parquet")
    assert list(applied.pop("id")) == list(new["ID"])
    pd.testing.assert_frame_equal(applied[3:], out[list(applied)][3:])

    model = fairviz.load("m")
    pd.testing.assert_frame_equal(model.inverse_transform(model.transform(loans))[3:], applied[3:])
    with pytest.raises(fairviz.InputError, match="no column “income”"):
        model.transform(loans.drop(columns="income"))


def test_the_verdict_is_on_what_the_file_holds(loans):
    noise = np.random.default_rng(0).normal(size=1200)
    table = loans[["sex", "age"]].assign(
        x=noise, title=loans["sex"].map({"male": "Mr", "female": "Ms"})
    )
    table.sort_values("sex").to_csv("in.csv", index=False)
    line = f"{QUICK} --threshold 0.8 --output out.csv --json"
    assert run(f"{line} --drop title --shuffle")["verdict"] == "met"
    assert run(f"{line} --drop title --keep-order", status=3)["leakage"] > 0.99
    carried = run(f"{line} --keep title --shuffle", status=3)
    assert carried["leakage"] == 1
    assert "must stay (“title”) alone" in " ".join(carried["cautions"])


def test_the_rows_trained_on_are_judged_too():
    rng = np.random.default_rng(0)
    sex, table = rng.integers(2, size=600), pd.DataFrame(rng.normal(size=(600, 130)))
    table.add_prefix("x").assign(sex=sex).to_csv("in.csv", index=False)
    line = "censor in.csv --protected sex --method leace --threshold 0.72 --json"
    exported = run(f"{line} --output out.csv", status=3)
    report = choose(list_runs()[0]).report
    new_rows = pd.DataFrame(rng.normal(size=(2000, 130))).add_prefix("x")
    later = choose(list_runs()[0]).chosen.model().transform(new_rows)
    held_out = fairviz.audit(later, rng.integers(2, size=2000)).leakage
    assert held_out < 0.6 < 0.72 < report.leakage == exported["leakage"]
    assert "rows that the censor was trained on" in report.summary()

    codes = fairviz.Leace().fit(table[:400], sensitive_features=sex[:400]).transform(table)
    marked = pd.DataFrame(codes).add_prefix("x").assign(fairviz_trained_on=table.index < 400)
    marked.to_csv("out.csv", index=False)
    again = run("audit out.csv --groups in.csv --protected sex --json")
    assert AuditReport.from_dict(again).best.on_training_rows
    assert again["leakage"] > 0.75


@pytest.mark.parametrize("spellings", [("Yes", "yes"), ("NA", "?"), ("5", "5.0"), ("a", "a ")])
def test_a_leak_in_the_spelling_is_found(loans, spellings):
    table = loans[["sex", "age"]].head(400)
    table.assign(typed=np.where(table["sex"] == "male", *spellings)).to_csv("in.csv", index=False)
    assert run("audit in.csv --protected sex --json")["leakage"] == 1
    if spellings[0] == "Yes":
        assert run(f"{QUICK} --keep typed --output out.csv --json")["leakage"] == 1


def test_audit_splits_by_a_column_of_either_file():
    codes, sex, person = repeated_people()
    pd.DataFrame(codes).add_prefix("x").to_csv("codes.csv", index=False)
    pd.DataFrame({"sex": sex, "person": person}).to_csv("groups.csv", index=False)
    pd.DataFrame(codes).add_prefix("x").assign(sex=sex, person=person).to_csv("t.csv", index=False)
    assert run("audit codes.csv --groups groups.csv --protected sex --json")["leakage"] > 0.9
    assert run("audit codes.csv --groups groups.csv --split-by person --json")["leakage"] < 0.65
    assert run("audit t.csv --protected sex --split-by person --json")["leakage"] < 0.65


def test_censor_gives_the_leak_before_and_the_cost_and_warns_first_of_too_few_rows(loans):
    loans.head(400).to_csv("in.csv", index=False)
    result = run(f"{QUICK} --target repayment --set n_components=1 --threshold 0.52", status=3)
    assert result.stderr.index("too few to prove a limit of 52") < result.stderr.index("Training")
    for part in ("Before censoring", "Repayment is predicted right", "Most of the data is lost"):
        assert part in result.stdout
    assert "validation" not in result.output
    assert not re.search(r"\b0\.\d{3}", result.stdout)


@pytest.mark.plumbing
def test_released_noise_follows_the_key_and_not_the_seed():
    line = "censor in.csv --protected sex --target repayment --method vfae --set epochs=2 --codes"
    for name in ("a", "b"):
        Path(name).write_text(name * 64)
        run(f"{line} --output {name}.csv --key {name}")
    assert (pd.read_csv("a.csv") != pd.read_csv("b.csv")).mean(axis=None) > 0.99


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("censor in.csv", "--protected"),
        ("censor in.csv --protected sx", "Did you mean “sex”"),
        ("censor absent.csv --protected sex", "neither a file nor"),
        ("censor in.csv --protected sex --threshold 60", "from 0.5"),
        ("censor in.csv --protected sex --method laftr", "needs an outcome"),
        ("censor in.csv --protected sex --method magic", "expected one of"),
        ("censor in.csv --protected sex --set epochs=0", "at least 1"),
        ("censor in.csv --protected age --cut age=old", "cut points"),
        ("censor in.csv --protected sex --output in.csv", "overwrite"),
        ("censor in.csv --protected sex --output nowhere/out.csv", "does not exist"),
        ("censor loans --target age", "expected “repayment”"),
        ("audit in.csv --groups in.csv", "--protected"),
        ("apply in.csv in.csv --output out.csv", "not a fairviz model"),
        ("benchmark everything", "expected stacking"),
    ],
)
def test_bad_input_exits_2_with_the_cause(line, cause):
    assert cause in run(line, status=2).stderr
    assert not list_runs()


@pytest.mark.plumbing
def test_ctrl_c_leaves_no_output(tmp_path, monkeypatch):
    line = f"{QUICK} --set epochs=100000 --output out.csv --model m".split()
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    with subprocess.Popen(
        [sys.executable, "-m", "fairviz", *line], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            wait_until(lambda: any(each.history()["epochs"] for each in list_runs()))
            assert list_runs()[0].state.status == "running"
            process.send_signal(signal.SIGINT)
            _, said = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in said
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "home"}
    assert list_runs()[0].state.status == "interrupted"
