"""A table as tokens, and back: each label, and each bin of a number, date or duration, is one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.special import ndtr, ndtri
from torch import Tensor

from fairviz.data.blending import blended, shared_counts
from fairviz.data.columnwise import Columns, labels_in
from fairviz.data.floats import as_floats, grid_of, holds_numbers, is_single, widened, with_numbers
from fairviz.errors import InputError

_MOST_TOKENS = 200
_MOST_ONE_HOT = 50
_UNIQUE_SHARE = 0.5

_FEWEST_BINS, _MOST_BINS = 12, 44
_TAIL_ROWS, _FURTHEST_SCORE = 12, 2.9  # the outermost bins' size, and their normal score
_TAIL_WIDTHS = 1.5  # of an outermost bin; blending draws its end in by about one
_SPIKE_SHARE = 0.04  # a value this common, such as zero, is a token of its own
_QUANTILES = 17  # for each bin
_ROWS_PER_RAMP, _FEWEST_RAMPS, _MOST_RAMPS = 300, 3, 24
_FEW_TOKENS = 17  # so few may be a code, whose every step matters
_LAST_PLACE = 0.999  # within a bin, so that it stays short of the next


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
    is_open: bool = False  # a label that it does not hold is ordinary, and not new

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

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {label: place for place, label in enumerate(self.labels)}

    def holds(self, values: pd.Series) -> bool:
        """Whether each cell is one of its labels, or a gap."""
        return self._places.keys() >= set(labels_in(values)) - {None}

    def tokens(self, values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's token, and whether it is unlike any that the column holds."""
        positions = np.array([self._places.get(label, -1) for label in labels_in(values)], int)
        is_missing = np.asarray(values.array.isna())
        tokens = np.where(positions < 0, self.rare, np.minimum(positions, self.rare))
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
        chosen = np.fromiter([*self.labels, None], object)[positions]
        if values.dtype == "str" and len(rows) == len(values):  # as for one row, and far quicker
            return pd.Series(chosen, values.index, values.dtype, values.name)
        labels, result = pd.Series(chosen, dtype=object), values.copy()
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


