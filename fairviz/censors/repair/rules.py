"""The rules that a table's rows obey, and how a repair keeps them.

A column that follows from others is not repaired itself. Its rest is: what it holds beyond its
formula, such as nothing for a total, or the length of a stay for its end. The column is then
worked out again.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import Literal

import numpy as np
import pandas as pd

from fairviz.data.ages import YEAR, find_ages
from fairviz.data.columnwise import Columns, columns_of
from fairviz.data.floats import (
    as_floats,
    grid_of,
    holds_numbers,
    whole_years,
    with_numbers,
    years_later,
)
from fairviz.data.formulas import FEW_VALUES, Formula, find_formulas, near_formulas

_ALWAYS = 0.98  # of the rows; the others are slips
_MOSTLY = 0.9  # a formula that holds less often is used only if that gives the group away
_MOST_RARE_TERMS = 2  # of such a formula; a longer one holds now and then by chance
_FAR_BELOW = 0.5  # an amount that stays under this share of another is merely the smaller one
_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS = 30, 20_000, 60
_BY_CHANCE = 10  # rows that would break an order if it were none, to believe in it
# A span's spread beside its end's, below which the span is what is repaired. Later dates lie past
# all that a repair has seen, but the days between them do not.
_TIGHT, _TIGHT_FOR_DATES = 0.5, 0.85


@dataclass(frozen=True)
class Order:
    earlier: int
    later: int
    is_strict: bool
    years: int = 0  # that lie between two dates at the least, as between birth and hiring

    def is_broken(self, numbers: np.ndarray) -> np.ndarray:
        earlier, later = numbers[:, self.earlier], numbers[:, self.later]
        if self.years:
            return whole_years(earlier, later) < self.years
        return earlier >= later if self.is_strict else earlier > later

    def text(self, names: list[str]) -> str:
        if self.years:
            return f"{names[self.earlier]} + {self.years} year(s) ≤ {names[self.later]}"
        return f"{names[self.earlier]} {'<' if self.is_strict else '≤'} {names[self.later]}"


@dataclass(frozen=True)
class Rules:
    """Columns are known by their number."""

    derived: list[Formula] = field(default_factory=list)  # each after those that it needs
    formulas: list[Formula] = field(default_factory=list)  # all that hold in nearly every row
    orders: list[Order] = field(default_factory=list)
    never_negative: list[int] = field(default_factory=list)  # of the derived columns
    texts: list[str] = field(default_factory=list)  # the rules, for people

    @classmethod
    def find(
        cls,
        table: pd.DataFrame,
        fixed: list[int],
        per_person: list[int],
        tells: Callable[[int, np.ndarray], bool],
    ) -> "Rules":
        """No column in `fixed` is worked out again, and one in `per_person` only from its like.

        `tells` says whether a rest gives away more of the groups than its column's own value.
        """
        numbers = _numbers(columns_of(table))
        dates = [number for number, dtype in enumerate(table.dtypes) if dtype.kind == "M"]
        ages = list(find_ages(numbers, dates))
        found, some = [*ages, *find_formulas(numbers)], numbers[:_MOST_ROWS]
        near = [each for each in _near(table, numbers) if tells(each.result, each.rest(numbers))]
        found = [each for each in found if not _is_rounded_form(each, near, found)]
        formulas = [each for each in found if _share(each, some) >= _ALWAYS]
        sure = [each for each in found if _share(each, some) >= _MOSTLY]
        short = (each for each in found if each not in sure and _is_plain(each, some))
        # Only whether it holds counts. The size of such a rest merely repeats its terms.
        partial = [each for each in short if tells(each.result, np.sign(each.rest(numbers)))]
        orders = _needed(list(_orders(table, some)), formulas, some)

        spans = _spans(orders, some, dates)
        usable = [
            each
            for each in (*sure, *spans, *partial, *near)
            if each.result not in per_person or each.columns <= set(per_person)
        ]
        chosen = _without_circles(usable, [*fixed, *_counted_from(ages)])
        formulas = _not_implied(formulas, chosen, some)
        texts = _texts([each for each in chosen if each not in spans] + formulas, orders, table)
        derived = [_defined_everywhere(each, numbers) for each in chosen]
        never_negative = [f.result for f in derived if not (numbers[:, f.result] < 0).any()]
        return cls(derived, formulas, orders, never_negative, texts)

    def frozen(self, fixed: list[int]) -> list[int]:
        """The columns that must stay too, since a fixed one follows from them."""
        results = {each.result for each in self.derived}
        bound = (each for each in self.formulas if each.result in fixed)
        return sorted({n for each in bound if not each.columns & results for n in each.terms})

    def basis(self, table: Columns) -> Columns:
        """With each derived column's rest in its place."""
        basis = list(table)
        numbers = _numbers(table) if self.derived else np.empty(0)
        for formula in self.derived:
            own = table[formula.result]
            basis[formula.result] = pd.Series(formula.rest(numbers), own.index, name=own.name)
        return basis

    def by_whole_years(self, basis: Columns, repaired: Columns) -> Columns:
        """A date of birth keeps its day, so that the age beside it is right in any month's file."""
        result = list(repaired)
        for number in _counted_from(self.derived):
            old, new = (as_floats(each[number]) for each in (basis, repaired))
            rows = np.flatnonzero(np.abs(new - old) > 0)
            moved = years_later(old[rows], np.round((new - old)[rows] / YEAR))
            result[number] = with_numbers(repaired[number], rows, moved)
        return result

    def restore(self, table: Columns, basis: Columns) -> Columns:
        """`table` as its changed basis has it. A derived cell stays unless what makes it moved."""
        if not self.derived:
            return basis
        restored, old, new = list(basis), _numbers(table), _numbers(basis)
        for formula in self.derived:
            result, rest = formula.result, new[:, formula.result].copy()
            made, was_made = formula.evaluate(new), formula.evaluate(old)
            old_rest = formula.rest(old)
            has_moved = _differ(made, was_made) | _differ(rest, old_rest)
            has_moved &= ~(np.isnan(rest) & np.isnan(old_rest))
            has_moved &= ~(np.isnan(made) & np.isnan(was_made))
            rows, new[:, result] = np.flatnonzero(has_moved), old[:, result]
            new[rows, result] = formula.with_rest(made[rows], rest[rows])
            restored[result] = with_numbers(table[result], rows, new[rows, result])
        return restored

    def newly_broken(self, before: Columns, after: Columns) -> np.ndarray:
        """The rows that break a rule which they obeyed before."""
        is_broken = np.zeros(len(before[0]), bool)
        if self.derived or self.formulas or self.orders:
            for was, is_now in zip(self._breaches(before), self._breaches(after), strict=True):
                is_broken |= is_now & ~was
        return np.flatnonzero(is_broken)

    def _breaches(self, table: Columns) -> Iterator[np.ndarray]:
        numbers = _numbers(table)
        yield from (np.abs(each.rest(numbers)) > 0 for each in self.formulas)
        yield from (each.is_broken(numbers) for each in self.orders)
        yield from (numbers[:, number] < 0 for number in self.never_negative)
        for each in self.derived:  # a division by 0
            yield np.isnan(each.evaluate(numbers)) & ~np.isnan(numbers[:, each.terms]).any(axis=1)


