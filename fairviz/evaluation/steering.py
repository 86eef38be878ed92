"""Quick attacks, which censors and pages steer by. No verdict on a release rests on one."""

from collections.abc import Sequence

import numpy as np

from fairviz.evaluation.attackers.panel import (
    LOGISTIC,
    LOOKUP,
    NETWORK,
    READER,
    STANDARD,
    TREES,
    Adversary,
)
from fairviz.evaluation.audit import NEAR_THE_END
from fairviz.evaluation.curve import LeakCurve
from fairviz.evaluation.folds import AuditRows, Fold, cross_fit
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.rounds import Round, play
from fairviz.evaluation.snapshots import Snapshots
from fairviz.groups import FEWEST_SCORED_ROWS, Groups

# What is left at a strength is mostly in the rows not yet changed, which any attacker knows. The
# whole panel is needed only near the end, for what the censor itself missed.
_TREES = (TREES, READER, LOOKUP)
_PANELS = {0.0: (LOGISTIC, *_TREES), 0.6: _TREES, NEAR_THE_END: STANDARD}
_MANY_ROWS = 8_000  # from here on, two folds will do


def attack_briefly(
    reading: Reading,
    groups: Groups,
    n_scored: int,
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
) -> AuditReport:
    """The first rows are scored, by adversaries that learn once from the rest."""
    rows = AuditRows.of(groups, np.arange(n_scored), np.arange(n_scored, len(reading)))
    plan = _from_the_rest(rows.n_scored, len(rows.all))
    return attack_folds(reading.take(rows.all), groups.take(rows.all), plan, seed, adversaries)


def attack_folds(
    reading: Reading,
    groups: Groups,
    plan: list[Fold],
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
) -> AuditReport:
    """One round."""
    return _curve(Snapshots.of(reading, groups), [Round(plan, adversaries)], seed).start


def cross_fitted_curve(snapshots: Snapshots, seed: int) -> LeakCurve:
    """Every row is scored."""
    n_rows = snapshots.n_rows
    plan = cross_fit(snapshots.groups, n_rows, 2 if n_rows >= _MANY_ROWS else 4, seed)
    rounds = [Round(plan, panel, strength) for strength, panel in _PANELS.items()]
    return _curve(snapshots, rounds, seed)


def brief_curve(snapshots: Snapshots, n_scored: int, seed: int) -> LeakCurve:
    """The first rows are scored, by adversaries that learn from the rest."""
    plan = _from_the_rest(n_scored, snapshots.n_rows)
    rounds = [Round(plan, (NETWORK,), 0.0), Round(plan, STANDARD, NEAR_THE_END)]
    return _curve(snapshots, rounds, seed)


def _from_the_rest(n_scored: int, n_rows: int) -> list[Fold]:
    return [Fold(np.arange(n_scored, n_rows), np.arange(n_scored))]


def _curve(snapshots: Snapshots, rounds: list[Round], seed: int) -> LeakCurve:
    scored = snapshots.groups.take(rounds[0].rows)
    scored.require_rows(FEWEST_SCORED_ROWS, "to audit")
    contests = [each for answers in play(snapshots, rounds, seed) for each in answers.contests()]
    return LeakCurve.of(contests, scored, np.zeros(len(snapshots.strengths)))
