"""One audit for every strength."""

from dataclasses import replace

import numpy as np
import pytest

from fairviz.evaluation.attackers.panel import LOGISTIC, Adversary
from fairviz.evaluation.audit import attack_snapshots
from fairviz.evaluation.curve import STRENGTHS
from fairviz.evaluation.folds import AuditRows
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.snapshots import Snapshots
from fairviz.groups import Groups
from fairviz.store.figures import LIMITS, FigureCurve, Slider

ROWS = 4000
SIDE = np.resize([-1.0, 1.0], ROWS)
EVERY_ROW = AuditRows(np.arange(ROWS), ROWS, is_sampled=False)


def slow_learner(examples, seed):
    """Trusts a first column that is not 0. Finds the second only in many changed rows."""
    has_learned = (np.abs(examples.rows[:, 0]) < 0.5).sum() > 0.5 * ROWS

    def predict(rows):
        hunch = rows[:, 1] if has_learned else rows[:, 2]
        is_second = np.where(np.abs(rows[:, 0]) > 0.5, rows[:, 0], hunch) > 0
        return np.c_[~is_second, is_second].astype(float)

    return predict


def curve_with(residue):
    rng = np.random.default_rng(0)
    rest = np.c_[rng.normal(residue * SIDE), rng.normal(size=ROWS)]
    reading = Reading(np.vstack([np.c_[SIDE, rest], np.c_[0 * SIDE, rest]]))
    snapshots = Snapshots.of(reading, Groups.of(SIDE), rng.random(ROWS))
    adversaries = [Adversary("Slow", slow_learner, cost=1)]
    return attack_snapshots(snapshots, EVERY_ROW, 0, adversaries).in_fixed_order()


def slider_of(curve):
    nothing = [None] * len(STRENGTHS)
    return Slider(FigureCurve(leaks=curve, kept=nothing, tasks=nothing, changes=nothing), True)


def test_attackers_are_credited_with_a_gain_only_towards_the_end_where_they_made_it():
    curve = curve_with(residue=0.25)
    assert curve.report(1).rows == ROWS
    assert curve.report(1).gain == pytest.approx(0.1, abs=0.03)
    assert curve.report(1).at(0.7).verdict == "inconclusive"
    assert not curve.report(0).is_improving
    assert not curve.report(0.05).is_improving


def test_no_strength_meets_a_limit_that_a_greater_one_misses_by_its_gain():
    curve = replace(curve_with(residue=0), gains=np.r_[np.zeros(100), 0.05])
    assert curve.report(0.95).lowest_met < 0.6 < curve.report(1).lowest_met
    slider = slider_of(curve)
    assert slider.figures(slider.step_for(0.6)).audit.at(0.6).verdict != "met"
    assert slider.figures(slider.step_for(0.65)).audit.at(0.65).verdict == "met"


def test_the_slider_has_no_cliff_and_stays_within_its_margin_of_the_limit():
    slider = slider_of(curve_with(residue=0))
    limits = [limit for limit in LIMITS if 0.56 <= limit < 1]
    steps = np.array([slider.step_for(limit) for limit in [*limits, 1.0]])
    assert steps[0] > 90 and steps[-1] == 0
    assert np.abs(np.diff(steps)).max() <= 5
    for limit, step in zip(limits, steps, strict=False):
        assert limit - 0.04 < slider.figures(step).audit.leakage < limit


@pytest.mark.parametrize("leaking", [True, False])
def test_either_kind_of_row_decides_where_it_is_clearly_worse(leaking):
    rng = np.random.default_rng(0)
    is_trained = np.arange(ROWS) >= ROWS // 4
    codes = rng.normal(SIDE * (is_trained == leaking))[:, None]
    snapshots = Snapshots.of(Reading(codes), Groups.of(SIDE))
    pooled, guarded = (
        attack_snapshots(snapshots, EVERY_ROW, 0, [LOGISTIC], each).start
        for each in (None, is_trained)
    )
    assert pooled.leakage < 0.78 < 0.81 < guarded.leakage
    assert guarded.best.on_training_rows == leaking

    alike = Snapshots.of(Reading(rng.normal(SIDE)[:, None]), Groups.of(SIDE))
    report = attack_snapshots(alike, EVERY_ROW, 0, [LOGISTIC], is_trained).start
    assert [each.rows for each in report.contests] == [[ROWS // 2] * 2]


def test_a_column_that_is_the_group_leaves_no_trace_in_the_rows_that_have_lost_it():
    rng, side = np.random.default_rng(0), SIDE[:1000]
    noise = rng.normal(size=(1000, 40))
    reading = Reading(np.vstack([np.c_[side, noise], np.c_[0 * side, noise]]))
    snapshots = Snapshots.of(reading, Groups.of(side), rng.random(1000))
    rows = AuditRows(np.arange(1000), 1000, is_sampled=False)
    curve = attack_snapshots(snapshots, rows, 0, [LOGISTIC])
    assert curve.report(1).leakage < 0.54 < 0.99 < curve.report(0).leakage
