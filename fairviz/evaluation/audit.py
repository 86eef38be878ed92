"""The audit: fresh adversaries, scored on rows that neither they nor the censor learned from."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from fairviz import progress
from fairviz.alignment import check_row_order, in_column_order
from fairviz.errors import InputError
from fairviz.evaluation.attackers import views
from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.attackers.panel import STANDARD, THOROUGH, Adversary
from fairviz.evaluation.contests import Contest, guessing_contests
from fairviz.evaluation.parallel import side_by_side
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdicts import check_threshold
from fairviz.groups import FEWEST_SCORED_ROWS, Groups

_FEW_ROWS = 3_000  # in the smallest group; below this, check whether more rows would help
_MANY_ROWS = 10_000  # from here on, a fold that learns from a few more rows is no stronger
# Beyond these an audit samples, and then makes the same check.
_MOST_SCORED, _MOST_KNOWN, _SAFE_GROUP_ROWS = 30_000, 60_000, 10_000


def audit(
    codes: Any,
    sensitive_features: Any,
    *,
    threshold: float | None = None,
    known: tuple[Any, ...] | None = None,
    split_by: Any = None,
    thorough: bool = False,
    random_state: int | None = 0,
) -> AuditReport:
    """Measure how much of a protected attribute can be recovered from `codes`.

    Parameters
    ----------
    codes : array-like of shape (n_rows, n_columns)
        Rows that the censor was not trained on.
    sensitive_features : array-like, data frame or dict of columns
        Each row's group. Several columns form their intersections.
    threshold : float, optional
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1.
    known : tuple, optional
        ``(codes, groups)``, then `split_by` if any: rows that the attackers learn from but are not
        scored on. Pass the censor's training rows, since a recipient would have them.
    split_by : array-like of shape (n_rows,), optional
        Each row's person, or any unit whose rows are not independent evidence.
    thorough : bool, default=False
        Add a random forest, an RBF SVM and a decision tree.
    random_state : int or None, default=0
        Fixes the folds and the attackers.

    Returns
    -------
    AuditReport

    References
    ----------
    .. [1] R. Newcombe, "Interval Estimation for the Difference Between Independent Proportions",
       1998.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["female", "male"], 400)
    >>> height = rng.normal(np.where(sex == "male", 178, 165), 7)
    >>> fairviz.audit(height, sex, threshold=0.6).verdict
    'not met'
    """
    check_threshold(threshold)
    check_row_order(codes=codes, sensitive_features=sensitive_features, split_by=split_by)
    rows = _numbers(codes)
    n_scored, parts = len(rows), [(sensitive_features, len(rows), split_by)]
    if known is not None:
        if len(known) not in (2, 3):
            raise InputError("Expected known=(codes, groups) or known=(codes, groups, split_by).")
        known_codes, known_groups, known_units = (*known, None)[:3]
        check_row_order(known_codes=known_codes, known_groups=known_groups, split_by=known_units)
        if isinstance(codes, pd.DataFrame):
            known_codes = in_column_order(known_codes, codes.columns)
        known_rows = _numbers(known_codes)
        if known_rows.shape[1] != rows.shape[1]:
            raise InputError("The known rows must have the same columns as the audited ones.")
        rows = np.vstack([rows, known_rows])
        parts.append((known_groups, len(known_rows), known_units))
    seed = int(np.random.default_rng(random_state).integers(2**31))
    adversaries = THOROUGH if thorough else STANDARD
    return measure(rows, Groups.of_parts(parts), n_scored, seed, adversaries).at(threshold)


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
class Fold:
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
    is_sampled: bool = False,
) -> AuditReport:
    """Audit the first `n_scored` rows. The rest are known to the adversaries.

    `is_sampled` says that more rows exist.
    """
    sample = AuditRows.of(groups.index, np.arange(n_scored), np.arange(n_scored, len(codes)), seed)
    if sample.is_sampled and not is_sampled:
        codes, groups, n_scored = codes[sample.all], groups.take(sample.all), sample.n_scored
        is_sampled = True
    scored = _scored_groups(groups, n_scored)
    known = np.arange(n_scored, len(codes))
    if len(known):
        plans = [cross_fit(groups, n_scored, 3, seed), cross_fit(groups, n_scored, 2, seed, known)]
    else:
        plans = [cross_fit(groups, n_scored, 5 if n_scored < _MANY_ROWS else 3, seed)]
    few_rows = is_sampled or has_few_rows(plans[-1][0], groups)
    if few_rows:
        plans.append([halved(fold, groups, seed) for fold in plans[-1]])

    view = views.view(codes)
    costs = [sum(len(fold.learn) for fold in plan) for plan in plans]
    results = []
    for number, plan in enumerate(plans):
        with progress.span(*progress.share(number, costs)):
            results.append(list(_attack(view, groups, scored, plan, adversaries, seed)))
    gain = best_score(results[-2]) - best_score(results[-1]) if few_rows else 0.0
    contests = list(itertools.chain(*results[: -1 if few_rows else None]))
    return replace(_report(contests, scored), gain=gain)


def with_training_rows(
    report: AuditReport,
    codes: np.ndarray,
    groups: Groups,
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
) -> AuditReport:
    """Add an audit of the censor's own rows to that of held-out ones. The worse counts.

    A censor can overfit: its own rows may then leak what new rows do not.
    """
    trained = measure(codes, groups, len(codes), seed, adversaries)
    contests = (
        replace(contest, on_training_rows=True, scored_rows=trained.rows)
        for contest in trained.contests
    )
    return replace(report.including(contests), training_gain=trained.gain)


def measure_briefly(
    codes: np.ndarray,
    groups: Groups,
    n_scored: int,
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
) -> AuditReport:
    """Train each adversary once, on the known rows: enough to steer by, but not for a verdict."""
    rows = AuditRows.of(groups.index, np.arange(n_scored), np.arange(n_scored, len(codes)), seed)
    plan = [Fold(np.arange(rows.n_scored, len(rows.all)), np.arange(rows.n_scored))]
    return measure_folds(codes[rows.all], groups.take(rows.all), plan, seed, adversaries)


def measure_folds(
    codes: np.ndarray,
    groups: Groups,
    plan: list[Fold],
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
) -> AuditReport:
    """One round of attack. The folds' scored rows are the first rows."""
    scored = _scored_groups(groups, sum(len(fold.score) for fold in plan))
    contests = _attack(views.view(codes), groups, scored, plan, adversaries, seed)
    return _report(list(contests), scored)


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
        if groups.units is not None:  # a scored person may be among the known rows too
            learn = learn[~np.isin(groups.units[learn], groups.units[part])]
            if not groups.take(learn).counts.all():
                raise InputError(
                    "The rows are split by a column with too few different values to audit every "
                    "group. Split by a finer one, or add rows."
                )
        if len(part):
            folds.append(Fold(learn, part))
    return folds


