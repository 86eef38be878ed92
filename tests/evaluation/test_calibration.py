"""A small, seeded version of `benchmarks.verdicts`."""

import numpy as np
import pytest

from benchmarks import verdicts
from benchmarks.known_leaks import interaction, linear, variance


@pytest.mark.parametrize("family", verdicts.NAMES)
def test_a_leak_just_above_the_threshold_is_found_and_not_met(family):
    case = verdicts.measured(family, 1500, 0.82, [1], has_strengths=False)
    assert case.outcome(0.8) == (False, 0.82)
    assert case.evidence.figures.audit.leakage > 0.68
    assert case.outcome(0.99)[0]


def test_the_chosen_strength_truly_meets_the_limit_and_leaves_much_unchanged():
    case = verdicts.measured("interaction", 1500, 0.6, [1], has_strengths=True)
    assert not case.outcome(0.58)[0]
    for limit in (0.75, 0.85):
        is_met, true_leak = case.outcome(limit)
        assert is_met
        assert limit - 0.1 < true_leak <= limit


@pytest.mark.parametrize("plant", [linear, variance, interaction])
def test_the_planted_leak_is_the_stated_one(plant):
    rng = np.random.default_rng(0)
    side = rng.random(200_000) < 0.5
    codes = plant(rng.normal(size=(len(side), 2)), side, 0.7, rng)
    bins = [np.r_[-99, np.linspace(-5, 5, 41), 99]] * 2
    shares = [np.histogram2d(*codes[rows].T, bins)[0] / rows.sum() for rows in (side, ~side)]
    assert 0.5 + np.abs(shares[0] - shares[1]).sum() / 4 == pytest.approx(0.7, abs=0.01)
