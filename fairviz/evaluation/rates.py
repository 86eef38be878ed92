"""How often each group gets a yes, with 95% intervals on the rates, their gap and their ratio."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairviz.evaluation.bounds import ERROR_RATE, wilson
from fairviz.groups import Groups

FOUR_FIFTHS = 0.8


@dataclass(frozen=True)
class Estimate:
    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class GroupRate:
    name: str
    rows: int
    rate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Rates:
    """Of the groups that have rows. Two groups' Wilson intervals combine by Zou and Donner's rule.

    The gap and the ratio are those of the worst pair, so the bound that could make them look worse
    than they are is corrected for the number of pairs.
    """

    names: list[str]
    rows: np.ndarray
    rates: np.ndarray
    independent_rows: np.ndarray

    @classmethod
    def of(cls, chosen: np.ndarray, groups: Groups) -> "Rates":
        """`chosen` is 0 or 1 for each row, or its chance where a tie is drawn by lot."""
        present = np.flatnonzero(groups.counts)
        rows, names = groups.counts[present], [groups.names[number] for number in present]
        rates = np.bincount(groups.index, chosen, groups.n_groups)[present] / rows
        return cls(names, rows, rates.clip(0, 1), groups.independent_counts[present])

    @cached_property
    def groups(self) -> list[GroupRate]:
        figures = zip(self.names, self.rows, self.rates, *self._bounds(1), strict=True)
        return [GroupRate(name, int(rows), *map(float, rest)) for name, rows, *rest in figures]

    @property
    def lowest(self) -> GroupRate:
        return self.groups[self.rates.argmin()]

    @property
    def highest(self) -> GroupRate:
        return self.groups[len(self.rates) - 1 - self.rates[::-1].argmax()]

    @cached_property
    def gap(self) -> Estimate:
        """The highest rate less the lowest."""
        differences = self.rates[:, None] - self.rates
        lower, upper = self._bounds(self._n_pairs)
        least = differences - np.hypot((self.rates - lower)[:, None], upper - self.rates)
        lower, upper = self._bounds(1)
        most = differences + np.hypot((upper - self.rates)[:, None], self.rates - lower)
        least, most = least[self._pairs].max(initial=0), most[self._pairs].max(initial=0)
        return Estimate(float(differences.max()), float(least), min(1.0, float(most)))

    @cached_property
    def ratio(self) -> Estimate:
        """The impact ratio: the lowest rate over the highest."""
        if not self.rates.any():
            return Estimate(1.0, 0.0, 1.0)
        upper = 1 / self._least_ratios(self._n_pairs).max(initial=1)
        value = self.rates.min() / self.rates.max()
        return Estimate(float(value), float(self._least_ratios(1).min(initial=1)), float(upper))

    def beside_highest(self, name: str) -> Estimate:
        """One group's own impact ratio."""
        pair = list({self.names.index(each) for each in (name, self.highest.name)})
        names = [self.names[number] for number in pair]
        return Rates(names, self.rows[pair], self.rates[pair], self.independent_rows[pair]).ratio

    @property
    def _pairs(self) -> np.ndarray:
        return ~np.eye(len(self.rates), dtype=bool)

    @property
    def _n_pairs(self) -> int:
        return max(1, math.comb(len(self.rates), 2))

    def _bounds(self, n_looks: int) -> np.ndarray:
        """(2, groups)."""
        pairs = zip(self.rates, self.independent_rows, strict=True)
        found = [wilson(rate * rows, rows, ERROR_RATE / 2 / n_looks) for rate, rows in pairs]
        return np.array(found).T.clip(0, 1)

    def _least_ratios(self, n_looks: int) -> np.ndarray:
        """A lower bound on each rate over each other."""
        lower, upper = self._bounds(n_looks)
        above = (lower * (2 * self.rates - lower))[:, None].clip(0)
        below, products = upper * (2 * self.rates - upper), np.outer(self.rates, self.rates)
        divisors = products + np.sqrt((products**2 - above * below).clip(0))
        least: np.ndarray = (above / divisors.clip(1e-12))[self._pairs]
        return least