def _scored_groups(groups: Groups, n_scored: int) -> Groups:
    scored = groups.take(slice(n_scored))
    scored.require_rows(FEWEST_SCORED_ROWS, "to audit")
    return scored


def _report(contests: list[Contest], scored: Groups) -> AuditReport:
    n_rows = len(scored.index)
    return AuditReport(contests, n_rows, float(scored.counts.max() / n_rows))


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


def _attack(
    view: views.View,
    groups: Groups,
    scored: Groups,
    plan: list[Fold],
    adversaries: Sequence[Adversary],
    seed: int,
) -> Iterator[Contest]:
    likelihoods, learned = guess(view, groups, plan, adversaries, seed), plan[0].learn
    used_known = bool(learned.max() >= len(scored.index))
    for adversary, likelihood in zip(adversaries, likelihoods, strict=True):
        n_learned = adversary.rows_used(len(learned))
        yield from guessing_contests(adversary.name, n_learned, used_known, likelihood, scored)


def guess(
    view: views.View, groups: Groups, plan: list[Fold], adversaries: Sequence[Adversary], seed: int
) -> np.ndarray:
    """(adversaries, rows up to the last that is scored, groups) of likelihoods."""
    products = []
    for fold in plan:
        distinct = fold.learn
        if groups.units is not None:  # a person's repeats would make chance look significant
            distinct = fold.learn[np.unique(groups.units[fold.learn], return_index=True)[1]]
        products.append(views.Products.telling(view.standard[distinct], groups.index[distinct]))

    def attack(position: int, adversary: Adversary) -> np.ndarray:
        fold, known = plan[position], groups.take(plan[position].learn)
        learned, scored = (
            view.white[rows]
            if adversary.whitened
            else products[position].added_to(view.standard[rows])
            for rows in (fold.learn, fold.score)
        )
        examples = Examples(learned, known.index, known.units)
        return adversary.likelihoods(examples, scored, seed + position)

    rounds = list(itertools.product(range(len(plan)), range(len(adversaries))))
    answers = side_by_side(
        [partial(attack, position, adversaries[number]) for position, number in rounds],
        [adversaries[number].cost for _, number in rounds],
    )
    n_rows = 1 + max(fold.score.max() for fold in plan)
    likelihoods = np.empty((len(adversaries), n_rows, groups.n_groups))
    for (position, number), answer in zip(rounds, answers, strict=True):
        likelihoods[number, plan[position].score] = answer
    return likelihoods
