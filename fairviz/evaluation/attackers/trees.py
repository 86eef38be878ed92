"""The boosted trees used by the audit and the task model."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from fairviz.evaluation.attackers.examples import Examples, Predictor

_MANY_ROWS = 5_000  # with fewer, single indicators are quick enough, and overfit less
_MOST_BINS, _FEWEST_BINS, _WIDE = 255, 31, 128
_PRIOR_ROWS, _LEAF_ROWS = 20, 20


def fit_boosted_trees(examples: Examples, seed: int) -> Predictor:
    folding = Folding.of(examples)
    rows, labels = folding(examples.rows), examples.labels
    learning, stopping = examples.early_stopping_split(seed)
    model = HistGradientBoostingClassifier(
        max_iter=200,
        max_bins=_MOST_BINS if rows.shape[1] <= _WIDE else _FEWEST_BINS,
        max_leaf_nodes=int(np.clip(len(rows) // 400, 6, 31)),
        min_samples_leaf=_LEAF_ROWS,
        l2_regularization=1.0,
        early_stopping=len(stopping) > 0,
        n_iter_no_change=8,
        tol=1e-4,
        random_state=seed,
    )
    if len(stopping):
        model.fit(rows[learning], labels[learning], X_val=rows[stopping], y_val=labels[stopping])
    else:
        model.fit(rows, labels)
    return lambda new: model.predict_proba(folding(new))


@dataclass(frozen=True)
class Folding:
    """Trees pay for every column, so the indicators of one label's values become one number.

    It is the value's rank by its share of the second class, in which order trees would split it.
    A column that no tree could split, since it would leave too small a leaf, is left out.
    """

    plain: np.ndarray  # the columns that stay as they are
    middles: np.ndarray  # (columns,): an indicator is on above this
    runs: list[np.ndarray]  # the columns of each label
    ranks: list[np.ndarray]  # of each of those columns, and first of a row with none on

    @classmethod
    def of(cls, examples: Examples) -> "Folding":
        rows, labels = examples.rows, examples.labels
        low, high = rows.min(axis=0), rows.max(axis=0)
        middles, runs, ranks = (low + high) / 2, [], []
        if len(rows) >= _MANY_ROWS and labels.max() == 1:
            is_indicator = ((rows == low) | (rows == high)).all(axis=0)
            runs = _exclusive_runs(rows > middles, is_indicator)
        for run in runs:
            values = _values(rows, middles, run)
            seconds, totals = (np.bincount(values, w, len(run) + 1) for w in (labels, None))
            shares = (seconds + _PRIOR_ROWS * labels.mean()) / (totals + _PRIOR_ROWS)
            ranks.append(shares.argsort().argsort().astype(rows.dtype))
        n_alike = np.maximum((rows == low).sum(axis=0), (rows == high).sum(axis=0))
        splittable = np.flatnonzero(n_alike <= max(len(rows) - _LEAF_ROWS, n_alike.min()))
        plain = np.setdiff1d(splittable, [n for run in runs for n in run])
        return cls(plain, middles, runs, ranks)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        pairs = zip(self.runs, self.ranks, strict=True)
        folded = [ranks[_values(rows, self.middles, run)] for run, ranks in pairs]
        return np.column_stack([rows[:, self.plain], *folded])


def _values(rows: np.ndarray, middles: np.ndarray, run: np.ndarray) -> np.ndarray:
    """Which of these indicators is on in each row, from 1, or else 0."""
    is_on = rows[:, run] > middles[run]
    return np.where(is_on.any(axis=1), is_on.argmax(axis=1) + 1, 0)


def _exclusive_runs(is_on: np.ndarray, is_indicator: np.ndarray) -> list[np.ndarray]:
    """Three or more neighbouring indicators, of which no row has two on."""
    runs, is_taken = [list[int]()], np.zeros(len(is_on), bool)
    for number, column in enumerate(np.ascontiguousarray(is_on.T)):
        if not is_indicator[number] or (column & is_taken).any():
            runs.append([])
            is_taken[:] = False
        if is_indicator[number]:
            runs[-1].append(number)
            is_taken |= column
    return [np.array(run) for run in runs if len(run) > 2]
