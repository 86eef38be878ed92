"""How often each group gets a yes, with 95% intervals on the rates, their gap and their ratio."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from statistics import NormalDist

import numpy as np

from fairviz.errors import InputError
from fairviz.evaluation.bounds import ERROR_RATE, wilson
from fairviz.groups import SMALL_SHARE, Groups

FOUR_FIFTHS = 0.8


@dataclass(frozen=True)
class Estimate:
    value: float
    lower: float
    upper: float
    range: tuple[float, float] | None = None  # of the two estimates from probabilities


@dataclass(frozen=True)
class GroupRate:
    name: str
    rows: int
    rate: float  # NaN, like its bounds, if it would be one person's decision
    lower: float
    upper: float
    range: tuple[float, float] | None = None
    is_compared: bool = True


def check_min_ratio(min_ratio: float | None) -> None:
    if min_ratio is not None and not (isinstance(min_ratio, Real) and 0 < min_ratio <= 1):
        raise InputError(f"Got {min_ratio!r} as the lowest ratio; expected 0 to 1, such as 0.8.")


def large_groups(counts: np.ndarray, min_share: float) -> np.ndarray:
    is_large: np.ndarray = counts / counts.sum() >= min_share
    return is_large


def groups_to_compare(counts: np.ndarray) -> np.ndarray:
    """For a trained run: the large groups, or all of them if only one is large."""
    is_large = large_groups(counts, SMALL_SHARE)
    return is_large if is_large.sum() > 1 else np.ones_like(is_large)


@dataclass(frozen=True)
class GroupEstimates:
    """One estimate of every group's rate. Two intervals combine by Zou and Donner's rule."""

    rates: np.ndarray
    independent_rows: np.ndarray
    covariance: np.ndarray | None = None  # where a row counts towards several groups

    def take(self, groups: np.ndarray) -> "GroupEstimates":
        covariance = None if self.covariance is None else self.covariance[np.ix_(groups, groups)]
        return GroupEstimates(self.rates[groups], self.independent_rows[groups], covariance)

    @property
    def ratio(self) -> float:
        return float(self.rates.min() / self.rates.max()) if self.rates.any() else 1.0

    def bounds(self, n_looks: int) -> np.ndarray:
        """(2, groups). Wilson's, widened to the normal ones where there is a covariance."""
        error_rate = ERROR_RATE / 2 / n_looks
        pairs = zip(self.rates, self.independent_rows, strict=True)
        lower, upper = np.array([wilson(rate * rows, rows, error_rate) for rate, rows in pairs]).T
        if self.covariance is not None:
            margins = NormalDist().inv_cdf(1 - error_rate) * np.sqrt(self.covariance.diagonal())
            lower = np.minimum(lower, self.rates - margins)
            upper = np.maximum(upper, self.rates + margins)
        return np.array([lower, upper]).clip(0, 1)

    def least_differences(self, n_looks: int) -> np.ndarray:
        """A lower bound on each rate less each other."""
        below, above, shared = self._margins(n_looks)
        spread = np.sqrt((below**2 + above**2 - 2 * shared).clip(0))
        least: np.ndarray = self.rates[:, None] - self.rates - spread
        return least

    def least_ratios(self, n_looks: int) -> np.ndarray:
        """A lower bound on each rate over each other."""
        below, above, shared = self._margins(n_looks)
        top, bottom = (self.rates[:, None] ** 2 - below**2).clip(0), self.rates**2 - above**2
        products = np.outer(self.rates, self.rates) - shared
        divisors = products + np.sqrt((products**2 - top * bottom).clip(0))
        least: np.ndarray = top / divisors.clip(1e-12)
        return least

    def _margins(self, n_looks: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each pair: below the first rate, above the second, and what the two share."""
        lower, upper = self.bounds(n_looks)
        below, above = (self.rates - lower)[:, None], upper - self.rates
        if self.covariance is None:
            return below, above, np.zeros(1)
        errors = np.sqrt(self.covariance.diagonal()).clip(1e-12)
        return below, above, below * above * self.covariance / np.outer(errors, errors)


@dataclass(frozen=True)
class Rates:
    """Of the groups that have rows. Every interval covers all of the readings.

    The gap and the ratio are those of the worst pair among the compared groups, so the bound that
    could make them look worse than they are is corrected for the number of pairs.
    """

    names: list[str]
    rows: np.ndarray
    readings: tuple[GroupEstimates, ...]  # one, or two if the groups are given as probabilities
    is_large: np.ndarray
    # From probabilities: each group's lowest possible rate, and then each one's highest.
    extremes: GroupEstimates | None = None
    has_failing_group: bool = False  # a small one, which is compared for that reason

    @classmethod
    def of(cls, chosen: np.ndarray, groups: Groups, is_large: np.ndarray | None = None) -> "Rates":
        """`chosen` is 0 or 1 for each row, or its chance where a tie is drawn by lot."""
        is_large = groups_to_compare(groups.counts) if is_large is None else is_large
        present = np.flatnonzero(groups.counts)
        rows, names = groups.counts[present], [groups.names[number] for number in present]
        rates = np.bincount(groups.index, chosen, groups.n_groups)[present] / rows
        reading = GroupEstimates(rates.clip(0, 1), groups.independent_counts[present])
        return cls(names, rows, (reading,), is_large[present])

    def judging(self, min_ratio: float | None) -> "Rates":
        """With any small group compared too, if its own interval lies below the ratio."""
        if min_ratio is None or not (len(self._compared) and self.highest.rate):
            return self
        small = (g for g in self.groups if not g.is_compared and g.rate < self.highest.rate)
        failing = [g.name for g in small if self.beside_highest(g.name).upper < min_ratio]
        is_large = self.is_large | np.isin(self.names, failing)
        return replace(self, is_large=is_large, has_failing_group=True) if failing else self

    @property
    def is_range(self) -> bool:
        return len(self.readings) > 1

    @property
    def has_gap(self) -> bool:
        return len(self._compared) > 1

    @property
    def has_ratio(self) -> bool:
        return self.has_gap and all(each.rates.any() for each in self._compared_readings)

    @cached_property
    def groups(self) -> list[GroupRate]:
        if not self.names:
            return []
        rates = np.array([each.rates for each in self.readings])
        bounds = np.array([each.bounds(1) for each in self.readings])
        figures = np.c_[rates[self._worst], bounds[:, 0].min(axis=0), bounds[:, 1].max(axis=0)]
        groups = []
        for number, (name, rows) in enumerate(zip(self.names, self.rows.tolist(), strict=True)):
            if rows > 1:
                rate, lower, upper = figures[number].tolist()
                ends, is_large = self._range(rates[:, number].tolist()), bool(self.is_large[number])
                groups.append(GroupRate(name, rows, rate, lower, upper, ends, is_large))
            else:
                groups.append(GroupRate(name, rows, math.nan, math.nan, math.nan, None, False))
        return groups

    @property
    def lowest(self) -> GroupRate:
        return min((self.groups[number] for number in self._compared), key=lambda g: g.rate)

    @property
    def highest(self) -> GroupRate:
        return max((self.groups[number] for number in self._compared[::-1]), key=lambda g: g.rate)

    @cached_property
    def gap(self) -> Estimate:
        """The highest rate less the lowest."""
        assert self.has_gap
        readings = self._compared_readings
        gaps = [float(np.ptp(each.rates)) for each in readings]
        least = self._of_pairs([each.least_differences(self._n_pairs) for each in readings])
        most = -self._of_pairs([each.least_differences(1) for each in readings])
        lower, upper = float(least.max(initial=0)), min(1.0, float(most.max(initial=0)))
        return Estimate(max(gaps), lower, upper, self._range(gaps))

    @cached_property
    def ratio(self) -> Estimate:
        """The impact ratio: the lowest rate over the highest."""
        assert self.has_gap
        readings = self._compared_readings
        ratios = [each.ratio for each in readings]
        lower = self._of_pairs([each.least_ratios(1) for each in readings]).min(initial=1)
        if extremes := self._extremes_of(self._compared):
            count = len(self._compared)
            lower = self._of_pairs([extremes.least_ratios(1)[:count, count:]]).min(initial=lower)
        most = self._of_pairs([each.least_ratios(self._n_pairs) for each in readings])
        upper = 1 / most.max(initial=1)
        return Estimate(min(ratios), float(lower), float(upper), self._range(ratios))

    def beside_highest(self, name: str) -> Estimate:
        """The impact ratio of one other group and the highest, as if there were no more groups."""
        names = [name, self.highest.name]
        pair = np.array([self.names.index(each) for each in names])
        readings = tuple(each.take(pair) for each in self.readings)
        return Rates(
            names, self.rows[pair], readings, np.ones(2, bool), self._extremes_of(pair)
        ).ratio

    def _extremes_of(self, groups: np.ndarray) -> GroupEstimates | None:
        return self.extremes and self.extremes.take(np.r_[groups, groups + len(self.names)])

    @cached_property
    def _compared(self) -> np.ndarray:
        return np.flatnonzero(self.is_large & (self.rows > 1))

    @cached_property
    def _compared_readings(self) -> list[GroupEstimates]:
        return [each.take(self._compared) for each in self.readings]

    @property
    def _worst(self) -> int:
        """The reading in which the groups differ most."""
        return int(np.argmin([each.ratio for each in self._compared_readings]))

    @property
    def _n_pairs(self) -> int:
        return math.comb(len(self._compared), 2)

    def _of_pairs(self, lower_bounds: list[np.ndarray]) -> np.ndarray:
        """For each pair of different groups, the bound that holds in every reading."""
        least: np.ndarray = np.min(lower_bounds, axis=0)[~np.eye(len(self._compared), dtype=bool)]
        return least

    def _range(self, values: list[float]) -> tuple[float, float] | None:
        return (min(values), max(values)) if self.is_range else None
