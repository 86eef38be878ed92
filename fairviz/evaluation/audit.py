"""The audit: fresh adversaries, scored on rows that neither they nor the censor learned from."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairviz import progress
from fairviz.errors import InputError
from fairviz.evaluation.attackers import views
from fairviz.evaluation.attackers.panel import STANDARD, Adversary
from fairviz.evaluation.contests import Contest
from fairviz.evaluation.guessing import Fold, guess
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.report import AuditReport
from fairviz.groups import FEWEST_SCORED_ROWS, Groups

_FEW_ROWS = 3_000  # in the smallest group; below this, check whether more rows would help
_ROWS_PER_COLUMN = 10  # with fewer, a censor can fit its own rows closely
_MANY_ROWS = 10_000  # from here on, a fold that learns from a few more rows is no stronger
# Beyond these an audit samples, and then makes the same check.
_MOST_SCORED, _MOST_KNOWN, _SAFE_GROUP_ROWS = 30_000, 60_000, 10_000


@dataclass(frozen=True)
class AuditRows:
    """Row numbers to score, followed by those known to the adversaries."""

    all: np.ndarray
    n_scored: int
    is_sampled: bool

    @classmethod
    def of(cls, index: np.ndarray, scored: np.ndarray, known: np.ndarray, seed: int) -> "AuditRows":
        some_scored = scored[_sample(index[scored], _MOST_SCORED, seed)]
        rows = np.r_[some_scored, known[_sample(index[known], _MOST_KNOWN, seed)]]
        return cls(rows, len(some_scored), len(rows) < len(scored) + len(known))


def attack(
    reading: Reading,
    groups: Groups,
    n_scored: int,
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
    *,
    is_sampled: bool = False,
    judges_known: bool = False,
) -> AuditReport:
    """Audit the first `n_scored` rows. The rest are known to the adversaries.

    `is_sampled` says that more rows exist. With `judges_known`, the known rows are those that a
    censor was trained on. It can overfit, so they are judged too, and the worse counts.
    """
    sample = AuditRows.of(
        groups.index, np.arange(n_scored), np.arange(n_scored, len(reading)), seed
    )
    if sample.is_sampled and not is_sampled:
        reading, groups = reading.take(sample.all), groups.take(sample.all)
        n_scored, is_sampled = sample.n_scored, True
    groups.take(slice(n_scored)).require_rows(FEWEST_SCORED_ROWS, "to audit")
    known = np.arange(n_scored, len(reading))
    if len(known):
        best_informed = cross_fit(groups, n_scored, 2, seed, known)
        plans = [best_informed, cross_fit(groups, n_scored, 3, seed)]
    else:
        best_informed = cross_fit(groups, n_scored, 5 if n_scored < _MANY_ROWS else 3, seed)
        plans = [best_informed]
    if judges_known:
        plans.append(known_folds(groups, n_scored, seed))
        if len(known) < _ROWS_PER_COLUMN * reading.numbers.shape[1]:
            plans.append(_among_the_known(groups, n_scored, seed))
    checks_gain = is_sampled or has_few_rows(best_informed[0], groups)
    if checks_gain:
        plans.append([halved(fold, groups, seed) for fold in best_informed])

    view, results = views.view(reading), []
    costs = [sum(len(fold.learn) for fold in plan) for plan in plans]
    for number, plan in enumerate(plans):
        with progress.span(*progress.share(number, costs)):
            results.append(_contests(view, groups, n_scored, plan, adversaries, seed))
    gain = best_score(results[0]) - best_score(results.pop()) if checks_gain else 0.0
    return replace(report_of(list(itertools.chain(*results)), groups, n_scored), gain=gain)


def attack_briefly(
    reading: Reading,
    groups: Groups,
    n_scored: int,
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
) -> AuditReport:
    """Train each adversary once, on the known rows: enough to steer by, but not for a verdict."""
    rows = AuditRows.of(groups.index, np.arange(n_scored), np.arange(n_scored, len(reading)), seed)
    plan = [Fold(np.arange(rows.n_scored, len(rows.all)), np.arange(rows.n_scored))]
    return attack_folds(reading.take(rows.all), groups.take(rows.all), plan, seed, adversaries)


def attack_folds(
    reading: Reading,
    groups: Groups,
    plan: list[Fold],
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
) -> AuditReport:
    """One round of attack. The folds' scored rows are the first rows."""
    n_scored = sum(len(fold.score) for fold in plan)
    groups.take(slice(n_scored)).require_rows(FEWEST_SCORED_ROWS, "to audit")
    contests = _contests(views.view(reading), groups, n_scored, plan, adversaries, seed)
    return report_of(contests, groups, n_scored)


