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
