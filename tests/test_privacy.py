"""A model file is sent on, so nothing in it may belong to fewer than five people."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open

import fairviz
from fairviz.censors.repair.tokens import NumberColumn
from fairviz.data.blending import blended, outer_bounds, shared_counts
from fairviz.groups import FEWEST_PEOPLE
from tests.cli.steps import run

pytestmark = [pytest.mark.filterwarnings("ignore::fairviz.ThresholdWarning"), pytest.mark.plumbing]


def payslips():
    """Each person has six, and so no row is alone with its salary or its job."""
    rng = np.random.default_rng(0)
    is_male = rng.random(300) < 0.5
    people = pd.DataFrame({"person": np.arange(300), "sex": np.where(is_male, "m", "f")})
    people["salary"] = np.exp(rng.normal(10.7, 0.3, 300) + 0.4 * is_male).round(2)
    people["job"] = np.where(rng.random(300) < 0.2 + 0.6 * is_male, "driver", "nurse")
    people.loc[:3, "job"], people.loc[4, "job"] = "harpist", "astronaut"
    return people.loc[people.index.repeat(6)].sample(frac=1, random_state=0)


def contents(path):
    """A model file's text, and every number in it."""
    with safe_open(path, "numpy") as file:
        text = json.dumps(json.loads(file.metadata()["fairviz"]), ensure_ascii=False)
        arrays = [file.get_tensor(name).ravel() for name in file.keys()]  # noqa: SIM118
    written = re.findall(r"\d+\.\d+", text)
    return text, np.concatenate([np.array(written, float), *arrays])


def held(values, numbers):
    return [value for value in set(values) if np.isclose(numbers, value, 0, 1e-4).any()]


@pytest.mark.parametrize("method", ["table-repair", "leace"])
def test_a_model_holds_no_ones_salary_and_no_rare_job(method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = payslips()
    table.to_csv("in.csv", index=False)
    line = "censor in.csv --protected sex --split-by person --threshold 0.99 --model m"
    run(f"{line} --method {method}")
    text, numbers = contents("m")
    assert "nurse" in text
    assert "harpist" not in text and "astronaut" not in text
    assert held(table["salary"], numbers) == []
    assert held(table["salary"], np.r_[numbers, table["salary"].max()]) != []


def test_a_saved_censor_holds_no_extreme_value(tmp_path):
    table = payslips().drop_duplicates()
    fairviz.save(
        fairviz.Leace().fit(table[["salary"]], sensitive_features=table["sex"]), tmp_path / "m"
    )
    assert held(table["salary"], contents(tmp_path / "m")[1]) == []


@given(st.lists(st.integers(0, 40), min_size=1, max_size=120), st.integers(1, 4))
def test_each_blended_value_stands_for_enough_people(values, rows_each):
    numbers = np.repeat(np.sqrt(values), rows_each)
    people = np.repeat(np.arange(len(values)), rows_each)
    steps, line = blended(numbers, people)
    assert len(steps) == len(line) == len(numbers)
    assert pd.Series(steps).value_counts().min() >= min(FEWEST_PEOPLE * rows_each, len(numbers)) - 3
    for value, count in shared_counts(pd.Series(numbers), people).items():
        assert count >= FEWEST_PEOPLE * rows_each
        assert (line == value).sum() >= count


def test_bounds_keep_the_ends_of_a_scale_and_enclose_other_numbers():
    rng = np.random.default_rng(0)
    rows = np.c_[rng.integers(1, 6, 500), rng.exponential(1000, 500), rng.normal(size=500)]
    low, high = outer_bounds(rows, None)
    assert (low[0], high[0]) == (1, 5)
    assert low[1] == 0
    assert ((rows < low) | (rows > high)).sum() <= 1
    assert not np.isin(high[1:], rows).any()


@given(st.lists(st.integers(0, 400), min_size=1, max_size=300), st.sampled_from([1, 7, 60]))
def test_blended_bins_are_in_order_and_a_shared_value_keeps_its_own(values, coarseness):
    cells = pd.Series(values).clip(30) // coarseness
    column = NumberColumn.fit(cells)
    assert (np.diff(column.quantiles.ravel()) >= -1e-9).all()
    tokens = column.tokens(cells)[0]
    moved = column.rewrite(cells, tokens, tokens[::-1], np.linspace(0, 1, len(cells)))
    assert len(cells) < FEWEST_PEOPLE or moved.between(cells.min(), cells.max()).all()
    for value in shared_counts(cells, None).index:
        low, high = column.quantiles[tokens[cells == value][0], [0, -1]]
        assert low - 1 <= value <= high + 1
