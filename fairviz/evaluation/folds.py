"""Which rows the adversaries learn from, and which they are scored on."""

from dataclasses import dataclass

import numpy as np

from fairviz.errors import InputError
from fairviz.groups import Groups

MOST_ROWS = 75_000  # beyond these an audit samples
_MOST_BESIDE_KNOWN, _MOST_KNOWN = 30_000, 60_000
_SAFE_SHARE = 1 / 6  # of a sample: a group with fewer rows is not thinned
_MOST_ROWS_EACH = 10  # in a sample; larger units are thinned, and smaller ones are taken whole


@dataclass(frozen=True)
class Fold:
    """Rows for an adversary to learn from, and the rows it is then scored on."""

    learn: np.ndarray
    score: np.ndarray


@dataclass(frozen=True)
class AuditRows:
    """Row numbers to score, followed by any that the adversaries only learn from."""

    all: np.ndarray
    n_scored: int
    is_sampled: bool

    @classmethod
    def of(
        cls,
        groups: Groups,
        scored: np.ndarray,
        known: np.ndarray | None = None,
        most: int = MOST_ROWS,
    ) -> "AuditRows":
        known = scored[:0] if known is None else known
        some = scored[_sample(groups.take(scored), _MOST_BESIDE_KNOWN if len(known) else most)]
        rows = np.r_[some, known[_sample(groups.take(known), _MOST_KNOWN)]]
        return cls(rows, len(some), len(rows) < len(scored) + len(known))


def _sample(groups: Groups, most: int) -> np.ndarray:
    """About `most` row numbers, in order. Small groups are thinned last."""
    n_rows = len(groups.index)
    if n_rows <= most:
        return np.arange(n_rows)
    share = np.maximum(most / n_rows, _SAFE_SHARE * most / groups.counts[groups.index])
    draws = np.random.default_rng(0).random(n_rows)
    if groups.units is not None:
        distinct, units = np.unique(groups.units, return_inverse=True)
        draws = draws[units] if len(distinct) * _MOST_ROWS_EACH >= most else draws
    return np.flatnonzero(draws < share)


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


def cross_fit_among(groups: Groups, rows: np.ndarray, n_folds: int, seed: int) -> list[Fold]:
    folds = cross_fit(groups.take(rows), len(rows), n_folds, seed)
    return [Fold(rows[fold.learn], rows[fold.score]) for fold in folds]


def halved(plan: list[Fold], groups: Groups, seed: int) -> list[Fold]:
    """The same rows, scored after learning from half as many. Two folds are then usually enough."""
    merged = [_merged(plan[::2]), _merged(plan[1::2])]
    has_every_group = all(groups.take(fold.learn).counts.all() for fold in merged)
    folds = []
    for fold in merged if has_every_group else plan:
        share = min(1.0, len(plan[0].learn) / 2 / len(fold.learn))
        half, _ = groups.take(fold.learn).split((share, 1 - share), seed)
        folds.append(Fold(fold.learn[half], fold.score))
    return folds


def _merged(folds: list[Fold]) -> Fold:
    score = np.concatenate([fold.score for fold in folds])
    return Fold(np.setdiff1d(folds[0].learn, score), score)


def _fold(learn: np.ndarray, score: np.ndarray, groups: Groups) -> Fold:
    if groups.units is not None:  # a scored person may be among the known rows too
        learn = learn[~np.isin(groups.units[learn], groups.units[score])]
        if not groups.take(learn).counts.all():
            raise InputError(
                "The rows are split by a column with too few different values to audit every "
                "group. Split by a finer one, or add rows."
            )
    return Fold(learn, score)
