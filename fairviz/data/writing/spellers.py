"""Working out from a column's cells how it writes a number, a date, a time or a duration."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.reading.times import UNITS, time_text

_NUMBER = re.compile(
    r"(?P<before>.*?)"
    r"(?P<digits>\d(?:[\d.,'’ \u00a0\u202f\u2009]*\d)?|[.,]\d+)"
    r"(?:(?P<exponent>[eE])[-+]?\d+)?"
    r"(?P<after>.*)"
)
_SIGNS = re.compile("[-−–()+]")
_THOUSANDS, _LAKHS = r"(?<=\d)(?=(?:\d{3})+$)", r"(?<=\d)(?=(?:\d\d)*\d{3}$)"
_TOKEN = re.compile(r"\d+|[^\W\d]+|.")
_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?([+-])(\d\d):?(\d\d)?\s*$")
_HALF_DAY = re.compile(r"(?i)\d\s?[ap]\.?m\b")
_FEWEST_DIGITS = 7  # that a number is rounded to, however short its column's are
_EPOCH = pd.Timestamp(0, unit="s")

Speller = Callable[[Any], Any]

_PART = re.compile(r"[\d.]+( ?[^\W\d]+\.?)(\W*)")
_ZERO = pd.Timedelta(0)

Parts = list[tuple[str, float]]  # each unit and its amount


@dataclass(frozen=True)
class NumberSpeller:
    positive: tuple[str, str]  # what stands before and after the digits
    negative: tuple[str, str]
    most_digits: int
    scale: int
    mark: str
    separator: str
    gaps: str  # a pattern for where the separator goes
    decimals: int  # at least
    width: int  # of the whole part, filled with zeros
    exponent: str  # its letter, in scientific notation

    def __call__(self, number: float) -> str:
        size = abs(number) if self.scale == 1 else round(abs(number) * self.scale, 10)
        if self.exponent:
            text = np.format_float_scientific(size, self.most_digits - 1, trim="-")
            plain, _, power = text.partition("e")
        else:
            precision = max(self.most_digits, len(f"{size:.0f}") + self.decimals)
            plain = np.format_float_positional(size, precision, fractional=False, trim="-")
            power = ""
        whole, _, fraction = plain.partition(".")
        whole = re.sub(self.gaps, self.separator, whole).lstrip("0").zfill(self.width)
        fraction = fraction.ljust(self.decimals, "0")
        digits = whole + self.mark + fraction if fraction else whole or "0"
        before, after = self.negative if number < 0 else self.positive
        return before + digits + self.exponent + power + after


def number_speller(cells: list[str], values: list[float]) -> NumberSpeller:
    """Of all the notations that the cells suggest, the one that gives most of them."""
    found = [
        (match, value)
        for cell, value in zip(cells, values, strict=True)
        if (match := _NUMBER.match(cell))
    ]
    positive, negative = _frames(found)
    digits = [match["digits"] for match, _ in found]
    parts = [re.split("[.,]", each) for each in digits]
    longest = max((len(re.sub(r"\D", "", each).lstrip("0")) for each in digits), default=17)
    separators = sorted(set("".join(digits)) - set("0123456789"))
    exponent = _commonest((match["exponent"] or "" for match, _ in found), "")
    # Among equally good notations, the first and plainest wins.
    options = itertools.product(
        (100, 1) if "%" in "".join(positive) else (1,),
        ".,",
        [("", _THOUSANDS), *itertools.product(separators, (_THOUSANDS, _LAKHS))],
        sorted({0, _commonest((len(each[-1]) for each in parts), 0), 1, 2}),
        dict.fromkeys([1, _commonest((len(each[0]) for each in parts), 1)]),
    )
    most = max(longest, _FEWEST_DIGITS)
    spellers = [
        NumberSpeller(positive, negative, most, scale, mark, gap, gaps, decimals, width, exponent)
        for scale, mark, (gap, gaps), decimals, width in options
        if mark != gap
    ]
    return max(spellers, key=lambda spell: _matches(spell, cells, values))


def _frames(found: list[tuple[re.Match[str], float]]) -> tuple[tuple[str, str], tuple[str, str]]:
    """What usually stands around a positive number, and around a negative one."""
    positives = [(match["before"], match["after"]) for match, value in found if value > 0]
    negatives = [(match["before"], match["after"]) for match, value in found if value < 0]
    unsigned = [(_SIGNS.sub("", m["before"]), _SIGNS.sub("", m["after"])) for m, _ in found]
    before, after = _commonest(positives or unsigned, ("", ""))
    # In a column that mixes 18% and 0.18, both must be on one scale.
    negatives = [each for each in negatives if ("%" in "".join(each)) == ("%" in before + after)]
    return (before, after), _commonest(negatives, ("-" + before.replace("+", ""), after))


def _ordinal(moment: pd.Timestamp) -> str:
    day = moment.day
    return "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")


def _hours(moment: pd.Timestamp) -> int:
    """Of a duration, which is spelled as a moment of 1970."""
    return int((moment - _EPOCH) // pd.Timedelta(hours=1))


def _formatted(code: str, then: Callable[[str], str] = str, length: int | None = None) -> Speller:
    return lambda moment: then(moment.strftime(code))[:length]


def _counted(code: str) -> list[Speller]:
    """With and without a leading zero."""
    return [_formatted(code), _formatted(code, lambda text: str(int(text)))]


def _named(*codes: str) -> list[Speller]:
    return [_formatted(code, case) for code in codes for case in (str.title, str.upper, str.lower)]


# The ways to write each part, in the order in which the parts usually come.
_DATE: dict[str, list[Speller]] = {
    "date": [_formatted("%Y%m%d")],
    "weekday": _named("%a", "%A"),
    "month": [*_counted("%m"), *_named("%b", "%B")],
    "day": _counted("%d"),
    "ordinal": [_ordinal],
    "year": [_formatted("%Y"), _formatted("%y")],
}
_DAYS: dict[str, list[Speller]] = {
    "days": [lambda moment: str(_hours(moment) // 24)],
    "unit": [lambda moment: "days", lambda moment: "day" if _hours(moment) // 24 == 1 else "days"],
}
_ALL_HOURS: list[Speller] = [lambda moment: f"{_hours(moment):02}", lambda m: str(_hours(m))]
_CLOCK: dict[str, list[Speller]] = {
    "hour": _counted("%H"),
    "minute": [_formatted("%M")],
    "second": [_formatted("%S")],
    "fraction": [_formatted("%f", length=length) for length in range(1, 7)],
    "half": [_formatted("%p", case, length) for case in (str, str.lower) for length in (2, 1)],
}


def _parts(cell: str, is_duration: bool) -> dict[str, list[Speller]]:
    """Those that a column with this cell may hold."""
    clock = _CLOCK | {"hour": _counted("%I")} if _HALF_DAY.search(cell) else _CLOCK
    if not is_duration:
        return _DATE | clock
    if "day" in cell.lower():
        return _DAYS | clock
    return clock | {"hour": _ALL_HOURS} if clock is _CLOCK else dict(clock)


def moment_speller(cells: list[str], values: list[Any]) -> Speller:
    """Each run of digits or letters is the part of a date or time that it equals most often."""
    layouts = [(len(_TOKEN.findall(cell)), _offset(cell)) for cell in cells]
    layout = _commonest(layouts, None)
    usual = [place for place, own in enumerate(layouts) if own == layout]
    cells, values = [cells[place] for place in usual], [values[place] for place in usual]
    if not cells or _could_swap(cells, values):
        return _plain
    is_duration = isinstance(values[0], pd.Timedelta)
    shift = _EPOCH if is_duration else layout[1]
    moments, unused = [value + shift for value in values], _parts(cells[0], is_duration)
    chosen = []
    for texts in zip(*map(_TOKEN.findall, cells), strict=True):
        options = [(part, way) for part, ways in unused.items() for way in ways]
        options.append(("", _always(_commonest(texts, ""))))
        part, way = max(options, key=lambda option: _matches(option[1], texts, moments))
        unused.pop(part, None)  # or seconds that are always 00 would repeat such minutes
        chosen.append(way)

    def spell(value: Any) -> str:
        return "".join(way(value + shift) for way in chosen)

    return spell if 4 * _matches(spell, cells, values) > len(cells) else _plain


def _could_swap(cells: list[str], values: list[Any]) -> bool:
    """Dates such as 03/03/2025 do not show whether the day comes first."""
    return all(
        re.match(r"\s*\d\d?[./-] ?\d", cell) and value.day == value.month
        for cell, value in zip(cells, values, strict=True)
    )


def _plain(value: Any) -> str:
    if isinstance(value, pd.Timedelta):
        return time_text(value)
    return str(value).removesuffix(" 00:00:00")


def _always(text: str) -> Speller:
    return lambda moment: text


def _offset(cell: str) -> pd.Timedelta:
    """Times with a zone were read as UTC."""
    match = _OFFSET.search(cell)
    minutes = (60 * int(match[2]) + int(match[3] or 0)) * int(f"{match[1]}1") if match else 0
    return pd.Timedelta(minutes=minutes).as_unit("s")  # nanoseconds do not reach the year 9999


def _matches(spell: Speller, cells: Sequence[str], values: Sequence[Any]) -> int:
    return sum(spell(value) == cell for cell, value in zip(cells, values, strict=True))


def _commonest(found: Iterable[Any], otherwise: Any) -> Any:
    counts = Counter(found)
    return max(counts, key=counts.__getitem__, default=otherwise)


def duration_speller(cells: list[str], values: list[pd.Timedelta]) -> Speller:
    """The way that gives most of the cells."""
    spellers = [*_in_words(cells), _on_a_clock(cells, values)]
    if any(cell.lstrip("-").startswith("P") for cell in cells):
        spellers = [_signed(pd.Timedelta.isoformat), _signed(_short_iso)]
    pairs = list(zip(cells, values, strict=True))
    return max(spellers, key=lambda spell: sum(spell(value) == cell for cell, value in pairs))


def _signed(spell: Speller) -> Speller:
    return lambda value: "-" + spell(-value) if value < _ZERO else spell(value)


def _on_a_clock(cells: list[str], values: list[pd.Timedelta]) -> Speller:
    """Python and pandas write minus one hour as a negative day and 23 hours."""
    known = [pair for pair in zip(cells, values, strict=True) if pair[1] >= _ZERO]
    spell = moment_speller([cell for cell, _ in known], [value for _, value in known])
    if any(re.match(r"-\d+ days? \+", cell) for cell in cells):
        return lambda value: str(value) if value < _ZERO else spell(value)
    if any(re.match(r"-\d+ days?, ", cell) for cell in cells):
        return lambda value: str(value.to_pytimedelta()) if value < _ZERO else spell(value)
    is_signable = "day" not in spell(_ZERO)  # after a negative day, the clock counts forwards
    return _signed(spell) if is_signable else lambda v: str(v) if v < _ZERO else spell(v)


def _short_iso(value: pd.Timedelta) -> str:
    return re.sub(r"(?<![\d.])0[DHMS]", "", value.isoformat()).rstrip("T") if value else "PT0S"


@dataclass(frozen=True)
class _WordSpeller:
    words: Counter[tuple[str, bool, str]]  # the unit, whether its amount is 1, and its spelling
    gap: str
    split: Callable[[pd.Timedelta, list[str]], Parts]

    def __call__(self, value: pd.Timedelta) -> str:
        units = [unit for unit in UNITS if any(unit == own for own, _, _ in self.words)]
        return self.gap.join(self._part(*part) for part in self.split(value, units))

    def _part(self, unit: str, amount: float) -> str:
        own = [key for key in self.words if key[0] == unit]
        *_, word = max(own, key=lambda key: (key[1] == (amount == 1), self.words[key]))
        return np.format_float_positional(amount, 10, trim="-") + word


def _in_words(cells: list[str]) -> list[Speller]:
    words, gaps = Counter[tuple[str, bool, str]](), Counter[str]()
    for cell in cells:
        for part in _PART.finditer("" if ":" in cell else cell):
            for unit, (pattern, _) in UNITS.items():
                if re.fullmatch(rf" ?(?:{pattern})\.?", part[1]):
                    words[unit, cell[part.start() : part.start(1)] == "1", part[1]] += 1
            if part.end() < len(cell):
                gaps[part[2]] += 1
    gap = max(gaps, key=gaps.__getitem__, default=" ")
    splits = (_one_unit, _needed_units, _every_unit) if words else ()
    return [_signed(_WordSpeller(words, gap, split)) for split in splits]


def _nanoseconds(value: pd.Timedelta) -> int:
    return int(value // pd.Timedelta(1, "us").as_unit("us")) * 1000


def _one_unit(value: pd.Timedelta, units: list[str]) -> Parts:
    """The largest that gives a whole number."""
    length = _nanoseconds(value)
    unit = next((each for each in units if length % UNITS[each][1] == 0), units[-1])
    return [(unit, length / UNITS[unit][1])]


def _every_unit(value: pd.Timedelta, units: list[str]) -> Parts:
    parts: Parts = []
    rest = _nanoseconds(value)
    for unit in units[:-1]:
        amount, rest = divmod(rest, UNITS[unit][1])
        parts.append((unit, amount))
    return [*parts, (units[-1], rest / UNITS[units[-1]][1])]


def _needed_units(value: pd.Timedelta, units: list[str]) -> Parts:
    return [part for part in _every_unit(value, units) if part[1]] or [(units[-1], 0)]
