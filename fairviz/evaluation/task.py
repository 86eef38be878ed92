"""What a code is still good for: variance and neighbours kept, and a fresh model's accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fairviz.evaluation.attackers.examples import Examples, Predictor

NEIGHBOURS = 10
_QUERIES, _TIE = 300, 1e-6
_DATA_BESIDE_TASK = 0.03  # what all the data is worth, in AUC or R²
_LITTLE_ACCURACY, _LITTLE_RANKING = 0.25, 0.5  # shares of a gain over guessing
_REAL_ACCURACY, _REAL_RANKING = 0.01, 0.05  # smaller gains may be luck to begin with


@dataclass(frozen=True)
class TaskFigures:
    accuracy: float
    auc: float | None
    majority: float  # accuracy of always guessing the commonest outcome
    by_classifier: dict[str, float] = field(default_factory=dict)  # from a thorough audit
    r2: float | None = None  # of an amount; the other figures are then of telling high from low

    @property
    def quality(self) -> float:
        """R² or else AUC, since accuracy hides the cost when one outcome is rare."""
        return (self.auc or self.accuracy) if self.r2 is None else self.r2

    @property
    def quality_name(self) -> str:
        return "AUC" if self.r2 is None else "R²"

    def lost_since(self, before: "TaskFigures") -> Literal["r2", "accuracy", "auc"] | None:
        """The figure, if any, by which little is left of what a model gained over guessing."""
        if before.r2 is not None and self.r2 is not None:
            is_lost = before.r2 > _REAL_RANKING and self.r2 < _LITTLE_ACCURACY * before.r2
            return "r2" if is_lost else None
        gained, left = before.accuracy - before.majority, self.accuracy - self.majority
        if gained > _REAL_ACCURACY and left < _LITTLE_ACCURACY * gained:
            return "accuracy"
        gained, left = (before.auc or 0.5) - 0.5, (self.auc or 0.5) - 0.5
        return "auc" if gained > _REAL_RANKING and left < _LITTLE_RANKING * gained else None


def usefulness(task_quality: float | None, share_left: float) -> float:
    """The one measure of “more useful”: the task's quality, or else the share of the data left.

    Beside a task, the data that is left settles a near tie.
    """
    return share_left if task_quality is None else task_quality + _DATA_BESIDE_TASK * share_left


def variance_kept(original: np.ndarray, restored: np.ndarray) -> float:
    """R² over all columns together."""
    variance = original.var(axis=0, dtype=np.float64).mean()
    error = np.mean((restored - original) ** 2, dtype=np.float64)
    return float(1 - error / variance) if variance > 0 else 1.0


def neighbours_kept(
    original: np.ndarray, given: np.ndarray, releases: Sequence[np.ndarray]
) -> list[float]:
    """The share of a row's nearest, by cosine, that a search of each release still finds.

    A release is the lines of `given` that stand for the rows of `original`. The first rows are
    searched for, so their order should be random.
    """
    n_queries, shares = min(len(original), _QUERIES), []
    own = np.arange(n_queries)
    true = _unit(original[own]) @ _unit(original).T
    true[own, own] = -np.inf
    # A row that ties with the last of the nearest is as good as that one.
    is_near = true >= np.partition(true, -NEIGHBOURS)[:, -NEIGHBOURS, None] - _TIE
    queries = np.unique([lines[own] for lines in releases])
    similarities = _unit(given[queries]) @ _unit(given).T
    for lines in releases:
        found = similarities[np.searchsorted(queries, lines[own])].take(lines, axis=1)
        found[own, own] = -np.inf
        nearest = np.argpartition(found, -NEIGHBOURS)[:, -NEIGHBOURS:]
        shares.append(float(np.take_along_axis(is_near, nearest, axis=1).mean()))
    return shares


def _unit(rows: np.ndarray) -> np.ndarray:
    lengths: np.ndarray = np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-30)
    return (rows / lengths).astype(np.float32)


def fit_task_model(examples: Examples, n_outcomes: int, seed: int) -> Predictor:
    """A fresh model of the outcome (numbered from 0), giving (rows, outcomes) probabilities."""
    # Imported here so that pages can read stored figures without loading torch.
    from fairviz.evaluation.attackers.network import fit_network
    from fairviz.evaluation.attackers.trees import fit_boosted_trees

    codes = examples.rows
    centre, spread = codes.mean(axis=0), np.sqrt(codes.var(axis=0).mean()) or 1.0
    seen, labels = np.unique(examples.labels, return_inverse=True)
    fit = fit_boosted_trees if len(seen) == 2 else fit_network
    predict = fit(Examples((codes - centre) / spread, labels, examples.units), seed)
    return lambda new: (predict((new - centre) / spread) @ np.eye(n_outcomes)[seen]).astype("f4")


def fit_amount_model(codes: np.ndarray, amounts: np.ndarray, seed: int) -> Predictor:
    """A fresh model of a numeric target: the mean of boosted trees and a ridge regression."""
    from sklearn.ensemble import HistGradientBoostingRegressor, VotingRegressor
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    leaves = int(np.clip(len(codes) // 400, 6, 31))
    trees = HistGradientBoostingRegressor(
        max_iter=200, max_leaf_nodes=leaves, early_stopping=True, random_state=seed
    )
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.geomspace(1, 1000, 4)))
    predict: Predictor = (
        VotingRegressor([("trees", trees), ("ridge", ridge)]).fit(codes, amounts).predict
    )
    return predict


def classical_accuracies(
    known: tuple[np.ndarray, np.ndarray], scored: tuple[np.ndarray, np.ndarray]
) -> dict[str, float]:
    """Task accuracy of the noise-module paper's four classifiers, given (codes, outcomes)."""
    from fairviz.evaluation.attackers.panel import CLASSICAL, LOGISTIC
    from fairviz.evaluation.attackers.scaling import scale_rows
    from fairviz.evaluation.reading import Reading

    # A class needs a few rows for the SVM to calibrate itself.
    usable = np.bincount(known[1])[known[1]] >= 5
    codes, (seen, labels) = known[0][usable], np.unique(known[1][usable], return_inverse=True)
    if len(seen) < 2:
        return {}
    columns, shares = (
        scale_rows(Reading(np.vstack([codes, scored[0]]))),
        np.bincount(labels) / len(labels),
    )
    accuracies = {}
    for model in (LOGISTIC, *CLASSICAL):
        rows = columns.white if model.sees == "white" else columns.standard
        likelihoods = model.likelihoods(Examples(rows[: len(codes)], labels), rows[len(codes) :], 0)
        accuracies[model.name] = float(np.mean(seen[(likelihoods * shares).argmax(1)] == scored[1]))
    return accuracies


