"""A column of labels as tokens, and back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.blending import shared_counts

_MOST_TOKENS = 200
_MOST_ONE_HOT = 50
_UNIQUE_SHARE = 0.5


def is_unique_text(values: pd.Series) -> bool:
    """Whether most cells are like no other, as identifiers and free text are."""
    counts = values.value_counts()
    return bool((counts == 1).sum() > max(_MOST_ONE_HOT / 2, _UNIQUE_SHARE * counts.sum()))


@dataclass(frozen=True)
class LabelColumn:
    """A token for each common label, then one that the rest share, then one for missing."""

    dtype: str
    labels: list[Any]  # those that enough people share, commonest first
    label_counts: np.ndarray
    counts: np.ndarray  # (tokens,)
    is_open: bool = False  # in format 2, that labels of one row were common, and not stored

    @classmethod
    def fit(cls, values: pd.Series, people: np.ndarray | None = None) -> "LabelColumn":
        stored = shared_counts(values.astype(object), people)
        stored = stored.sort_index(key=lambda labels: labels.astype(str))
        stored = stored.sort_values(ascending=False, kind="stable")
        common = stored.to_numpy()[:_MOST_TOKENS]
        counts = np.r_[common, values.notna().sum() - common.sum(), values.isna().sum()]
        return cls(str(values.dtype), stored.index.tolist(), stored.to_numpy(), counts)

    @property
    def rare(self) -> int:
        return len(self.counts) - 2

    @property
    def missing(self) -> int:
        return len(self.counts) - 1

    @property
    def scores(self) -> np.ndarray:
        """Labels have no order."""
        return np.zeros(len(self.counts))

    @cached_property
    def basis(self) -> np.ndarray:
        return np.eye(len(self.counts))[:, self.counts > 0]

    def _positions(self, values: pd.Series) -> np.ndarray:
        """Among `labels`, or -1."""
        codes, distinct = pd.factorize(values)
        known = pd.Index(self.labels, dtype=object).get_indexer(distinct.astype(object))
        return np.r_[known, -1][codes]

    def tokens(self, values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's token, and whether it is unlike any that the column holds."""
        positions, is_missing = self._positions(values), values.isna().to_numpy()
        tokens = np.where(positions < 0, self.rare, positions.clip(max=self.rare))
        tokens[is_missing] = self.missing
        is_new = (self.counts[tokens] == 0) | ((positions < 0) & ~is_missing & (not self.is_open))
        return np.where(self.counts[tokens] > 0, tokens, self.counts.argmax()), is_new

    def rewrite(
        self, values: pd.Series, old: np.ndarray, new: np.ndarray, draws: np.ndarray
    ) -> pd.Series:
        """Write the labels of the cells whose token changed. A shared one is drawn by frequency."""
        rows = np.flatnonzero(old != new)
        if not self.labels:
            return values
        positions, pool = new[rows].copy(), self.label_counts.cumsum()
        # With no stored label among the rare ones, the least common stand in for them.
        first = self.rare if self.rare < len(pool) else len(pool) // 2
        start, is_rare = pool[first] - self.label_counts[first], positions == self.rare
        places = start + draws[rows[is_rare]] * (pool[-1] - start)
        positions[is_rare] = np.searchsorted(pool, places, "right").clip(max=len(pool) - 1)
        positions[new[rows] == self.missing] = len(pool)
        labels = pd.Series([*self.labels, None], dtype=object).iloc[positions]
        result = values.copy()
        if isinstance(values.dtype, pd.CategoricalDtype):
            absent = pd.Index(labels.dropna().unique()).difference(values.cat.categories)
            result = result.cat.add_categories(absent)
        elif values.dtype.kind in "bf" and not _fits(labels, values.dtype):
            result = result.astype(object)  # these rows' type cannot hold what training rows held
        result.iloc[rows] = labels.astype(result.dtype).array
        return result


def _fits(labels: pd.Series, dtype: Any) -> bool:
    is_bool = labels.dropna().map(lambda label: isinstance(label, bool)).all()
    return dtype.kind == "b" and is_bool and not (labels.hasnans and isinstance(dtype, np.dtype))