@dataclass(frozen=True)
class NumberColumn:
    """Bins by blended quantiles, then a last token for a missing value."""

    dtype: str
    quantiles: np.ndarray  # (bins, _QUANTILES)
    is_stepped: np.ndarray  # (bins,); it holds a few repeated values, and nothing between them
    counts: np.ndarray  # (tokens,)
    step: float  # every value is a multiple of this, or 0
    decimals: int

    @classmethod
    def fit(cls, values: pd.Series, people: np.ndarray | None = None) -> "NumberColumn":
        numbers = as_floats(values)
        is_finite = np.isfinite(numbers)
        finite, n_missing = numbers[is_finite], int(np.isnan(numbers).sum())
        if not len(finite):
            blank = np.zeros((1, _QUANTILES)), np.ones(1, bool), np.array([1, n_missing])
            return cls(str(values.dtype), *blank, 0.0, 0)
        steps, line = blended(finite, None if people is None else people[is_finite])
        cuts = np.searchsorted(steps, _upper_edges(steps)[:-1], "right")
        is_stepped = np.array(
            [_repeats_few_values(part) for part in np.split(np.sort(finite), cuts)]
        )
        borders = np.r_[-np.inf, (steps[cuts - 1] + steps[cuts]) / 2, np.inf]
        places, quantiles = np.linspace(0, 1, _QUANTILES), np.empty((len(is_stepped), _QUANTILES))
        for number, rows in enumerate(np.split(np.arange(len(finite)), cuts)):
            if is_stepped[number]:
                quantiles[number] = np.quantile(steps[rows], places, method="nearest")
            else:
                quantiles[number] = np.quantile(line[rows], places).clip(*borders[number:][:2])
        counts = np.r_[np.diff(np.r_[0, cuts, len(finite)]), n_missing]
        return cls(str(values.dtype), quantiles, is_stepped, counts, *grid_of(finite))

    @property
    def missing(self) -> int:
        return len(self.quantiles)

    @cached_property
    def scores(self) -> np.ndarray:
        """(tokens,): each bin's standardised normal score, and 0 for missing."""
        shares = self.counts[:-1] / self.counts[:-1].sum()
        scores = ndtri(shares.cumsum() - shares / 2)
        scores -= shares @ scores
        return np.r_[scores / (np.sqrt(shares @ scores**2) or 1), 0]

    @cached_property
    def basis(self) -> np.ndarray:
        """(tokens, features): smooth ones, so that near bins share what is learned of them."""
        n_ramps = int(np.clip(self.counts.sum() // _ROWS_PER_RAMP, _FEWEST_RAMPS, _MOST_RAMPS))
        if self.missing <= _FEW_TOKENS:
            n_ramps = self.missing - 1
        places = np.linspace(0, n_ramps, self.missing)
        ramps = (places[:, None] - np.arange(n_ramps)).clip(0, 1)
        ramps -= np.average(ramps, axis=0, weights=self.counts[:-1])
        is_missing = np.arange(self.missing + 1) == self.missing
        return np.c_[self.scores, np.pad(ramps, ((0, 1), (0, 0))), is_missing]

    def tokens(self, values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's token, and whether it is unlike any that the column holds."""
        numbers = self._as_trained(values)
        is_missing = np.isnan(numbers)
        bins = np.searchsorted(self.quantiles[:-1, -1], numbers)
        is_new = (numbers < self.quantiles[0, 0]) | (numbers > self.quantiles[-1, -1])
        if not self.counts[-1]:  # nothing is known about missing cells, so they count as typical
            return np.where(is_missing, self.counts.argmax(), bins), is_new | is_missing
        return np.where(is_missing, self.missing, bins), is_new

    def _as_trained(self, values: pd.Series) -> np.ndarray:
        """So that 1.65 falls into one bin, in single precision or in double."""
        if is_single(self.dtype):
            return as_floats(values).astype(np.float32).astype(float)
        return as_floats(widened(values))

    def is_near(self, values: pd.Series) -> np.ndarray:
        """Whether a number lies no further out than the training rows' own extremes may."""
        numbers, lowest, highest = as_floats(values), self.quantiles[0], self.quantiles[-1]
        room = 0 if values.dtype.kind == "M" else _TAIL_WIDTHS  # a later date is always news
        is_low = numbers < lowest[0] - room * np.ptp(lowest)
        return ~(is_low | (numbers > highest[-1] + room * np.ptp(highest)))

    def rewrite(
        self, values: pd.Series, old: np.ndarray, new: np.ndarray, draws: np.ndarray
    ) -> pd.Series:
        """Move the cells whose token changed, each to the same place within its new bin.

        A cell whose old token is -1 has no place, like a missing one.
        """
        rows = np.flatnonzero(old != new)
        old, bins = old[rows], new[rows].clip(max=self.missing - 1)
        ladder = np.arange(self.missing)[:, None] + np.linspace(0, _LAST_PLACE, _QUANTILES)
        rungs, quantiles = ladder.ravel(), self.quantiles.ravel()
        places = (np.interp(self._as_trained(values.iloc[rows]), quantiles, rungs) - old).clip(0, 1)
        has_no_place = np.r_[self.is_stepped, True][old]
        places = np.where(has_no_place, draws[rows] * _LAST_PLACE, places)
        between = np.interp(bins + places, rungs, quantiles)
        nearest = self.quantiles[bins, np.round(places * (_QUANTILES - 1)).astype(int)]
        numbers = self._on_the_grid(np.where(self.is_stepped[bins], nearest, between))
        numbers[new[rows] == self.missing] = np.nan
        return with_numbers(values, rows, numbers)

    def _on_the_grid(self, numbers: np.ndarray) -> np.ndarray:
        if not self.step:
            return numbers
        return (np.round(numbers / self.step) * self.step).round(self.decimals)


def _upper_edges(ordered: np.ndarray) -> np.ndarray:
    """Evenly spaced in normal scores, so that strongly related columns stay so in the tails."""
    distinct, counts = np.unique(ordered, return_counts=True)
    if len(distinct) <= max(_FEW_TOKENS, _n_bins(len(ordered))):
        return distinct
    spikes = np.flatnonzero(counts >= _SPIKE_SHARE * len(ordered))
    rest = ordered[~np.isin(ordered, distinct[spikes])]
    cuts = np.empty(0)
    if len(rest) > 2 * _TAIL_ROWS:
        furthest = min(_FURTHEST_SCORE, -ndtri(_TAIL_ROWS / len(rest)))
        places = ndtr(np.linspace(-furthest, furthest, _n_bins(len(rest)) - 1))
        cuts = np.quantile(rest, places, method="lower")
    return np.unique(np.r_[cuts, distinct[spikes], distinct[spikes - 1], distinct[-1]])


def _n_bins(n_rows: int) -> int:
    return int(np.clip(np.sqrt(n_rows), _FEWEST_BINS, _MOST_BINS))


def _repeats_few_values(part: np.ndarray) -> bool:
    n_distinct = len(np.unique(part))
    return n_distinct < _QUANTILES and (n_distinct == 1 or 2 * n_distinct <= len(part))


Column = NumberColumn | LabelColumn


@dataclass(frozen=True)
class Schema:
    """Tables given to it have these columns, in this order."""

    columns: list[Column]

    @classmethod
    def fit(cls, table: pd.DataFrame, people: np.ndarray | None = None) -> "Schema":
        return cls([fit_column(values, people) for _, values in table.items()])

    def take(self, numbers: list[int]) -> "Schema":
        return Schema([self.columns[number] for number in numbers])

    def typed(self, cells: Columns) -> Columns:
        """With numbers wherever there were numbers in training."""
        typed = []
        for column, values in zip(self.columns, cells, strict=True):
            if isinstance(column, NumberColumn) and not holds_numbers(values):
                values = values.astype(float) if values.isna().all() else values.infer_objects()
                if not holds_numbers(values):
                    raise InputError(
                        f"The column {values.name!r} is {values.dtype}; was {column.dtype}."
                    )
            typed.append(values)
        return typed

    def tokens(self, cells: Columns) -> tuple[np.ndarray, np.ndarray]:
        """(rows, columns) of tokens, and of whether a cell is unlike any that its column holds."""
        found = [column.tokens(values) for column, values in zip(self.columns, cells, strict=True)]
        tokens, is_new = map(np.column_stack, zip(*found, strict=True))
        return tokens, is_new

    def unknown_cells(self, cells: Columns, is_new: np.ndarray) -> np.ndarray:
        """Those of the new cells that hold a value which no token stands for."""
        is_unknown = is_new.copy()
        for number in np.flatnonzero(is_new.any(axis=0)):
            column, values = self.columns[number], cells[number]
            is_unknown[:, number] &= values.notna().to_numpy()
            if isinstance(column, NumberColumn):
                is_unknown[:, number] &= ~column.is_near(values)
        return is_unknown

    @cached_property
    def _bases(self) -> list[Tensor]:
        return [torch.tensor(column.basis, dtype=torch.float32) for column in self.columns]

    def features(self, tokens: np.ndarray) -> Tensor:
        """(rows, features), for a network."""
        parts = zip(self._bases, torch.from_numpy(tokens).T, strict=True)
        return torch.cat([torch.zeros(len(tokens), 1), *(basis[t] for basis, t in parts)], dim=1)

    def token_vectors(self, weights: Tensor) -> Tensor:
        """(all columns' tokens, outputs): what each adds to `features(tokens) @ weights`."""
        parts = weights[1:].split([basis.shape[1] for basis in self._bases])
        return torch.cat([basis @ part for basis, part in zip(self._bases, parts, strict=True)])


def fit_column(values: pd.Series, people: np.ndarray | None) -> Column:
    values = values.infer_objects() if values.dtype == object else values
    return (NumberColumn if holds_numbers(values) else LabelColumn).fit(values, people)
