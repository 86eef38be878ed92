"""The audit: fresh adversaries, scored on rows that neither they nor the censor learned from."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from fairviz import progress
from fairviz.errors import InputError
from fairviz.evaluation import views
from fairviz.evaluation.adversaries import STANDARD, THOROUGH, Adversary
from fairviz.evaluation.intervals import design_effect
from fairviz.evaluation.report import AuditReport, Contest, check_threshold
from fairviz.groups import Groups, deal, label_frame

FEWEST_GROUP_ROWS = 5
_FEW_ROWS = 3_000  # in the smallest group; below this, check whether more rows would help
# Beyond these an audit samples, and then makes the same check.
_MOST_SCORED, _MOST_KNOWN, _SAFE_GROUP_ROWS = 30_000, 60_000, 10_000


def audit(
    codes: Any,
    sensitive_features: Any,
    *,
    threshold: float | None = None,
    known: tuple[Any, Any] | None = None,
    thorough: bool = False,
    random_state: int | None = 0,
) -> AuditReport:
    """Measure how much of a protected attribute can be recovered from `codes`.

    `codes` are rows that the censor was not trained on. `sensitive_features` gives their groups,
    in one column or several. `known=(codes, groups)` adds rows that the adversaries may learn
    from but are not scored on: pass the censor's training rows, since a recipient would have
    them. `thorough` adds a random forest, an RBF SVM and a decision tree.

    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["female", "male"], 400)
    >>> height = rng.normal(np.where(sex == "male", 178, 165), 7)
    >>> audit(height, sex, threshold=0.6).verdict
    'not met'
    """
    check_threshold(threshold)
    rows = _numbers(codes)
    labels = label_frame(sensitive_features, len(rows))
    n_scored = len(rows)
    if known is not None:
        known_rows = _numbers(known[0])
        known_labels = label_frame(known[1], len(known_rows))
        if (known_rows.shape[1], known_labels.shape[1]) != (rows.shape[1], labels.shape[1]):
            raise InputError("The known rows must have the same columns as the audited ones.")
        rows = np.vstack([rows, known_rows])
        labels = pd.concat([labels, known_labels.set_axis(labels.columns, axis=1)])
    seed = int(np.random.default_rng(random_state).integers(2**31))
    adversaries = THOROUGH if thorough else STANDARD
    return measure(rows, Groups.of(labels), n_scored, seed, adversaries).at(threshold)


def _numbers(codes: Any) -> np.ndarray:
    try:
        rows = check_array(codes, dtype=[np.float64, np.float32], ensure_2d=False)
    except ValueError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The codes must be a table of finite numbers: {cause}") from error
    return rows.reshape(len(rows), -1)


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


@dataclass(frozen=True)
class _Lesson:
    """Rows for an adversary to learn from, and the rows it is then scored on."""

    learn: np.ndarray
    score: np.ndarray


def measure(
    codes: np.ndarray,
    groups: Groups,
    n_scored: int,
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
    *,
    brief: bool = False,
    is_sampled: bool = False,
) -> AuditReport:
    """Audit the first `n_scored` rows. The rest are known to the adversaries.

    `brief` trains each adversary once, on the known rows. That is enough to show how much
    uncensored data leaks, and too little for a verdict. `is_sampled` says that more rows exist.
    """
    groups.take(slice(n_scored)).require_rows(FEWEST_GROUP_ROWS, "to audit")
    sample = AuditRows.of(groups.index, np.arange(n_scored), np.arange(n_scored, len(codes)), seed)
    if sample.is_sampled and not is_sampled:
        codes, groups, n_scored = codes[sample.all], groups.take(sample.all), sample.n_scored
        is_sampled = True
    scored = groups.take(slice(n_scored))
    known = np.arange(n_scored, len(codes))
    if brief:
        plans = [[_Lesson(known, np.arange(n_scored))]]
    elif len(known):
        plans = [_cross_fit(scored, 3, known[:0], seed), _cross_fit(scored, 2, known, seed)]
    else:
        plans = [_cross_fit(scored, 5, known, seed)]
    smallest = np.bincount(groups.index[plans[-1][0].learn]).min()
    few_rows = (smallest < _FEW_ROWS or is_sampled) and not brief
    if few_rows:
        plans.append([_halve(lesson, groups, seed) for lesson in plans[-1]])

    view = views.view(codes)
    costs = [sum(len(lesson.learn) for lesson in plan) for plan in plans]
    results = []
    for number, plan in enumerate(plans):
        with progress.span(*progress.share(number, costs)):
            results.append(list(_attack(view, groups, scored, plan, adversaries, seed)))
    gain = _best(results[-2]) - _best(results[-1]) if few_rows else 0.0
    contests = list(itertools.chain(*results[: -1 if few_rows else None]))
    return AuditReport(contests, n_scored, float(scored.counts.max() / n_scored), gain)


def _sample(index: np.ndarray, most: int, seed: int) -> np.ndarray:
    """About `most` row numbers, in order. Small groups are thinned last."""
    if len(index) <= most:
        return np.arange(len(index))
    share = np.maximum(most / len(index), _SAFE_GROUP_ROWS / np.bincount(index)[index])
    return np.flatnonzero(np.random.default_rng(seed).random(len(index)) < share)


def _best(contests: list[Contest]) -> float:
    return max(contest.score for contest in contests)


def _cross_fit(scored: Groups, n_folds: int, known: np.ndarray, seed: int) -> list[_Lesson]:
    folds = scored.deal([1] * n_folds, seed)
    return [
        _Lesson(np.concatenate([*folds[:number], *folds[number + 1 :], known]), fold)
        for number, fold in enumerate(folds)
        if len(fold)
    ]


def _halve(lesson: _Lesson, groups: Groups, seed: int) -> _Lesson:
    half, _ = deal(groups.index[lesson.learn], (1, 1), seed)
    return _Lesson(lesson.learn[half], lesson.score)


def _attack(
    view: views.View,
    groups: Groups,
    scored: Groups,
    plan: list[_Lesson],
    adversaries: Sequence[Adversary],
    seed: int,
) -> Iterator[Contest]:
    likelihoods = np.empty((len(adversaries), len(scored.index), len(scored.levels)))
    costs = [adversary.cost for adversary in adversaries] * len(plan)
    for fold, lesson in enumerate(plan):
        labels = groups.index[lesson.learn]
        products = views.telling_products(view.standard[lesson.learn], labels)
        enriched = views.with_products(view.standard, products)
        for number, adversary in enumerate(adversaries):
            columns = view.white if adversary.linear else enriched
            with progress.span(*progress.share(fold * len(adversaries) + number, costs)):
                likelihoods[number, lesson.score] = adversary.likelihoods(
                    columns[lesson.learn], labels, columns[lesson.score], seed + fold
                )
    learned = plan[0].learn
    for adversary, likelihood in zip(adversaries, likelihoods, strict=True):
        joint = likelihood * scored.counts
        facts = (
            adversary.name,
            min(len(learned), adversary.most_rows or len(learned)),
            bool(learned.max() >= len(scored.index)),
            float(np.mean(joint.argmax(axis=1) == scored.index)),
        )
        for attribute, names, hits, rows, dependence in _pairs(joint, scored):
            yield Contest(*facts, attribute, names, hits, rows, dependence)


def _pairs(
    joint: np.ndarray, scored: Groups
) -> Iterator[tuple[str, list[str], list[int], list[int], float]]:
    """For every two groups of every attribute, how many rows of each were told from the other."""
    for attribute, coarse in scored.attributes().items():
        truth = coarse.index[scored.index]
        counts, names = np.bincount(truth), coarse.names
        likelihood = joint @ np.eye(len(names))[coarse.index] / counts
        for a, b in itertools.combinations(range(len(names)), 2):
            says_a = likelihood[:, a] > likelihood[:, b]
            hits = [int(says_a[truth == a].sum()), int((~says_a)[truth == b].sum())]
            rows = [int(counts[a]), int(counts[b])]
            dependence = 1.0
            if scored.units is not None:
                surprises = (truth == a) * (says_a - hits[0] / rows[0]) / rows[0]
                surprises += (truth == b) * (~says_a - hits[1] / rows[1]) / rows[1]
                dependence = design_effect(surprises, scored.units)
            yield attribute, [names[a], names[b]], hits, rows, dependence
