"""One audit for every strength."""

from dataclasses import replace

import numpy as np
import pytest
from fairviz.evaluation.curve_audit import BothVersions, attack_strengths

from fairviz.evaluation.attackers.panel import Adversary
from fairviz.evaluation.curve import STRENGTHS, LeakCurve, Versions
from fairviz.groups import Groups

SCORED, KNOWN = 2000, 2000


def slow_learner(examples, seed):
    """Trusts a first column that is not 0. Finds the second only in all the changed rows."""
    has_learned = (np.abs(examples.rows[:, 0]) < 0.5).sum() > 0.6 * KNOWN

    def predict(rows):
        hunch = rows[:, 1] if has_learned else rows[:, 2]
        is_second = np.where(np.abs(rows[:, 0]) > 0.5, rows[:, 0], hunch) > 0
        return np.c_[~is_second, is_second].astype(float)

    return predict


def curve_with(residue):
    rng = np.random.default_rng(0)
    side = np.resize([-1.0, 1.0], SCORED + KNOWN)
    rest = np.c_[rng.normal(residue * side), rng.normal(size=len(side))]
    versions = Versions(np.c_[side, rest], np.c_[0 * side, rest], rng.random(len(side)))
    adversaries = [Adversary("Slow", slow_learner, cost=1)]
    both, groups = BothVersions.of(versions), Groups.of(side)
    reports = attack_strengths(both, groups, SCORED, 0, adversaries, is_sampled=False).reports
    return LeakCurve.of(reports).in_fixed_order()


def test_attackers_are_credited_with_a_gain_only_at_the_strengths_where_they_made_it():
    curve = curve_with(residue=0.25)
    assert curve.report(1).gain == pytest.approx(0.1, abs=0.03)
    assert curve.report(1).at(0.7).verdict == "inconclusive"
    assert not curve.report(0).is_improving
    assert not curve.report(0.05).is_improving


def test_no_strength_meets_a_limit_that_a_greater_one_misses_by_its_gain():
    curve = replace(curve_with(residue=0), gains=np.r_[np.zeros(100), 0.05])
    assert curve.report(0.9).lowest_met < curve.report(1).lowest_met
    ordered = curve.in_fixed_order()
    assert min(ordered.report(each).lowest_met for each in STRENGTHS) == curve.report(1).lowest_met
    assert not ordered.report(0.5).is_improving
