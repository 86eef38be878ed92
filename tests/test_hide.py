"""`fairviz.hide`, and the one release and verdict behind it."""

import datetime
import re
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression

import fairviz
from benchmarks import known_clues
from fairviz.censors.repair.repairer import Repairer
from fairviz.data.builtin.loans import make_loans
from tests.outsider import outside_leak

LOANS = make_loans(1500).assign(customer=lambda table: "C" + table.index.astype(str))
OPTIONS = {"target": "repayment", "favourable": "repaid", "keep": "customer", "key": "secret"}


@pytest.fixture(scope="module")
def result():
    return fairviz.hide(LOANS.set_axis(LOANS.index * 3), "sex", threshold=0.7, **OPTIONS)


def test_the_table_comes_back_with_its_index_and_types_and_truly_meets_the_limit(result):
    before = LOANS.drop(columns=["sex", "repayment"])
    assert (result.verdict, result.audit.threshold) == ("met", 0.7)
    assert result.data.index.equals(LOANS.index * 3)
    assert result.data.dtypes.equals(before.dtypes[result.data.columns])
    assert list(result.data["customer"]) == list(LOANS["customer"])
    assert outside_leak(result.data, LOANS["sex"]) < 0.7 < 0.78 < outside_leak(before, LOANS["sex"])


def test_every_looser_limit_is_met_with_no_more_change(result):
    table = result.trade_off()
    is_met = (table["verdict"] == "met").to_numpy()
    assert not is_met[0] and is_met[-1] and (np.diff(is_met.astype(int)) >= 0).all()
    repaired = table[is_met & (table["method"] == "Table repair")]
    assert repaired["cells_kept"].is_monotonic_increasing
    assert repaired["cells_kept"].nunique() > 10
    assert {"leakage", "task_accuracy", "impact_ratio"} <= set(table)

    strictest = table["threshold"][is_met.argmax()]
    assert f"this run meets is {strictest * 100:.4g}." in result.at(0.5).summary()
    pd.testing.assert_frame_equal(
        result.at(1.0).data, LOANS[list(result.at(1.0).data)].set_axis(result.data.index)
    )


def test_the_same_rows_get_the_same_answer_from_the_result_and_its_model(result, tmp_path):
    rows = LOANS.set_axis(result.data.index).drop(columns=["sex", "repayment"])
    pd.testing.assert_frame_equal(result.apply(rows), result.data)
    result.save(tmp_path / "model")
    model = fairviz.load(tmp_path / "model")
    pd.testing.assert_frame_equal(model.transform(rows, key="secret"), result.data)
    result.write(tmp_path / "out.csv")
    assert list(pd.read_csv(tmp_path / "out.csv")["income"]) == list(result.data["income"])
    result.report(tmp_path / "report.html")
    assert "The limit of 70 in 100 is met" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("clue", "column"),
    [
        (known_clues.round_amounts, "salary"),
        (known_clues.weekends, "visit"),
        (known_clues.postcodes, "area"),
        (known_clues.broken_products, "pay"),
        (known_clues.separators, "loan"),
    ],
)
def test_a_clue_is_removed_and_the_other_columns_stay(clue, column, home):
    rng = np.random.default_rng(0)
    is_male = rng.random(1000) < 0.5
    table = pd.DataFrame({"age": rng.integers(18, 70, 1000)} | clue(is_male, rng))
    hidden = fairviz.hide(table.assign(male=is_male), "male", threshold=0.72, key="k")
    assert hidden.verdict == "met"
    assert outside_leak(hidden.data, is_male) < 0.72 < 0.9 < outside_leak(table, is_male)
    others = list(table.columns.drop(column))
    pd.testing.assert_frame_equal(hidden.data[others], table[others])
    assert not home.exists()


def test_a_kept_column_and_the_order_of_the_rows_count():
    table = LOANS[["sex", "age", "occupation"]].head(600)
    with pytest.warns(fairviz.ThresholdWarning, match="occupation"):
        assert fairviz.hide(table, "sex", keep="occupation").verdict == "not met"
    in_order = table[["sex", "age"]].sort_values("sex", ignore_index=True)
    with pytest.raises(fairviz.InputError, match=r"order of the rows gives sex away.*shuffle=True"):
        fairviz.hide(in_order, "sex", threshold=0.7)
    with pytest.warns(fairviz.ThresholdWarning, match="the order of the rows"):
        assert fairviz.hide(in_order, "sex", threshold=0.7, shuffle=False).verdict == "not met"
    shuffled = fairviz.hide(in_order, "sex", threshold=0.7, shuffle=True)
    assert shuffled.verdict == "met"
    assert sorted(shuffled.data["age"]) == sorted(in_order["age"])
    assert not shuffled.data["age"].equals(in_order["age"])