def task_figures(scores: np.ndarray, outcomes: np.ndarray, folds: np.ndarray) -> TaskFigures:
    """Judge (rows, outcomes) scores. An outcome is -1 where unknown.

    Each fold has its own model, so rows are ranked only within it.
    """
    is_known, aucs = outcomes >= 0, []
    for fold in range(folds.max() + 1):
        rows = np.flatnonzero(is_known & (folds == fold))
        present = np.flatnonzero(np.bincount(outcomes[rows]))
        if len(present) > 1:
            ranked = present[-1:] if scores.shape[1] == 2 else present
            aucs += [_auc(scores[rows, each], outcomes[rows] == each) for each in ranked]
    return TaskFigures(
        accuracy=float(np.mean(scores[is_known].argmax(axis=1) == outcomes[is_known])),
        auc=float(np.mean(aucs)) if aucs else None,
        majority=float(np.bincount(outcomes[is_known]).max() / is_known.sum()),
    )


def usual_rate(outcomes: np.ndarray, outcome: int) -> float:
    """The share of people who have this outcome, in the whole hundredths that a page offers."""
    share = np.mean(outcomes[outcomes >= 0] == outcome)
    return float(np.clip(round(share, 2), 0.01, 0.99))


def _auc(scores: np.ndarray, is_positive: np.ndarray) -> float:
    """scikit-learn's is ten times slower, and a slider needs hundreds."""
    negatives, positives = np.sort(scores[~is_positive]), np.sort(scores[is_positive])
    beaten = sum(np.searchsorted(negatives, positives, side).mean() for side in ("left", "right"))
    return float(beaten / 2 / len(negatives))


def approval_chances(scores: np.ndarray, rate: float) -> np.ndarray:
    """1 for the top `rate` of the scores and 0 below. Ties at the cut share the places left.

    >>> approval_chances(np.array([0.9, 0.5, 0.5, 0.1]), 0.5)
    array([1. , 0.5, 0.5, 0. ])
    """
    places = rate * len(scores)
    cut = np.sort(scores)[::-1][min(int(places), len(scores) - 1)]
    above, tied = scores > cut, scores == cut
    return above + tied * (places - above.sum()) / tied.sum()
