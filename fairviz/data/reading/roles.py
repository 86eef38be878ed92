"""What the user says the columns are for: the groups, the target and its favourable outcome."""

import itertools
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation

import numpy as np
import pandas as pd

from fairviz.data.reading.columns import Notation, parse_column
from fairviz.data.reading.dates import days
from fairviz.data.reading.grid import name_key
from fairviz.errors import InputError

FEWEST_TO_CUT = 7  # a number with fewer distinct values is a code for the group

HIGH, LOW = "high", "low"  # the answers for an amount

_MOST_NAMED = 12
_TRUTHS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Grouping:
    name: str
    cuts: tuple[float, ...] = ()  # each starts a new band of a numeric column
    merged: tuple[str, ...] = ()  # labels that form one group
    cuts_dates: bool = False  # the cuts are days since 1970
    also_merged: tuple[tuple[str, ...], ...] = ()  # further sets, which form one group each

    @classmethod
    def merging(cls, name: str, sets: Sequence[Sequence[str]]) -> "Grouping":
        keys = [key for labels in sets for key in set(map(name_key, labels))]
        for label in itertools.chain(*sets):
            if keys.count(name_key(label)) > 1:
                raise InputError(f"“{label}” of “{name}” cannot be merged into two groups.")
        first, *others = [*map(tuple, sets)] or [()]
        return cls(name, merged=first, also_merged=tuple(others))

    @property
    def sets(self) -> list[tuple[str, ...]]:
        return [self.merged, *self.also_merged] if self.merged else []

    @property
    def kind(self) -> str:
        return "date" if self.cuts_dates else "number" if self.cuts else "category"

    @property
    def typed_cuts(self) -> list[str]:
        return [self._text(cut) for cut in self.cuts]

    def label(self, values: pd.Series, notation: Notation) -> pd.Series:
        """Each row's group, or NaN."""
        if self.cuts:
            numbers = parse_column(values, self.kind, notation).values
            numbers = days(numbers) if self.cuts_dates else numbers
            edges = [-np.inf, *sorted(set(self.cuts)), np.inf]
            names = [self._band(*pair) for pair in itertools.pairwise(edges)]
            return pd.cut(numbers, edges, right=False, labels=names).astype("str")
        labels = parse_column(values, "category", notation).values
        spellings = {name_key(label): label for label in labels.dropna().unique()}
        for typed in self.sets:
            merged = [spellings.get(name_key(label), label) for label in typed]
            labels = labels.mask(labels.isin(merged), " or ".join(sorted(merged)))
        return labels

    def check(self, labels: pd.Series, notation: Notation) -> None:
        known = {name_key(v) for v in parse_column(labels, "category", notation).values.unique()}
        if unknown := [each for each in itertools.chain(*self.sets) if name_key(each) not in known]:
            raise InputError(f"The column “{self.name}” has no group “{unknown[0]}” to merge.")

    def cut_at(self, typed: list[str]) -> "Grouping":
        """Numbers, or for a column of dates, years or dates such as 1980-01-31."""
        with suppress(ValueError):
            cuts = [_day(each) if self.cuts_dates else float(each) for each in typed]
            if cuts and all(map(math.isfinite, cuts)):
                return replace(self, cuts=tuple(cuts), merged=(), also_merged=())
        expected = "dates such as 1980 or 1995-07-01" if self.cuts_dates else "numbers such as 30"
        raise InputError(f"Got the cut points “{' '.join(typed)}”; expected {expected}.")

    def _text(self, cut: float) -> str:
        return str(np.datetime64(int(cut), "D")) if self.cuts_dates else f"{cut:.10g}"

    def _band(self, low: float, high: float) -> str:
        below, above = ("before", "and later") if self.cuts_dates else ("under", "and over")
        if low == -np.inf:
            return f"{below} {self._text(high)}"
        if high == np.inf:
            return f"{self._text(low)} {above}"
        return f"{self._text(low)} to {below} {self._text(high)}"


def _day(typed: str) -> float:
    if not re.fullmatch(r"\d{4}(-\d\d){0,2}", typed.strip()):
        raise ValueError
    return float(np.datetime64(typed.strip(), "D").astype(int))


def default_cuts(numbers: pd.Series) -> tuple[float, ...]:
    """The median, or none if the values are few enough to be the groups themselves."""
    distinct = np.unique(numbers.dropna())
    if len(distinct) < FEWEST_TO_CUT:
        return ()
    return (float(max(numbers.quantile(0.5, interpolation="higher"), distinct[1])),)


@dataclass(frozen=True)
class Roles:
    protected: tuple[Grouping, ...] = ()
    target: str | None = None
    left_out: tuple[str, ...] = ()
    carried: tuple[str, ...] = ()  # copied into downloads as they are
    split_by: str | None = None
    kinds: tuple[tuple[str, str], ...] = ()  # where they differ from the proposed ones
    decimal: str | None = None
    day_first: bool | None = None
    id: str | None = None  # names each row's person, so that noise can be repeated
    not_missing: tuple[str, ...] = ()
    target_is_amount: bool = False  # and not a set of classes
    favourable: str | None = None  # the target's value that people want; for an amount, high or low
    nobody: tuple[str, ...] = ()  # values of `split_by`, such as “unknown”, that join no rows

    @property
    def notation(self) -> Notation:
        return Notation(self.decimal, self.day_first, self.not_missing)

    def reading(self, notation: Notation) -> "Roles":
        """With these choices of how to read the cells."""
        decimal, day_first, not_missing = notation.decimal, notation.day_first, notation.not_missing
        return replace(self, decimal=decimal, day_first=day_first, not_missing=not_missing)


def check_has_outcomes(kind: str, *, has_target: bool) -> None:
    if kind == "images":
        raise InputError("Images get no approval rates, so they take no favourable outcome.")
    if not has_target:
        raise InputError("A favourable outcome needs a target (--target).")


def find_answer(wanted: str, target: str, answers: Sequence[str]) -> str:
    """The one of `answers` that is meant."""
    for key in (name_key, _value):
        if len(alike := [each for each in answers if key(each) == key(wanted)]) == 1:
            return alike[0]
    named = " or ".join(f"“{each}”" for each in answers[:_MOST_NAMED])
    more = f", or one of {len(answers) - _MOST_NAMED} more" if len(answers) > _MOST_NAMED else ""
    raise InputError(
        f"Got “{wanted}” as the favourable outcome of “{target}”; expected {named}{more}."
    )


def find_outcome(wanted: str, target: str, outcomes: Sequence[str], *, is_amount: bool) -> str:
    """An amount's outcomes are its two halves, of which the lower is named “under …”."""
    if not is_amount:
        return find_answer(wanted, target, outcomes)
    is_low = find_answer(wanted, target, (HIGH, LOW)) == LOW
    return sorted(outcomes, key=lambda half: half.startswith("under ") == is_low)[-1]


def _value(label: str) -> Decimal | str:
    """Equal for 1, 1.0, 1,0 and TRUE, which programs write for one another."""
    key = name_key(label)
    with suppress(InvalidOperation):
        if (number := Decimal(_TRUTHS.get(key, key).replace(",", "."))).is_finite():
            return number
    return key
