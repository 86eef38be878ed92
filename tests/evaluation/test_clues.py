"""The attacker that reads cells as a person would."""

import numpy as np
import pandas as pd
import pytest

import fairviz
from benchmarks import known_clues
from fairviz.data.formulas import find_formulas
from fairviz.evaluation.attackers.panel import LOOKUP, READER, TREES
from fairviz.evaluation.audit import attack
from fairviz.evaluation.reading import read
from fairviz.groups import Groups

N = 900


def audited(table, groups, panel=(READER, LOOKUP)):
    return attack(read(table), Groups.of(groups), len(table), 0, panel)


def plant(clue, is_marked):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"age": rng.integers(18, 70, N)} | clue(is_marked, rng))


@pytest.mark.parametrize(
    ("clue", "words"),
    [
        (known_clues.round_amounts, "salary ends in 00"),
        (known_clues.prices, "price ends in 99"),
        (known_clues.national_ids, "of reference"),
        (known_clues.weekends, "visit is"),
        (known_clues.evenings, "call"),
        (known_clues.stays, "start"),
        (known_clues.postcodes, "the exact value of area"),
        (known_clues.broken_products, "pay = rate × hours"),
        (known_clues.broken_sums, "total = base + bonus"),
        (known_clues.separators, "loan"),
        (known_clues.date_formats, "joined"),
    ],
)
def test_each_kind_of_clue_is_found_and_named_and_only_where_it_tells(clue, words):
    is_marked, others = np.random.default_rng(1).random((2, N)) < 0.5
    table = plant(clue, is_marked)
    report = audited(table, is_marked)
    assert report.leakage > 0.95
    assert words in report.clue
    idle = audited(table, others, (TREES, READER, LOOKUP))
    assert idle.leakage < 0.56
    assert idle.clue is None


def test_a_clue_to_one_of_four_groups_is_found_in_a_frame_of_any_types():
    groups = np.random.default_rng(1).choice(list("abcd"), N)
    table = plant(known_clues.round_amounts, groups == "c").astype({"age": "Int64"})
    table["joined"] = pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + pd.to_timedelta(
        table["age"], "D"
    )
    table[3] = pd.Categorical(np.resize(["x", "y", None], N))
    report = fairviz.audit(table, groups, threshold=0.7)
    assert (report.verdict, "c" in report.best.groups) == ("not met", True)
    assert "Its best clue is “salary is a multiple of 100”" in report.summary()


def test_formulas_are_found_to_the_columns_rounding_and_none_by_chance():
    rng = np.random.default_rng(0)
    a, b, c, weight = rng.lognormal([[9], [7], [5], [4]], 0.3, (4, N)).round(2)
    height, grades = rng.normal(1.7, 0.1, N).round(2), rng.integers(1, 6, (N, 4))
    made = [(a + b + c).round(2), (100 * b / a).round(1), np.floor(weight / height**2)]
    names = ["a", "b", "c", "weight", "height", "total", "share", "bmi", *"wxyz"]
    found = find_formulas(np.c_[a, b, c, weight, height, np.array(made).T, grades])
    assert {frozenset(names[n] for n in each.columns) for each in found} == {
        frozenset(each)
        for each in (["a", "b", "c", "total"], ["a", "b", "share"], ["weight", "height", "bmi"])
    }
    assert {"share = 100 × b ÷ a", "bmi = weight ÷ height²"} <= {f.text(names) for f in found}


def test_rare_labels_that_lean_are_allowed_for_though_the_rows_cannot_teach_which_way():
    rng = np.random.default_rng(0)
    is_marked = rng.random(2000) < 0.5
    table = pd.DataFrame(known_clues.postcodes(is_marked, rng))
    panel = (TREES, READER, LOOKUP)
    leaning = audited(table, is_marked == (rng.random(2000) < 0.63), panel)
    assert leaning.upper < 0.61 < 0.63 < leaning.lowest_met < 0.7
    assert audited(table, rng.random(2000) < 0.5, panel).lowest_met < 0.6
