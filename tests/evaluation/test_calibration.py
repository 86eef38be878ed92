"""A small, seeded version of `benchmarks.verdicts`."""

import numpy as np
import pytest

from benchmarks import verdicts
from benchmarks.known_leaks import FAMILIES, interaction, linear, variance


@pytest.mark.parametrize("family", FAMILIES)
def test_a_leak_just_above_the_threshold_is_not_met(family):
    assert not any(verdicts.leaky_case(family, 300, number, 1)["met"] for number in (1, 3))


def test_clean_data_is_met():
    assert all(verdicts.clean_case("linear", 1000, number, 1)["met at 0.6"] for number in range(2))


def test_the_sliders_audit_meets_clean_data_and_no_leak_just_above_the_threshold():
    audit = verdicts.slider_audit_of
    assert not any(verdicts.leaky_case("interaction", 600, n, 1, audit)["met"] for n in (3, 4))
    assert verdicts.clean_case("linear", 600, 0, 1, audit)["met at 0.7"]


@pytest.mark.parametrize("plant", [linear, variance, interaction])
def test_the_planted_leak_is_the_stated_one(plant):
    rng = np.random.default_rng(0)
    side = rng.random(200_000) < 0.5
    codes = plant(rng.normal(size=(len(side), 2)), side, 0.7, rng)
    bins = [np.r_[-99, np.linspace(-5, 5, 41), 99]] * 2
    shares = [np.histogram2d(*codes[rows].T, bins)[0] / rows.sum() for rows in (side, ~side)]
    assert 0.5 + np.abs(shares[0] - shares[1]).sum() / 4 == pytest.approx(0.7, abs=0.01)
