"""The ways in which a column may write a duration, such as 90 min, 1h 30m or PT1H30M."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.reading.times import UNITS
from fairviz.data.writing.spellers import Speller, moment_speller

_PART = re.compile(r"[\d.]+( ?[^\W\d]+\.?)(\W*)")
_ZERO = pd.Timedelta(0)

Parts = list[tuple[str, float]]  # each unit and its amount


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
