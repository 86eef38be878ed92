"""The attacker on the pages must not flatter a censor."""

import numpy as np
import pytest

from fairviz.evaluation.attackers.examples import Examples
from fairviz.jobs.image_probe import ImageAttacker


def codes(seed, leaks):
    """One row in five is of group 0, which shows only in the difference of two loud columns."""
    rng = np.random.default_rng(seed)
    groups = (np.arange(600) % 5 > 0).astype(int)
    rows = rng.normal(size=(600, 4))
    rows[:, 1] = rows[:, 0] + 0.001 * (rows[:, 1] + 5 * leaks * groups)
    return Examples(np.c_[rows, np.zeros(600)].astype(np.float32), groups)


@pytest.mark.parametrize(("leaks", "low", "high"), [(True, 0.93, 1), (False, 0.4, 0.6)])
def test_it_finds_a_faint_leak_and_invents_none(leaks, low, high):
    attacker = ImageAttacker.strongest(codes(0, leaks), codes(1, leaks))
    assert low <= attacker.score(codes(2, leaks)) <= high


def test_codes_that_are_all_alike_give_a_blind_guess():
    alike = Examples(np.ones((60, 2), np.float32), np.arange(60) % 2)
    assert ImageAttacker.strongest(alike, alike).score(alike) == 0.5
