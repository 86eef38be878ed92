"""Which relations between columns become rules, and that keeping them empties no cell."""

import numpy as np
import pandas as pd
import pytest

from fairviz.censors.repair.rules import Rules
from fairviz.data.columnwise import columns_of, table_of

N = 600
RNG = np.random.default_rng(0)


def found(table, tells=False):
    return Rules.find(table, [], [], lambda column, rest: tells)


def with_rests_swapped(rules, table):
    """The worst that a repair can do: give every row another's rest."""
    basis = rules.basis(columns_of(table))
    for each in rules.derived:
        basis[each.result] = basis[each.result][::-1]
    return table_of(rules.restore(columns_of(table), basis), table)


@pytest.mark.parametrize("with_no_hours", [0.0, np.nan])
def test_a_divisor_of_zero_empties_no_other_cell(with_no_hours):
    hours, pay = RNG.integers(10, 50, N) * (RNG.random(N) > 0.2), RNG.lognormal(6, 0.4, N).round(2)
    rate = np.where(hours > 0, pay / hours.clip(1), with_no_hours).round(2)
    table = pd.DataFrame({"hours": hours, "pay": pay, "rate": rate})
    rules = found(table)
    assert rules.texts == ["rate = pay ÷ hours"]
    assert with_rests_swapped(rules, table).isna().equals(table.isna())


def test_a_formula_of_few_rows_is_used_and_listed_only_if_its_rest_tells():
    salary = RNG.integers(200, 900, N) * 100.0
    bonus = np.where(np.arange(N) % 10 < 3, salary / 10, RNG.integers(0, 9000, N))
    table = pd.DataFrame({"salary": salary, "bonus": bonus})
    assert (found(table).derived, found(table).texts) == ([], [])
    assert found(table, tells=True).texts == ["bonus = 0.1 × salary in 30% of the rows"]


def test_an_order_is_a_rule_only_where_it_binds_and_nothing_else_keeps_it():
    price = RNG.lognormal(4, 1.2, N).round(2)
    table = pd.DataFrame({"price": price, "tax": (price * RNG.uniform(0.05, 0.2, N)).round(2)})
    assert found(table).texts == []
    low, middle, high = np.sort(RNG.normal(100, 20, (3, N)), axis=0)
    rules = found(pd.DataFrame({"low": low, "middle": middle, "high": high}))
    assert rules.texts == ["low < middle", "middle < high"]
    assert len(rules.orders) == 2


def test_a_code_takes_no_part_in_a_chance_formula_or_an_order():
    bill, status = RNG.lognormal(8, 1, N).round() * (RNG.random(N) < 0.8), RNG.integers(-2, 3, N)
    paid = np.where(status == -1, bill, RNG.lognormal(8, 1, N).round())
    table = pd.DataFrame({"bill": bill, "status": np.where(bill, status, -2), "paid": paid})
    assert not [text for text in found(table, tells=True).texts if "status" in text]


def test_a_total_stays_above_its_part_where_another_part_is_blank():
    income, bonus = RNG.lognormal(10, 0.4, N).round(), RNG.lognormal(7, 1, N).round()
    bonus[::20] = np.nan
    table = pd.DataFrame({"income": income, "bonus": bonus, "total": income + np.nan_to_num(bonus)})
    assert found(table).texts == ["total = income + bonus", "income ≤ total"]


def test_a_formula_that_follows_from_the_others_is_no_further_rule():
    loan = RNG.integers(20, 900, N) * 100.0
    rules = found(pd.DataFrame({"loan": loan, "fee": 0.015 * loan, "total": 1.015 * loan}).round(2))
    assert len(rules.texts) == len(rules.derived) == 2
