"""Writing a value as its column is written, so that a changed cell does not stand out."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.floats import as_floats, holds_numbers, with_numbers
from fairviz.data.user.times import time_text

_SAMPLE = 300
_DIGITS = re.compile(r"\d(?:[\d.,'’ \u00a0\u202f\u2009]*\d)?|[.,]\d+")
_TOKEN = re.compile(r"\d+|[^\W\d]+|.")
_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?([+-])(\d\d):?(\d\d)?\s*$")
_EPOCH = pd.Timestamp(0, unit="s")

Speller = Callable[[Any], Any]


def cells_differ(before: pd.Series, after: pd.Series) -> np.ndarray:
    """Two blanks are alike."""
    is_blank, was_blank = after.isna().to_numpy(), before.isna().to_numpy()
    differs, both = is_blank != was_blank, ~(is_blank | was_blank)
    old, new = before[both], after[both]
    if old.dtype != new.dtype or old.dtype == "category":
        old, new = old.astype(object), new.astype(object)
    differs[both] = np.asarray(old.array != new.array, bool)
    return differs


@dataclass(frozen=True)
class Spelling:
    """How one column's cells stand for its values."""

    cells: pd.Series  # as they came: text from a file, or any type from a data frame
    values: pd.Series  # as they were read

    def rewritten(self, rows: np.ndarray, new: pd.Series, *, is_uniform: bool) -> pd.Series:
        """These rows' cells. One whose value stays is as it came, unless all are spelled alike."""
        cells, new = self.cells.iloc[rows].reset_index(drop=True), new.reset_index(drop=True)
        changed = np.flatnonzero(cells_differ(self.values.iloc[rows], new) | is_uniform)
        if not len(changed):
            return cells
        if holds_numbers(cells) and holds_numbers(new):
            return with_numbers(cells, changed, as_floats(new.iloc[changed]))
        spelled = cells.astype(object).to_numpy(copy=True)
        spelled[changed] = self.spell(new.iloc[changed])
        return _in_type(pd.Series(spelled, dtype=object, name=cells.name), cells.dtype)

    def spell(self, values: pd.Series) -> np.ndarray:
        places, distinct = pd.factorize(values)
        return np.array([*map(self._speller, distinct), self._blank], object)[places]

    @cached_property
    def _blank(self) -> Any:
        blanks = self.cells[self.values.isna().to_numpy()]
        return blanks.value_counts(dropna=False).index[0] if len(blanks) else None

    @cached_property
    def _speller(self) -> Speller:
        is_known = self.values.notna().to_numpy()
        cells, values = self.cells[is_known], self.values[is_known]
        if not holds_numbers(values):
            counts = pd.DataFrame({"value": values.array, "cell": cells.array}).value_counts()
            usual = dict(reversed(counts.index.tolist()))
            return lambda label: usual.get(label, label)
        sample = slice(None, None, len(cells) // _SAMPLE + 1)
        cells, values = cells.iloc[sample].tolist(), values.iloc[sample].tolist()
        if not all(isinstance(cell, str) for cell in cells):
            return lambda value: value
        is_time = self.values.dtype.kind in "Mm"
        return _moment_speller(cells, values) if is_time else _number_speller(cells, values)


def _in_type(cells: pd.Series, dtype: Any) -> pd.Series:
    """The column's own type, where that changes no cell."""
    if isinstance(dtype, pd.CategoricalDtype):
        absent = pd.Index(cells.dropna().unique()).difference(dtype.categories, sort=False)
        return cells.astype(pd.CategoricalDtype([*dtype.categories, *absent], dtype.ordered))
    is_held = pd.api.types.is_string_dtype(dtype) or not cells.map(type).eq(str).any()
    has_blanks = cells.hasnans and isinstance(dtype, np.dtype) and dtype.kind in "biu"
    return cells.astype(dtype) if is_held and not has_blanks else cells


@dataclass(frozen=True)
class _NumberSpeller:
    positive: tuple[str, str]  # what stands before and after the digits
    negative: tuple[str, str]
    most_digits: int
    scale: int
    mark: str
    separator: str
    decimals: int  # at least
    width: int  # of the whole part, filled with zeros

    def __call__(self, number: float) -> str:
        size = abs(number) if self.scale == 1 else round(abs(number) * self.scale, 10)
        precision = max(self.most_digits, len(f"{size:.0f}") + self.decimals)
        plain = np.format_float_positional(size, precision, fractional=False, trim="-")
        whole, _, fraction = plain.partition(".")
        whole = f"{int(whole):,}".replace(",", self.separator).zfill(self.width)
        fraction = fraction.ljust(self.decimals, "0")
        before, after = self.negative if number < 0 else self.positive
        return before + whole + (self.mark + fraction if fraction else "") + after


def _number_speller(cells: list[str], values: list[float]) -> Speller:
    """Of all the notations that the cells suggest, the one that gives most of them."""
    found = [
        (match, value)
        for cell, value in zip(cells, values, strict=True)
        if (match := _DIGITS.search(cell))
    ]
    frames: dict[bool, list[tuple[str, str]]] = {False: [], True: []}
    for match, value in found:
        if "e" not in match.string[match.end() : match.end() + 1]:  # such as 1e-05
            frames[value < 0].append((match.string[: match.start()], match.string[match.end() :]))
    positive = _commonest(frames[False], ("", ""))
    negative = _commonest(frames[True], ("-" + positive[0].replace("+", ""), positive[1]))
    digits = [match[0] for match, _ in found]
    longest = max((len(re.sub(r"\D", "", each).lstrip("0")) for each in digits), default=17)
    options = itertools.product(
        (1, 100) if "%" in positive[1] + negative[1] else (1,),
        ".,",
        ["", *sorted(set("".join(digits)) - set("0123456789"))],
        sorted({0, _commonest([len(re.split("[.,]", each)[-1]) for each in digits], 0), 1, 2}),
        {0, _commonest([len(re.split("[.,]", each)[0]) for each in digits], 0)},
    )
    spellers = [
        _NumberSpeller(positive, negative, max(longest, 7), scale, mark, separator, decimals, width)
        for scale, mark, separator, decimals, width in options
        if mark != separator
    ]
    return max(spellers, key=lambda spell: _matches(spell, cells, values))


def _ordinal(day: int) -> str:
    return "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")