def _numbers(table: Columns) -> np.ndarray:
    """NaN throughout a column of labels."""
    numbers = np.full((max(map(len, table), default=0), len(table)), np.nan)
    for number, values in enumerate(table):
        if holds_numbers(values):
            numbers[:, number] = as_floats(values)
    return numbers


def _counted_from(formulas: list[Formula]) -> list[int]:
    """The dates from which an age is counted up to the day on which the file was made."""
    return [each.terms[0] for each in formulas if each.is_age and len(each.terms) == 1]


def _differ(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    differs: np.ndarray = (left != right) & ~(np.isnan(left) & np.isnan(right))
    return differs


def _share(formula: Formula, numbers: np.ndarray) -> float:
    """Where most results are 0, a formula must hold for the others too."""
    others = numbers[numbers[:, formula.result] != 0]
    return min(formula.share(numbers), formula.share(others))


def _is_plain(formula: Formula, numbers: np.ndarray) -> bool:
    """Short, and between amounts, so that a person would recognise it."""
    n_values = [len(np.unique(numbers[:, each])) for each in formula.terms]
    return len(n_values) <= _MOST_RARE_TERMS and min(n_values) > FEW_VALUES


def _near(table: pd.DataFrame, numbers: np.ndarray) -> Iterator[Formula]:
    """Between amounts, and with a rest wherever there is a result."""
    is_amount = np.array([dtype.kind not in "Mm" for dtype in table.dtypes])
    for each in near_formulas(np.where(is_amount, numbers, np.nan)):
        if np.array_equal(np.isnan(each.rest(numbers)), np.isnan(numbers[:, each.result])):
            yield each


def _is_rounded_form(formula: Formula, near: list[Formula], found: list[Formula]) -> bool:
    """Whether it holds only since its result is coarse, as weeks do in pay ÷ (20 × hours)."""
    results = {each.result for each in found if each.columns == formula.columns}
    return any(each.columns == formula.columns and each.result not in results for each in near)


def _defined_everywhere(formula: Formula, numbers: np.ndarray) -> Formula:
    """So that a rest is blank only where the table is, and a repair has no other gap to copy."""
    is_undefined = np.isnan(formula.evaluate(numbers))
    # A later file may leave a bonus of 0 blank, and the total must still follow its other parts.
    otherwise: Literal["zero", "partial"] = (
        "zero" if formula.is_product or formula.is_age else "partial"
    )
    if not is_undefined.any():
        return replace(formula, where_undefined="partial") if otherwise == "partial" else formula
    is_blank = np.isnan(numbers[:, formula.result])
    if np.array_equal(is_undefined, is_blank):
        return replace(formula, where_undefined="blank")
    return formula if is_blank[is_undefined].all() else replace(formula, where_undefined=otherwise)


def _texts(formulas: list[Formula], orders: list[Order], table: pd.DataFrame) -> list[str]:
    """Each relation once, in its first form."""
    names, numbers = list(map(str, table)), _numbers(columns_of(table.head(_MOST_ROWS)))
    texts: dict[frozenset[int], str] = {}
    for each in formulas:
        text = each.text(names, table.dtypes.iloc[each.result].kind in "Mm")
        if not each.is_near and (share := _share(each, numbers)) < _ALWAYS:
            text += f" in {share:.0%} of the rows"
        texts.setdefault(each.columns, text)
    return [*texts.values(), *(each.text(names) for each in orders)]


def _not_implied(
    formulas: list[Formula], derived: list[Formula], numbers: np.ndarray
) -> list[Formula]:
    """Less any other that holds anyway, once the derived columns are worked out."""
    mixed = np.random.default_rng(0).permuted(numbers, axis=0)
    for each in derived:
        mixed[:, each.result] = each.evaluate(mixed)
    own = {each.columns for each in derived}
    return [f for f in formulas if f.columns in own or _share(f, mixed) < _share(f, numbers)]


def _needed(orders: list[Order], formulas: list[Formula], numbers: np.ndarray) -> list[Order]:
    """Less those that a formula or two other orders keep already."""
    pairs = {(each.earlier, each.later) for each in orders}
    gapless = set(np.flatnonzero(~np.isnan(numbers).any(axis=0)).tolist())

    def is_implied(start: int, end: int) -> bool:
        between = (n for n in gapless if (start, n) in pairs and (n, end) in pairs)
        is_chained = any((n, start) not in pairs and (end, n) not in pairs for n in between)
        return is_chained or any({start, end} <= each.columns <= gapless for each in formulas)

    return [each for each in orders if not is_implied(each.earlier, each.later)]


def _orders(table: pd.DataFrame, numbers: np.ndarray) -> Iterator[Order]:
    """Those that the columns' ranges alone do not explain."""
    kinds = ["f" if dtype.kind in "iu" else dtype.kind for dtype in table.dtypes]
    ordered = [number for number, kind in enumerate(kinds) if kind in "fMm"][:_MOST_COLUMNS]
    shuffled = np.random.default_rng(0).permuted(numbers, axis=0)
    for earlier, later in itertools.permutations(ordered, 2):
        n_rows = np.isfinite(numbers[:, [earlier, later]]).all(axis=1).sum()
        if kinds[earlier] != kinds[later] or n_rows < _FEWEST_ROWS:
            continue
        if kinds[earlier] == "f" and _is_far_below(numbers[:, earlier], numbers[:, later]):
            continue
        options = [Order(earlier, later, True), Order(earlier, later, False)]
        if kinds[earlier] == "M":
            years = int(np.nanmin(whole_years(numbers[:, earlier], numbers[:, later])))
            options = [Order(earlier, later, True, years)] * (years > 0) + options
        for order in options:
            n_slips, by_chance = (order.is_broken(rows).sum() for rows in (numbers, shuffled))
            allowed = 0 if order.is_strict else (1 - _ALWAYS) * by_chance
            if by_chance >= _BY_CHANCE and n_slips <= allowed:
                yield order
                break


def _is_far_below(small: np.ndarray, large: np.ndarray) -> bool:
    """As a tax is below a price. An order that never comes close to binding is an accident."""
    rows = np.isfinite(small + large) & (large != 0)
    is_near = (np.abs(large - small) < _FAR_BELOW * np.abs(large))[rows]
    return bool(is_near.sum() <= (1 - _ALWAYS) * rows.sum())


def _spans(orders: list[Order], numbers: np.ndarray, dates: list[int]) -> list[Formula]:
    """An end as its start plus a rest, the tightest first, and then the other way round."""
    spreads = {}
    for order in orders:
        end = numbers[:, order.later]
        spread = np.nanstd(end - numbers[:, order.earlier]) / (np.nanstd(end) or 1)
        if spread < (_TIGHT_FOR_DATES if order.later in dates else _TIGHT):
            spreads[order] = spread
    pairs = [(each.later, each.earlier) for each in sorted(spreads, key=spreads.__getitem__)]
    return [
        Formula(result, [term], [1.0], 0.0, False, grid_of(numbers[:, [result, term]])[0])
        for result, term in (*pairs, *(pair[::-1] for pair in pairs))
    ]


def _without_circles(formulas: list[Formula], fixed: list[int]) -> list[Formula]:
    """The first for each column that adds something, in the order in which they are worked out."""
    chosen: dict[int, Formula] = {}
    for formula in formulas:
        is_covered = any(formula.columns <= each.columns for each in chosen.values())
        if formula.result not in (*fixed, *chosen) and not is_covered:
            try:
                chosen = _in_working_order(chosen | {formula.result: formula})
            except CycleError:
                continue
    return list(chosen.values())


def _in_working_order(formulas: dict[int, Formula]) -> dict[int, Formula]:
    order = TopologicalSorter({result: each.terms for result, each in formulas.items()})
    return {number: formulas[number] for number in order.static_order() if number in formulas}
