"""A column of numbers, dates or durations as ordered tokens, and back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from fairviz.data.blending import blended
from fairviz.data.floats import as_floats, grid_of, with_numbers

_FEWEST_BINS, _MOST_BINS = 12, 44
_TAIL_ROWS, _FURTHEST_SCORE = 12, 2.9  # the outermost bins' size, and their normal score
_TAIL_WIDTHS = 1.5  # of an outermost bin; blending draws its end in by about one
_SPIKE_SHARE = 0.04  # a value this common, such as zero, is a token of its own
_QUANTILES = 17  # for each bin
_ROWS_PER_RAMP, _FEWEST_RAMPS, _MOST_RAMPS = 300, 3, 24
_FEW_TOKENS = 17  # so few may be a code, whose every step matters
_LAST_PLACE = 0.999  # within a bin, so that it stays short of the next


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
        numbers = as_floats(values)
        is_missing = np.isnan(numbers)
        bins = np.searchsorted(self.quantiles[:-1, -1], numbers)
        is_new = (numbers < self.quantiles[0, 0]) | (numbers > self.quantiles[-1, -1])
        if not self.counts[-1]:  # nothing is known about missing cells, so they count as typical
            return np.where(is_missing, self.counts.argmax(), bins), is_new | is_missing
        return np.where(is_missing, self.missing, bins), is_new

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
        places = (np.interp(as_floats(values.iloc[rows]), quantiles, rungs) - old).clip(0, 1)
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
