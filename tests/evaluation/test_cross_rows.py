"""Clues that show only when rows or columns are compared, and what the censor does about them."""

import numpy as np
import pandas as pd
import pytest

import fairviz
from benchmarks import known_clues

N = 1000
PERSON = np.arange(N) // known_clues.ROWS_PER_PERSON


def planted(plant, is_marked):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"age": rng.integers(18, 70, N)} | plant(is_marked, rng))


def coin(seed=1):
    return np.random.default_rng(seed).random(N) < 0.5


@pytest.mark.parametrize(
    ("plant", "words"),
    [
        (known_clues.running_totals, "the step in so far"),
        (known_clues.balances, "the step in balance from the row before"),
        (known_clues.time_stamps, "the step in logged to the next row, sorted by logged"),
        (known_clues.hidden_rates, "cost ≈ 7.1"),
        (known_clues.hidden_fees, "bill ≈"),
        (known_clues.twins, "how many identical twins a row has"),
    ],
)
def test_the_audit_finds_and_names_it(plant, words):
    table = planted(plant, coin())
    report = fairviz.audit(table, coin(), threshold=0.7)
    assert report.verdict == "not met"
    assert report.leakage > 0.9
    assert words in report.clue
    assert fairviz.audit(table, coin(seed=2), threshold=0.7).verdict == "met"


def test_shuffling_does_not_hide_a_total_that_only_grows():
    table = planted(known_clues.running_totals, coin()).assign(sex=coin())
    table = table.sample(frac=1, random_state=0)
    assert fairviz.audit(table.drop(columns="sex"), table["sex"]).leakage > 0.9
    table.iloc[:120, 1] = np.nan
    assert fairviz.audit(table.drop(columns="sex"), table["sex"]).leakage > 0.8


@pytest.mark.parametrize("n_accounts", [10, 200])
def test_a_balance_runs_on_within_each_account(n_accounts):
    rng = np.random.default_rng(0)
    account, opening = rng.integers(n_accounts, size=N), rng.normal(0, 2000, n_accounts)
    entries = pd.Series(rng.uniform(1, 90, N) * np.where(coin(), 1, -1))
    balance = (opening[account] + entries.groupby(account).cumsum()).round(2)
    report = fairviz.audit(pd.DataFrame({"account": account, "balance": balance}), coin())
    assert report.leakage > 0.85
    assert report.clue == "the step in balance from the row before with the same account"


def test_twins_show_through_their_own_row_numbers_and_through_repeated_names():
    table = planted(known_clues.twins, coin()).assign(number=np.r_[np.nan, np.nan, 2:N])
    assert fairviz.audit(table.rename(columns={"a": "b"}), coin()).leakage > 0.9


@pytest.mark.parametrize("plant", [known_clues.personal_means, known_clues.personal_spreads])
def test_an_id_that_ties_rows_together_is_named_as_the_leak(plant):
    table = planted(plant, coin()[PERSON]).assign(patient=PERSON, sex=coin()[PERSON])
    table = table.sample(frac=1, random_state=0)
    tied, apart = (
        fairviz.audit(table.drop(columns=hidden), table["sex"], split_by=table["patient"])
        for hidden in (["sex"], ["sex", "patient"])
    )
    assert tied.leakage > 0.9 > apart.leakage + 0.1
    assert "Releasing “patient” is what leaks" in tied.summary()


def test_faint_evidence_in_many_columns_adds_up_over_a_persons_rows():
    rng, person = np.random.default_rng(0), np.arange(3000) // 15
    sex = (rng.random(200) < 0.5)[person]
    table = pd.DataFrame(rng.random((3000, 8)) < 0.45 + 0.1 * sex[:, None]).astype(str)
    options = {"split_by": person, "ordered": False}
    assert fairviz.audit(table, sex, **options).leakage < 0.65
    assert fairviz.audit(table.assign(person=person), sex, **options).leakage > 0.78


def test_a_table_that_is_sorted_by_group_is_not_met_until_it_is_shuffled():
    table, sex = pd.DataFrame({"score": np.random.default_rng(0).normal(size=N)}), np.sort(coin())
    report = fairviz.audit(table, sex, threshold=0.65)
    assert (report.verdict, report.remedy[:16]) == ("not met", "Shuffle the rows")
    assert fairviz.audit(table, sex, threshold=0.65, ordered=False).verdict == "met"


def test_a_running_total_is_made_too_coarse_to_give_its_steps_away():
    table = planted(known_clues.running_totals, coin()).assign(sex=coin())
    result = fairviz.hide(table, "sex", threshold=0.7, key="k")
    assert (result.verdict, list(result.coarsened)) == ("met", ["so far"])
    before, after = (rows["so far"].diff() > 52 for rows in (table, result.data))
    assert (before == coin()).mean() > 0.95 > 0.6 > (after == coin()).mean()
    assert result.data["so far"].corr(table["so far"]) > 0.9


def test_a_rate_that_no_column_holds_is_repaired():
    table = planted(known_clues.hidden_rates, coin()).assign(sex=coin())
    result = fairviz.hide(table, "sex", threshold=0.7, key="k")
    rates = result.data.eval("cost / length / width")
    assert (result.verdict, result.dropped) == ("met", [])
    assert ((rates > 7.125) == coin()).mean() < 0.7
    assert rates.between(6.95, 7.3).all()


def test_twins_cannot_be_repaired_so_the_user_is_told_what_to_do():
    table = planted(known_clues.twins, coin()).assign(sex=coin())
    with pytest.warns(fairviz.ThresholdWarning, match="Remove the repeated rows"):
        assert fairviz.hide(table, "sex", threshold=0.7, key="k").verdict == "not met"


def test_a_group_of_only_two_people_is_audited_and_never_met():
    person = np.arange(200) // 5
    table = pd.DataFrame({"pulse": np.random.default_rng(0).normal(size=200)})
    assert fairviz.audit(table, person < 2, split_by=person, threshold=0.6).verdict != "met"


@pytest.mark.parametrize("order", ["grade", "hired"])
def test_a_column_that_merely_follows_the_files_order_loses_no_more_than_in_any_order(order):
    rng, is_male = np.random.default_rng(0), coin()
    table = pd.DataFrame({"grade": rng.integers(8, size=N), "team": rng.poisson(1 + 2 * is_male)})
    table["pay"] = rng.normal(2000 + 900 * table["grade"] + 100 * is_male, 60).round(2)
    table["hired"] = pd.Timestamp("2010-01-01") + pd.to_timedelta(rng.integers(4000, size=N), "D")
    for rows in (table.sort_values(order, kind="stable"), table):
        repair = fairviz.TableRepair(0.7, epochs=1, random_state=0)
        repair.train(repair.read(rows, None, is_male[rows.index], None, None))
        assert (repair.coarsened_, repair.dropped_) == ({"pay": "rounded to the nearest 100"}, [])


def test_a_balance_of_each_customer_is_made_coarser_where_their_id_is_released():
    rng = np.random.default_rng(0)
    customer = rng.permutation(PERSON)
    is_male = coin()[customer]
    entries = pd.Series(rng.uniform(1, 40, N) + 40 * is_male)
    balance = rng.normal(0, 5000, N)[customer] + entries.groupby(customer).cumsum()
    table = pd.DataFrame({"customer": [f"C{n}" for n in customer], "balance": balance.round(2)})
    repair = fairviz.TableRepair(0.7, keep=["customer"], epochs=1, random_state=0)
    repair.train(repair.read(table, None, is_male, None, customer))
    assert list(repair.coarsened_) == ["balance"]
