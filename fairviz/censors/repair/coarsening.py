"""Hiding the clues that are finer than a repair can see, by making their columns coarser.

The repair sees a number only by its bin, and a label only if it is common. A salary that ends in
00, a visit at a weekend, one postcode among hundreds or the step of a running total would pass
through it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fairviz.censors.repair.tokens import LabelColumn, fit_column
from fairviz.data.columnwise import Columns, labels_in
from fairviz.data.encoding import OTHER
from fairviz.data.floats import as_floats, grid_of, holds_numbers, wall_clock, with_numbers
from fairviz.data.reading.columns import as_text
from fairviz.evaluation.clues import Clue
from fairviz.groups import Groups

_PERIODS = {"min": "minute", "h": "hour", "D": "day", "W": "week", "M": "month", "Y": "year"}
_DURATIONS = {60: "minute", 900: "quarter of an hour", 3_600: "hour", 86_400: "day"}
_FINEST_DIGITS = 4  # below a column's spread, where its numbers have no grid
_LONGEST_PREFIX = 8
_MOSTLY = 0.25  # of the cells; if more labels are rare, a code's first characters say more
_FOLDS = 5
_SURELY = 3.8  # standard errors; a column has dozens of clues
_FAINT = 0.015  # of leakage; what a column may still give away once it is coarse enough


@dataclass(frozen=True)
class Coarsening:
    """What is done to every cell of one column. With none of the four, the column is dropped."""

    column: int
    step: float = 0.0  # to round to
    period: str = ""  # a date becomes the start of its own
    prefix: int = 0  # the characters of a code that stay
    common: list[Any] = field(default_factory=list)  # the labels that stay; others are pooled

    @property
    def is_dropping(self) -> bool:
        return not (self.step or self.period or self.prefix or self.common)

    def apply(self, values: pd.Series) -> pd.Series:
        if self.prefix:
            return as_text(values).str.slice(0, self.prefix) + "*"
        if self.common:
            return _pooled(values, self.common)
        if self.is_dropping:
            return pd.Series(0.0, values.index, name=values.name)  # nothing to learn from
        if not holds_numbers(values):
            return values  # it is wholly blank
        if self.period:
            starts = wall_clock(values).dt.to_period(self.period).dt.start_time
            coarse = as_floats(starts)
        else:
            coarse = (np.floor(as_floats(values) / self.step + 0.5) * self.step).round(8)
        rows = np.flatnonzero(np.isfinite(coarse) & (coarse != as_floats(values)))
        return with_numbers(values, rows, coarse[rows])

    def text(self, is_duration: bool) -> str:
        if self.prefix:
            return f"cut to its first {self.prefix} character(s)"
        if self.common:
            return f"given as “{OTHER}” where its label is rare"
        if self.period:
            return f"given as the start of its {_PERIODS[self.period]}"
        unit = _DURATIONS.get(int(self.step)) if is_duration else None
        return f"rounded to the nearest {unit or f'{self.step:,.10g}'}"


def _pooled(values: pd.Series, common: list[Any]) -> pd.Series:
    if set(labels_in(values)).issubset([*common, None]):
        return values
    is_rare = values.notna() & ~values.isin(common)
    if isinstance(values.dtype, pd.CategoricalDtype):
        pooled = values.cat.set_categories(values.cat.categories.union([OTHER], sort=False))
        return pooled.mask(is_rare, OTHER).cat.remove_unused_categories()
    is_text = pd.api.types.is_string_dtype(values.dtype)
    return (values if is_text else values.astype(object)).mask(is_rare, OTHER)


def coarsened(table: Columns, coarsenings: list[Coarsening]) -> Columns:
    result = list(table)
    for each in coarsenings:
        result[each.column] = each.apply(table[each.column])
    return result


def find_coarsening(
    column: int, values: pd.Series, groups: Groups, leak_of: Callable[[pd.Series], float]
) -> Coarsening:
    """The finest after which `leak_of` finds next to nothing, or else dropping the column."""
    ladder = _ladder(column, values, groups)
    return next((e for e in ladder if leak_of(e.apply(values)) <= _FAINT), Coarsening(column))


def _ladder(column: int, values: pd.Series, groups: Groups) -> Iterator[Coarsening]:
    """From the finest to the coarsest."""
    if values.dtype.kind == "M":
        yield from (Coarsening(column, period=period) for period in _PERIODS)
    elif values.dtype.kind == "m":
        yield from (Coarsening(column, step=seconds) for seconds in _DURATIONS)
    elif holds_numbers(values):
        numbers = as_floats(values)
        numbers = numbers[np.isfinite(numbers)]
        finest = grid_of(numbers)[0] or numbers.std() / 10**_FINEST_DIGITS
        powers = np.arange(np.floor(np.log10(finest)) + 1, np.log10(np.ptp(numbers)) + 2)
        yield from (Coarsening(column, step=float(f"1e{power:.0f}")) for power in powers)
    else:
        if rare_share(values, groups) < _MOSTLY:
            yield pooling(column, values, groups)
        if (texts := as_text(values).dropna()).str.contains(r"\d").mean() > 0.9:  # a code
            longest = min(int(texts.str.len().median()) - 1, _LONGEST_PREFIX)
            yield from (Coarsening(column, prefix=length) for length in range(longest, 0, -1))


def pooling(column: int, values: pd.Series, groups: Groups) -> Coarsening:
    labels = LabelColumn.fit(values, groups.people)
    return Coarsening(column, common=labels.labels[: labels.rare])


def rare_share(values: pd.Series, groups: Groups) -> float:
    """Of the cells, those whose label has no token of its own."""
    labels = LabelColumn.fit(values, groups.people)
    return float(labels.counts[labels.rare] / len(values))


def unseen_leak(values: pd.Series, groups: Groups, clues: list[Clue]) -> float:
    """Roughly the leakage beyond 0.5 that is left in a column's clues once its tokens say nothing.

    It is 0 if that could be luck.
    """
    people = groups.first_of_each_unit()
    column = fit_column(values, groups.people)
    tokens, known = column.tokens(values)[0][people], groups.take(people)
    members = np.eye(known.n_groups)[known.index]
    surprises = members - _means(members, tokens)[tokens]
    folds = known.split([1] * _FOLDS, 0)
    return max(
        (_explained(each.take(people), surprises, known, folds) for each in clues), default=0
    )


def _means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return _sums(values, labels, labels.max() + 1) / np.bincount(labels).clip(1)[:, None]


def _sums(values: np.ndarray, labels: np.ndarray, n_labels: int) -> np.ndarray:
    return np.array([np.bincount(labels, column, n_labels) for column in values.T]).T


def _explained(clue: Clue, surprises: np.ndarray, groups: Groups, folds: list[np.ndarray]) -> float:
    """How well the other rows with a row's label foretell the surprise of its group."""
    totals = _sums(surprises, clue.labels, len(clue.names))
    leanings = np.empty_like(surprises)
    for rows in folds:
        others = totals - _sums(surprises[rows], clue.labels[rows], len(clue.names))
        leanings[rows] = np.sign(others.round(9))[clue.labels[rows]]
    gains = (leanings - leanings.mean(axis=0)) * surprises
    is_sure = gains.sum(axis=0) > _SURELY * np.sqrt(np.square(gains).sum(axis=0))
    shares = groups.counts / len(surprises)
    return float((is_sure * gains.mean(axis=0) / (4 * shares * (1 - shares)).clip(1e-9)).max())
