"""Checking decisions that were already made."""

import json

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_ratio

import fairviz
from tests.cli import steps
from tests.cli.steps import run
from tests.samples import admissions

CHECK = "decisions in.csv --protected sex --decision admitted --favourable yes"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    admissions().to_csv("in.csv", index=False)
    return admissions()


def test_an_impact_ratio_of_068_is_not_met_and_audit_points_to_it(table, tmp_path):
    found = json.loads(run(f"{CHECK} --min-ratio 0.8 --json --report r.html", status=3).stdout)
    expected = demographic_parity_ratio(
        table["able"], table["admitted"] == "yes", sensitive_features=table["sex"]
    )
    assert found["impact_ratio"] == pytest.approx(expected) == pytest.approx(0.16 / 0.236)
    assert found["lower"] < expected < found["upper"] < 0.8
    assert found["verdict"] == "not met"
    assert [(g["name"], g["rows"], g["rate"]) for g in found["groups"]] == [
        ("female", 3000, 0.16),
        ("male", 3000, 0.236),
    ]
    assert "16.0%" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "is met" in run(f"{CHECK} --min-ratio 0.5").stdout

    table[["sex", "admitted"]].to_csv("in.csv", index=False)
    assert "fairviz decisions" in run("audit in.csv --protected sex").output


def test_scores_intersections_and_errors():
    line = "decisions in.csv --protected sex --protected region --score score --rate 0.25"
    found = json.loads(run(f"{line} --target able --json").stdout)
    joint = found["groups"][:4]
    assert sum(g["rate"] * g["rows"] for g in joint) == pytest.approx(1500)
    assert list(found["attributes"])[1:] == ["sex", "region"]
    assert found["impact_ratio"] <= found["attributes"]["sex"]["impact_ratio"]
    assert len(found["error_gaps"]) == 2


def test_the_interval_covers_the_true_ratio():
    rng, groups = np.random.default_rng(0), np.repeat(list("abc"), 150)
    chances = pd.Series(groups).map({"a": 0.3, "b": 0.24, "c": 0.3})
    audits = [fairviz.audit_decisions(rng.random(450) < chances, groups) for _ in range(150)]
    assert np.mean([each.lower <= 0.8 <= each.upper for each in audits]) >= 0.94
    assert np.mean([each.lower for each in audits]) > 0.3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (CHECK.replace("yes", "granted"), "granted"),
        (CHECK.removesuffix(" --favourable yes"), "Give either"),
        (f"{CHECK} --report in.csv", "overwrite"),
    ],
)
def test_bad_input_exits_2_with_the_cause(line, cause):
    assert cause in run(line, status=2).stderr


def test_refusals_small_groups_and_unknown_groups_in_a_file(tmp_path):
    rows = [("f", "+")] * 150 + [("f", "-")] * 350 + [("m", "+")] * 300 + [("m", "-")] * 200
    rows += [("x", "-")] * 3 + [("", "+")] * 7
    pd.DataFrame(rows, columns=["sex", "admitted"]).to_csv("in.csv", index=False)
    line = f"{CHECK.replace('yes', '+')} --min-ratio 0.8"
    printed = run(f"{line} --report r.html", status=3).stdout
    for text in (printed, (tmp_path / "r.html").read_text(encoding="utf-8")):
        assert "an impact ratio of 0.50" in text
        assert "Counted as yes: “+” (457). Counted as no: “-” (553)." in text
        assert "leave out 7 row(s)" in text
        assert "left out: too few" in text
    assert json.loads(run(f"{line} --min-share 0 --json", status=3).stdout)["impact_ratio"] == 0


def test_a_report_with_no_pair_to_compare(tmp_path):
    rows = [("m", "yes"), ("m", "")] * 100 + [("x", "yes")]
    pd.DataFrame(rows, columns=["sex", "admitted"]).to_csv("in.csv", index=False)
    run(f"{CHECK} --min-ratio 0.8 --report r.html", status=3)
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "no impact ratio" in report
    assert "100.0%" not in report.partition("Every group")[2]


def test_a_column_like_a_probability_gets_a_question():
    rows = [("20%", 5)] * 54 + [("20%", 3)] * 46 + [("80%", 5)] * 36 + [("80%", 3)] * 64
    pd.DataFrame(rows, columns=["p", "score"]).to_csv("in.csv", index=False)
    line = "decisions in.csv --score score --above-median --json"
    assert "--probability" in run(f"{line} --protected p", status=2).stderr
    found = json.loads(run(f"{line} --probability p --report r.html").stdout)
    assert found["range"] == pytest.approx([0.5, 0.396 / 0.504])
    found = json.loads(run(f"{line} --protected p --cut p=0.5").stdout)
    assert found["impact_ratio"] == pytest.approx(36 / 54)


def test_the_command_merges_several_sets_and_takes_a_low_score_as_good(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"race": list("aabbccdd") * 50})
    table.assign(risk=table.index + 1000 * table["race"].isin(["c", "d"])).to_csv("in.csv")
    line = "decisions in.csv --protected race --score risk --above-median --low-is-good --json"
    found = json.loads(steps.run(f"{line} --merge race=a,b --merge race=c,d").stdout)
    assert {each["name"]: each["rate"] for each in found["groups"]} == {"a or b": 1, "c or d": 0}
    assert "into two" in steps.run(f"{line} --merge race=a,b --merge race=b,c", status=2).stderr