def _hours(moment: pd.Timestamp) -> int:
    """Of a duration, which is spelled as a moment of 1970."""
    return int((moment - _EPOCH) // pd.Timedelta(hours=1))


def _formatted(code: str, then: Callable[[str], str] = str) -> Speller:
    return lambda moment: then(moment.strftime(code))


def _unpadded(text: str) -> str:
    return str(int(text))


_CLOCK: list[Speller] = [
    *(_formatted(code) for code in ("%H", "%M", "%S", "%I", "%f", "%p")),
    *(_formatted(code, _unpadded) for code in ("%H", "%I")),
    _formatted("%f", lambda text: text[:3]),
    _formatted("%p", str.lower),
]
_DURATION: list[Speller] = [
    lambda moment: f"{_hours(moment):02}",
    lambda moment: str(_hours(moment)),
    lambda moment: str(_hours(moment) // 24),
    *_CLOCK,
]
_CALENDAR: list[Speller] = [
    *(_formatted(code) for code in ("%Y", "%m", "%d", "%y", "%Y%m%d")),
    *(_formatted(code, _unpadded) for code in ("%m", "%d")),
    *(
        _formatted(code, case)
        for code in ("%b", "%B", "%a", "%A")
        for case in (str.title, str.upper, str.lower)
    ),
    lambda moment: _ordinal(moment.day),
    *_CLOCK,
]


def _moment_speller(cells: list[str], values: list[Any]) -> Speller:
    """Each run of digits or letters is the part of a date or time that it equals most often."""
    is_duration = bool(values) and isinstance(values[0], pd.Timedelta)
    shift = _EPOCH if is_duration else _commonest(list(map(_offset, cells)), pd.Timedelta(0))
    tokens = [_TOKEN.findall(cell) for cell in cells]
    length = _commonest(list(map(len, tokens)), 0)
    usual = [
        (own, value + shift)
        for own, value in zip(tokens, values, strict=True)
        if len(own) == length
    ]
    moments, parts = [moment for _, moment in usual], []
    for texts in zip(*(own for own, _ in usual), strict=True):
        options = [*(_DURATION if is_duration else _CALENDAR), _always(_commonest(texts, ""))]
        parts.append(max(options, key=lambda part: _matches(part, texts, moments)))

    def spell(value: Any) -> str:
        return "".join(part(value + shift) for part in parts)

    return spell if 4 * _matches(spell, cells, values) > len(cells) else _plain


def _plain(value: Any) -> str:
    return (
        time_text(value)
        if isinstance(value, pd.Timedelta)
        else str(value).removesuffix(" 00:00:00")
    )


def _always(text: str) -> Speller:
    return lambda moment: text


def _offset(cell: str) -> pd.Timedelta:
    """Times with a zone were read as UTC."""
    if not (match := _OFFSET.search(cell)):
        return pd.Timedelta(0)
    return pd.Timedelta(minutes=60 * int(match[2]) + int(match[3] or 0)) * int(f"{match[1]}1")


def _matches(spell: Speller, cells: Any, values: list[Any]) -> int:
    return sum(spell(value) == cell for cell, value in zip(cells, values, strict=True))


def _commonest(found: Any, otherwise: Any) -> Any:
    return max(dict.fromkeys(found), key=list(found).count, default=otherwise)