@pytest.mark.plumbing
def test_the_users_own_model_gives_the_cost():
    table = LOANS[["sex", "credit score", "region", "repayment"]].head(600)
    ours, theirs = (
        fairviz.hide(table, "sex", target="repayment", threshold=0.7, task_model=model).trade_off()
        for model in (None, DummyClassifier())
    )
    assert set(theirs["task_auc"]) == {0.5}
    assert ours["task_auc"].min() > 0.7


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"protected": "Gender"}, "no column “Gender”"),
        ({"threshold": 60}, "from 0.5"),
        ({"target": "repayment", "favourable": "yes"}, "expected .*“repaid”"),
        ({"target": "repayment", "task_model": LinearRegression()}, "must be a classifier"),
        ({"keep": ["sex"]}, "is protected"),
        ({"frame": LOANS.to_numpy()}, "expected a data frame"),
    ],
)
def test_bad_input_names_the_cause(arguments, cause):
    with pytest.raises(fairviz.InputError, match=cause):
        fairviz.hide(**{"frame": LOANS, "protected": "sex"} | arguments)


def test_dropping_is_judged_on_all_rows_with_bounds_for_every_set_of_columns():
    rng = np.random.default_rng(0)
    is_male, (risk, noise) = rng.random(1600) < 0.5, rng.normal(size=(2, 1600))
    table = pd.DataFrame({"male": is_male, "height": noise + 3 * is_male, "debt": risk})
    hidden = fairviz.hide(table.round(2), "male", method="drop-proxies", key="k")
    assert (hidden.verdict, hidden.dropped, hidden.audit.rows) == ("met", ["height"], 1600)
    assert hidden.audit.upper > replace(hidden.audit, column_sets=1).upper


def test_a_table_is_not_gutted_for_a_met_but_the_user_hears_what_that_would_cost(monkeypatch):
    monkeypatch.setattr(Repairer, "repair_tokens", half_hearted(Repairer.repair_tokens))
    rng = np.random.default_rng(0)
    is_male, noise = rng.random(1200) < 0.5, rng.normal(size=(5, 1200))
    table = pd.DataFrame(noise[:3].T + is_male[:, None], columns=list("abc")).round(1)
    table = table.assign(luck=noise[3].round(1), male=is_male, good=table["a"] + noise[4] > 0.5)
    with pytest.warns(fairviz.ThresholdWarning, match="Dropping 3 of the 4 columns"):
        kept = fairviz.hide(table, "male", target="good", threshold=0.62, key="k")
    assert (kept.threshold, list(kept.data)) == (0.62, ["a", "b", "c", "luck"])
    assert kept.verdict != "met"
    assert "would meet the limit" in kept.summary()
    assert "method='drop-proxies'" in kept.summary()
    limit = re.search(r"strictest limit that this run meets is ([\d.]+\d)", kept.summary())[1]
    looser = kept.at(float(limit) / 100)
    assert (looser.verdict, looser.dropped) == ("met", [])

    asked = fairviz.hide(table, "male", target="good", threshold=0.62, method="drop-proxies")
    assert (asked.verdict, list(asked.data)) == ("met", ["luck"])


def half_hearted(repair_tokens):
    """Leaves every other row as it was."""

    def repair(self, tokens, *arguments):
        repaired, levels = repair_tokens(self, tokens, *arguments)
        repaired[::2] = tokens[::2]
        return repaired, levels

    return repair


def test_every_row_is_scored_and_counted(result):
    assert result.audit.rows == len(LOANS)
    assert all(sum(each.rows) == len(LOANS) for each in result.audit.contests)
    counts = {each.name: each.rows for each in result._choice.policy.after.groups}
    assert counts == LOANS["sex"].value_counts().to_dict()
    assert result.at(1.0).audit.leakage == result._choice.before.audit.leakage


@pytest.mark.plumbing
def test_a_changed_cell_has_the_type_of_its_neighbours():
    rng = np.random.default_rng(0)
    is_male = rng.random(600) < 0.5
    pay, days = rng.normal(3000 + 900 * is_male, 400), rng.integers(200, size=600) + 200 * is_male
    table = pd.DataFrame({"male": is_male, "pay": [Decimal(f"{each:.2f}") for each in pay]})
    table["hired"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")).date
    table["units"] = pd.Series((rng.poisson(20 + 10 * is_male)).tolist(), dtype=object)
    released = fairviz.hide(table, "male", threshold=0.7, key="k").data
    for name, kind in (("pay", Decimal), ("hired", datetime.date), ("units", int)):
        assert (released[name] != table[name]).any()
        assert set(map(type, released[name])) == {kind}
    assert {each.as_tuple().exponent for each in released["pay"]} == {-2}


def test_a_result_that_loses_the_outcome_names_a_limit_that_keeps_it():
    rng = np.random.default_rng(0)
    is_male, noise = rng.random(800) < 0.5, rng.normal(size=(2, 800))
    table = pd.DataFrame({"male": is_male, "height": noise[0] + 3 * is_male, "luck": noise[1]})
    table["picked"] = table["height"] > 1.5
    strict = fairviz.hide(table.round(2), "male", target="picked", threshold=0.65, key="k")
    limit = re.search(r"A limit of ([\d.]+) is met and keeps it", strict.summary())[1]
    looser = strict.at(float(limit) / 100)
    assert looser.verdict == "met"
    assert "outcome is lost" not in looser.summary()
