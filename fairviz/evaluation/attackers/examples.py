"""The labelled rows that a classifier learns from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairviz.groups import stratified_split

Predictor = Callable[[np.ndarray], np.ndarray]  # rows to (rows, labels) probabilities

_STOPPING_SHARE = 0.12


@dataclass(frozen=True)
class Examples:
    rows: np.ndarray
    labels: np.ndarray  # numbered from 0
    units: np.ndarray | None = None  # as in `Groups`

    def take(self, chosen: np.ndarray) -> "Examples":
        units = None if self.units is None else self.units[chosen]
        return Examples(self.rows[chosen], self.labels[chosen], units)

    def early_stopping_split(self, seed: int) -> list[np.ndarray]:
        """Row numbers to learn from and to stop by. A person in both would reward memorising."""
        shares = (1 - _STOPPING_SHARE, _STOPPING_SHARE)
        return stratified_split(self.labels, shares, seed, self.units)


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Also each row's place among them. Most rows are the same before and after a repair."""
    rows = np.ascontiguousarray(rows)
    whole = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
    _, first, places = np.unique(whole, return_index=True, return_inverse=True)
    return rows[first], places
