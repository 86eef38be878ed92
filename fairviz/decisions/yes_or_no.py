"""Which values of a column of decisions mean yes, which mean no, and which need asking about."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.reading.columns import as_text
from fairviz.data.reading.grid import name_key
from fairviz.errors import InputError

YES, NO, UNDECIDED = "yes", "no", "undecided"
BLANK = "blank"

_TRUE, _FALSE = "1", "0"
_SPELLINGS = dict.fromkeys(["yes", "y", "true"], _TRUE) | dict.fromkeys(
    ["no", "n", "false"], _FALSE
)
_REFUSAL = re.compile(
    r"0|(reject|fail)(ed)?|(decline|refuse)d?|den(y|ied)|unsuccessful"
    r"|not (approved|accepted|admitted|granted|hired|selected|offered|shortlisted)"
)
_APPROVAL = re.compile(r"1|(approve|hire)d?|(accept|grant|select|offer|pass)(ed)?|admit(ted)?")
_NUMBER = r"[-+]?\d+(?:\.\d+|,\d\d?)?"
_BOUNDS = {
    rf">= ?({_NUMBER})|({_NUMBER})(?: or more| ?\+)": operator.ge,
    rf"<= ?({_NUMBER})|({_NUMBER}) or less": operator.le,
    rf"> ?({_NUMBER})": operator.gt,
    rf"< ?({_NUMBER})": operator.lt,
}
_MOST_LISTED = 12


@dataclass(frozen=True)
class Value:
    value: str  # as it is spelled; empty for a blank
    rows: int | None  # None where the count would give one person's decision away
    counted_as: str | None  # None where that is unclear

    @property
    def label(self) -> str:
        name = f"“{self.value[:40]}”" if self.value else BLANK
        return name if self.rows is None else f"{name} ({self.rows:,})"


@dataclass(frozen=True)
class Meanings:
    """The values that the user named, or bounds such as “4 or more”."""

    favourable: tuple[str, ...] = ()
    unfavourable: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()


def spellings(cells: pd.Series) -> pd.Series:
    """As text. Nothing is missing here, since a blank or a dash is often a refusal."""
    return as_text(cells).fillna("").str.strip()


def number_in(spelling: str) -> float | None:
    return float(spelling.replace(",", ".")) if re.fullmatch(_NUMBER, spelling) else None


def count_values(cells: pd.Series, meanings: Meanings) -> list[Value]:
    """Every spelling, the commonest first."""
    counts = (
        spellings(cells).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    )
    keys = {spelling: _key(spelling) for spelling in counts.index}
    present = set(keys.values())
    ways = _named_ways(present, meanings)
    if YES not in ways.values():
        wanted = " or ".join(f"“{each}”" for each in meanings.favourable)
        found = listed([Value(spelling, rows, None) for spelling, rows in counts.items()])
        raise InputError(f"No decision is {wanted}, so there is no ratio. They are {found}.")
    ways = dict.fromkeys(_plain_refusals(present, ways, meanings), NO) | ways
    return [Value(spelling, rows, ways.get(keys[spelling])) for spelling, rows in counts.items()]


def approvals(cells: pd.Series, values: list[Value]) -> np.ndarray:
    """1 for a yes, 0 for a no and NaN for undecided."""
    if unclear := [each for each in values if each.counted_as is None]:
        hint = f" An empty cell is named “{BLANK}”." if any(not v.value for v in unclear) else ""
        raise InputError(
            f"It is unclear how to count the decision(s) {listed(unclear)}. Name each as a yes "
            f"(--favourable), as a no (--unfavourable), or to be left out (--undecided).{hint}"
        )
    numbers = {YES: 1.0, NO: 0.0, UNDECIDED: np.nan}
    by_spelling = {each.value: numbers[each.counted_as] for each in values if each.counted_as}
    chosen: np.ndarray = spellings(cells).map(by_spelling).to_numpy(float)
    return chosen


def listed(values: Sequence[Value]) -> str:
    labels = ", ".join(each.label for each in values[:_MOST_LISTED])
    more = len(values) - _MOST_LISTED
    return f"{labels} and {more:,} more" if more > 0 else labels


def counting_sentence(values: Sequence[Value]) -> str:
    titles = {YES: "Counted as yes", NO: "Counted as no", UNDECIDED: "Left out as undecided"}
    parts = {title: [v for v in values if v.counted_as == way] for way, title in titles.items()}
    return " ".join(f"{title}: {listed(part)}." for title, part in parts.items() if part)


def _key(spelling: str) -> str:
    """Equal for spellings of one value, such as yes, Y, TRUE and 1.0."""
    key = name_key(spelling)
    number = number_in(key)
    return _SPELLINGS.get(key, key) if number is None else f"{number:.15g}"


def _named_ways(present: set[str], meanings: Meanings) -> dict[str, str]:
    ways: dict[str, str] = {}
    named = {YES: meanings.favourable, NO: meanings.unfavourable, UNDECIDED: meanings.undecided}
    for way, names in named.items():
        for name in names:
            for key in _matches(name, present):
                if ways.setdefault(key, way) != way:
                    raise InputError(f"“{name}” cannot count both as {ways[key]} and as {way}.")
    return ways


def _matches(name: str, present: set[str]) -> set[str]:
    key = _key(name)
    if key in present:
        return {key}
    if key == BLANK:
        return present & {""}
    for pattern, holds in _BOUNDS.items():
        if found := re.fullmatch(pattern, key):
            bound = float(found[found.lastindex or 0].replace(",", "."))
            return {each for each, number in _numbers(present).items() if holds(number, bound)}
    return set()


def _numbers(keys: set[str]) -> dict[str, float]:
    return {key: number for key in keys if (number := number_in(key)) is not None}


def _plain_refusals(present: set[str], ways: dict[str, str], meanings: Meanings) -> set[str]:
    """The values that can only be a no."""
    wanted = {key for key, way in ways.items() if way == YES}
    others = {key for key in present - wanted if ways.get(key) != UNDECIDED}
    # In a column such as “rejected”, the favourable value is itself a word of refusal.
    is_reversed = any(map(_REFUSAL.fullmatch, wanted))
    alike, opposite = (_REFUSAL, _APPROVAL) if is_reversed else (_APPROVAL, _REFUSAL)
    refusals = set(filter(opposite.fullmatch, others))
    wanted_numbers, other_numbers = _numbers(wanted), _numbers(others)
    are_numbers = wanted_numbers and other_numbers
    if len(others) == 1:
        return {key for key in others if are_numbers or not alike.fullmatch(key)}
    if not are_numbers:
        return refusals
    is_top = min(wanted_numbers.values()) > max(other_numbers.values())
    is_bound = any(re.fullmatch(p, _key(name)) for p in _BOUNDS for name in meanings.favourable)
    return refusals | set(other_numbers) if is_top or is_bound else refusals
