"""Quick measures of sets of columns: what they give away, and how well they predict the target."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import chi2
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import roc_auc_score

from fairviz import progress
from fairviz.censors.repair.tokens import Column, Schema
from fairviz.evaluation.bounds import standard_error
from fairviz.evaluation.contests import guessing_contests
from fairviz.evaluation.single_columns import counted_likelihoods
from fairviz.groups import Groups, cap_groups

_MOST_ROWS = 20_000
_COARSE_BINS = 8
_SILENT_P, _SURE_P = 0.002, 1e-12
_FAINT = 0.001  # χ² for each row; it is worth about a point of leakage
_SURELY = 1.5  # standard errors by which a column alone must pass a limit to be given up untried
# A few large steps: within a point of the audit's trees, in a tenth of their time.
_TREES: dict[str, Any] = {
    "max_iter": 15,
    "learning_rate": 0.3,
    "l2_regularization": 5.0,
    "early_stopping": False,
    "random_state": 0,
}


@dataclass(frozen=True)
class Target:
    classes: np.ndarray  # numbered from 0, with -1 where unknown; bands, if it is an amount
    amounts: np.ndarray | None

    @property
    def is_known(self) -> np.ndarray:
        return self.classes >= 0

    def take(self, rows: np.ndarray) -> "Target":
        return Target(self.classes[rows], None if self.amounts is None else self.amounts[rows])


def coarse_tokens(column: Column, tokens: np.ndarray) -> np.ndarray:
    """A number's bins are merged into a few, so that each holds many rows."""
    if not column.scores.any():
        return tokens
    places = column.counts.cumsum() - column.counts / 2
    coarse = (_COARSE_BINS * places / column.counts.sum()).astype(int)
    return np.r_[coarse[:-1], _COARSE_BINS + 1][tokens]


def dependence(schema: Schema, tokens: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(2, columns): each one's χ² with the labels, and its degrees of freedom."""
    found, n_labels = [], labels.max() + 1
    for cells in map(coarse_tokens, schema.columns, tokens.T):
        counts = np.bincount(cells * n_labels + labels, minlength=(cells.max() + 1) * n_labels)
        counts = counts.reshape(-1, n_labels)
        counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(cells)
        chance = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        found.append((((counts - expected) ** 2 / expected).sum(), max(1, chance)))
    return np.array(found).reshape(-1, 2).T


class Screen:
    """Boosted trees on tokens, cross-fitted in two halves of a sample."""

    def __init__(self, schema: Schema, tokens: np.ndarray, groups: Groups, seed: int) -> None:
        rows = cap_groups(groups.index, _MOST_ROWS // groups.n_groups, seed)
        self._tokens, self._groups = tokens[rows], groups.take(rows)
        self._halves = self._groups.split((1, 1), seed)
        self._is_label = np.array([not column.scores.any() for column in schema.columns])
        self._leaks: dict[frozenset[int], float] = {frozenset(): 0.5}
        self.standard_error = standard_error(self._groups.independent_counts)
        distinct = np.arange(len(tokens))
        if groups.units is not None:
            distinct = np.unique(groups.units, return_index=True)[1]
        statistic, freedom = dependence(schema, tokens[distinct], groups.index[distinct])
        self.least_telling_first = np.argsort(statistic - freedom).tolist()
        is_faint = (statistic - freedom) / len(distinct) < _FAINT
        self.seems_silent = is_faint | (chi2.sf(statistic, freedom) > _SILENT_P)  # by itself
        self.surely_tells = chi2.sf(statistic, freedom) < _SURE_P

    def leak(self, columns: list[int]) -> float:
        if frozenset(columns) not in self._leaks:
            self._leaks[frozenset(columns)] = self._measure(sorted(columns))
        return self._leaks[frozenset(columns)]

    def widen(self, start: list[int], candidates: list[int], limit: float) -> list[int]:
        """`start`, with each candidate in turn that leaves the leak within `limit`."""
        hopeless = limit + _SURELY * self.standard_error
        return self._widen(start, [c for c in candidates if self.leak_alone(c) < hopeless], limit)

    def _widen(self, start: list[int], candidates: list[int], limit: float) -> list[int]:
        if not candidates or self.leak(start + candidates) <= limit:
            return start + candidates
        if len(candidates) == 1:
            return start
        half = len(candidates) // 2
        return self._widen(self._widen(start, candidates[:half], limit), candidates[half:], limit)

    def leak_alone(self, column: int) -> float:
        cells = self._tokens[:, column]
        return self._best_score(counted_likelihoods(cells, self._groups, self._halves))

    def _measure(self, columns: list[int]) -> float:
        progress.report(0)
        cells, index = self._tokens[:, columns], self._groups.index
        likelihoods = np.zeros((len(cells), self._groups.n_groups))
        for known, scored in (self._halves, self._halves[::-1]):
            model = HistGradientBoostingClassifier(**_trees(self._is_label[columns], len(known)))
            found = model.fit(cells[known], index[known]).predict_proba(cells[scored])
            shares = np.bincount(index[known])[model.classes_]
            likelihoods[np.ix_(scored, model.classes_)] = found / shares
        return self._best_score(likelihoods)

    def _best_score(self, likelihoods: np.ndarray) -> float:
        contests = guessing_contests("", 0, False, likelihoods, self._groups)
        return max(contest.score for contest in contests)


def task_quality(
    schema: Schema, tokens: np.ndarray, target: Target, halves: list[np.ndarray]
) -> float:
    """R² or AUC, or 0 if there is nothing to learn."""
    halves = [rows[target.is_known[rows]] for rows in halves]
    if not tokens.shape[1] or min(len(np.unique(target.classes[rows])) for rows in halves) < 2:
        return 0.0
    is_label = np.array([not column.scores.any() for column in schema.columns])
    options = _trees(is_label, len(halves[0])) | {"max_iter": 2 * _TREES["max_iter"]}
    scores = []
    for known, scored in (halves, halves[::-1]):
        if target.amounts is not None:
            model = HistGradientBoostingRegressor(**options)
            model.fit(tokens[known], target.amounts[known])
            scores.append(model.score(tokens[scored], target.amounts[scored]))
            continue
        model = HistGradientBoostingClassifier(**options).fit(tokens[known], target.classes[known])
        truth = target.classes[scored]
        for label, found in zip(model.classes_, model.predict_proba(tokens[scored]).T, strict=True):
            if label in truth:
                scores.append(roc_auc_score(truth == label, found))
    return float(np.mean(scores or [0]))


def _trees(is_label: np.ndarray, n_rows: int) -> dict[str, Any]:
    leaves = int(np.clip(n_rows // 400, 4, 16))
    return _TREES | {"categorical_features": is_label, "max_leaf_nodes": leaves}
