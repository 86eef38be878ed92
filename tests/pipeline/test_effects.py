"""What a repair does to an analysis, and the rules that it keeps."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, RidgeClassifier

import fairviz
from fairviz.evaluation.regression import Term, regress
from fairviz.pipeline.effects import mark_changes
from tests.cli.steps import run


def students(n_rows=2000):
    """Two grades that go together. The groups differ in both, and most in the second."""
    rng = np.random.default_rng(0)
    is_few = rng.random(n_rows) < 0.35
    ability = rng.normal(size=n_rows)
    first = ability + 0.4 * rng.normal(size=n_rows) - 0.9 * is_few
    final = ability + 0.4 * rng.normal(size=n_rows) - 1.3 * is_few
    hours = rng.normal(size=n_rows)
    merit = 0.5 * first + final + 0.2 * hours + 0.8 * rng.normal(size=n_rows) + 1.5
    return pd.DataFrame(
        {
            "group": np.where(is_few, "few", "many"),
            "first": first.round(2),
            "final": final.round(2),
            "hours": (20 + 4 * hours).round(),
            "passed": np.where(merit > 0, "yes", "no"),
        }
    )


STUDENTS = students()


@pytest.fixture(scope="module")
def result():
    """The repair, even where dropping columns would be picked."""
    hidden = fairviz.hide(STUDENTS, "group", target="passed", threshold=0.62, key="k")
    return replace(hidden, _choice=hidden._choice.among("table-repair"))


def regressed(before, after, target, people=None):
    people = np.arange(len(before)) if people is None else people
    return regress([before, before, after], target[:, None], np.zeros(len(before)), 1, people)


def test_a_planted_flip_is_marked_and_an_untouched_column_is_not():
    rng = np.random.default_rng(0)
    before = pd.DataFrame(rng.normal(size=(600, 5)), columns=list("abcde"))
    target = (before @ [1, 1, 1, 0, 1] + rng.normal(size=600)).to_numpy()
    after = before.assign(a=-before["a"], b=rng.normal(size=600)).drop(columns="e")
    found = regressed(before, after, target)
    marks = mark_changes(found.before[:, 0], found.after[0, :, 0], found.errors[:, 0])
    assert list(marks) == ["flips", "moves", "", "", "gone"]


def test_a_coefficient_within_its_noise_has_no_sign_to_flip():
    before, after = np.full(2, 0.04), np.full(2, -0.04)
    assert list(mark_changes(before, after, errors=np.array([0.01, 0.04]))) == ["flips", ""]


def test_only_labels_that_many_people_have_are_named():
    jobs = ["clerk"] * 200 + ["nurse"] * 100 + ["mayor"] * 40 + ["judge"] * 4 + [None] * 20
    table, people = pd.DataFrame({"job": jobs}), np.arange(len(jobs))
    target = np.random.default_rng(0).normal(size=len(jobs))
    nurse, mayor = (Term("job", label, "clerk") for label in ("nurse", "mayor"))
    assert regressed(table, table, target).terms == [nurse, mayor]
    one_mayor = np.where(table["job"] == "mayor", -1, people)
    assert regressed(table, table, target, one_mayor).terms == [nurse]


def test_columns_that_follow_from_each_other_or_say_nothing_do_no_harm():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 300))
    table = pd.DataFrame({"a": a, "b": b, "sum": a + b, "same": 0.1, "blank": np.nan})
    found = regressed(table, table, a + b)
    assert [term.column for term in found.terms] == ["a", "b", "sum"]
    assert (found.before > 0).all() and np.allclose(found.before, found.after[0])
    assert regressed(table[["same"]], table[["same"]], a).terms == []


@pytest.mark.parametrize("limit", [0.62, 0.75, 1.0])
def test_the_coefficients_are_those_of_the_table_that_is_handed_over(result, limit):
    moved, passed = result.at(limit), STUDENTS["passed"] == "yes"
    relations, names = moved.relations().set_index("column"), ["first", "final", "hours"]
    for side, table in (("before", STUDENTS), ("after", moved.data)):
        slopes = LinearRegression().fit(table[names], passed).coef_
        expected = slopes * STUDENTS[names].std() / passed.std()
        np.testing.assert_allclose(relations.loc[names, side], expected, atol=0.01)


def test_a_flip_is_said_wherever_the_verdict_is(result, tmp_path):
    changes = result.relations().set_index("column")["change"]
    assert (changes["final"], changes["hours"]) == ("flips", "")
    result.report(tmp_path / "report.html")
    in_detail = (tmp_path / "report.html").read_text("utf-8").rpartition("</script>")[2]
    for text in (result.summary(), in_detail):
        assert text.count("“passed = yes” on this table gets a sign wrong: “final” goes") == 1
        assert text.count("Do not use it to find what affects an outcome") == 1
    assert "sign wrong" not in result.at(1.0).summary()


def test_the_predicted_rates_leave_the_true_ones(result):
    groups = result.by_group().set_index("group")
    true = (STUDENTS["passed"] == "yes").groupby(STUDENTS["group"]).mean()
    np.testing.assert_allclose(groups["true"], true[groups.index], atol=0.08)
    np.testing.assert_allclose(groups["predicted_before"], groups["true"], atol=0.1)
    assert groups.loc["few", "predicted_after"] > groups.loc["few", "true"] + 0.15
    assert groups.loc["few", "cells_changed"] > groups.loc["many", "cells_changed"] > 0


@pytest.mark.plumbing
@pytest.mark.parametrize(
    ("target", "task_model", "outcomes"),
    [
        (lambda table: 100 + 10 * table["hours"] + table["first"], None, ["y"]),
        (
            lambda table: pd.qcut(table["hours"], 3, labels=list("abc")).astype(str),
            RidgeClassifier(),
            ["y = a", "y = b", "y = c"],
        ),
    ],
)
def test_amounts_and_many_classes(target, task_model, outcomes):
    table = STUDENTS.head(400)[["group", "first", "hours"]].assign(y=target)
    hidden = fairviz.hide(table, "group", target="y", threshold=0.9, task_model=task_model)
    relations, groups = hidden.relations(), hidden.by_group()
    assert sorted(set(relations["outcome"])) == list(groups["outcome"].unique()) == outcomes
    assert relations.loc[0, "column"] == "hours" and abs(relations.loc[0, "before"]) > 0.7
    totals = groups.groupby("group")[["true", "predicted_before"]].sum()  # of classes, 1
    np.testing.assert_allclose(totals["predicted_before"], totals["true"], rtol=0.02)


@pytest.mark.plumbing
def test_rules_and_each_groups_changes_are_given_without_a_target(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = STUDENTS.head(600).drop(columns="passed")
    table.assign(total=(table["first"] + table["final"]).round(2)).to_csv("in.csv", index=False)
    line = "censor in.csv --protected group --threshold 0.75 --method table-repair"
    found = json.loads(run(f"{line} --json --report report.html").stdout)
    (rule,) = found["rules"]
    assert set(rule.split()) >= {"total", "first", "final", "="}
    assert rule in (tmp_path / "report.html").read_text("utf-8")
    assert found["relations"] == []
    assert [each["group"] for each in found["by_group"] if each["cells_changed"]] == ["few", "many"]


@pytest.mark.plumbing
def test_a_result_names_the_columns_that_were_coarsened_or_dropped():
    table = STUDENTS.head(600)[["group", "hours"]]
    fees = np.random.default_rng(0).integers(1000, 9000, 600)
    table = table.assign(fee=np.where(table["group"] == "few", fees.round(-2), fees))
    hidden = fairviz.hide(table, "group", threshold=0.75, key="k")
    repaired = replace(hidden, _choice=hidden._choice.among("table-repair"))
    assert repaired.coarsened == {"fee": "rounded to the nearest 100"}
    assert hidden.dropped == list(table.columns.drop(["group", *hidden.data]))
    assert not hidden.at(1.0).coarsened
    with pytest.raises(fairviz.InputError, match="need a target"):
        hidden.relations()