def cross_fit(
    groups: Groups, n_scored: int, n_folds: int, seed: int, known: np.ndarray | None = None
) -> list[Fold]:
    """Each part of the first rows is scored by adversaries that learn from the other parts."""
    parts = groups.take(slice(n_scored)).split([1] * n_folds, seed)
    folds = []
    for number, part in enumerate(parts):
        learn = np.concatenate([*parts[:number], *parts[number + 1 :]])
        if known is not None:
            learn = np.r_[learn, known]
        if len(part):
            folds.append(_fold(learn, part, groups))
    return folds


def known_folds(groups: Groups, n_scored: int, seed: int) -> list[Fold]:
    """The known rows, each scored by adversaries that learn from all the other rows.

    Where they are many, a third of them is evidence enough.
    """
    known, everyone = groups.take(slice(n_scored, None)), np.arange(len(groups.index))
    is_large = known.independent_counts.min() >= _FEW_ROWS
    parts = known.split((1, 2), seed)[:1] if is_large else known.split((1, 1), seed)
    scored = (n_scored + part for part in parts if len(part))
    return [_fold(np.setdiff1d(everyone, rows), rows, groups) for rows in scored]


def _among_the_known(groups: Groups, n_scored: int, seed: int) -> list[Fold]:
    """Other rows only blur what a censor of many columns has overfitted in its own."""
    own = groups.take(slice(n_scored, None))
    folds = cross_fit(own, len(own.index), 5, seed)
    return [Fold(n_scored + fold.learn, n_scored + fold.score) for fold in folds]


def _fold(learn: np.ndarray, score: np.ndarray, groups: Groups) -> Fold:
    if groups.units is not None:  # a scored person may be among the known rows too
        learn = learn[~np.isin(groups.units[learn], groups.units[score])]
        if not groups.take(learn).counts.all():
            raise InputError(
                "The rows are split by a column with too few different values to audit every "
                "group. Split by a finer one, or add rows."
            )
    return Fold(learn, score)


def report_of(contests: list[Contest], groups: Groups, n_scored: int) -> AuditReport:
    majority = groups.take(slice(n_scored)).counts.max() / n_scored
    return AuditReport(contests, n_scored, float(majority))


def _sample(index: np.ndarray, most: int, seed: int) -> np.ndarray:
    """About `most` row numbers, in order. Small groups are thinned last."""
    if len(index) <= most:
        return np.arange(len(index))
    share = np.maximum(most / len(index), _SAFE_GROUP_ROWS / np.bincount(index)[index])
    return np.flatnonzero(np.random.default_rng(seed).random(len(index)) < share)


def best_score(contests: list[Contest]) -> float:
    return max(contest.score for contest in contests)


def has_few_rows(fold: Fold, groups: Groups) -> bool:
    return bool(groups.take(fold.learn).independent_counts.min() < _FEW_ROWS)


def halved(fold: Fold, groups: Groups, seed: int) -> Fold:
    half, _ = groups.take(fold.learn).split((1, 1), seed)
    return Fold(fold.learn[half], fold.score)


def _contests(
    view: views.View,
    groups: Groups,
    n_held_out: int,
    plan: list[Fold],
    adversaries: Sequence[Adversary],
    seed: int,
) -> list[Contest]:
    rows = np.concatenate([fold.score for fold in plan])
    scored, is_known = groups.take(rows), bool(rows.min() >= n_held_out)
    used_known = bool(plan[0].learn.max() >= n_held_out)
    return [
        contest
        for guesses in guess(view, groups, plan, adversaries, seed)
        for contest in guesses.contests(guesses.likelihoods, scored, used_known, is_known)
    ]
