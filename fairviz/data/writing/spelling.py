"""Writing a value as its column is written, so that a changed cell does not stand out."""

import datetime
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.floats import as_floats, holds_numbers, with_numbers
from fairviz.data.reading.numbers import EXACT_BELOW, are_long
from fairviz.data.writing.spellers import Speller, duration_speller, moment_speller, number_speller

_SAMPLE, _EXTREMES = 300, 5
_CONVERSIONS: dict[type, Speller] = {
    int: lambda number: int(number) if number % 1 == 0 else float(number),
    float: float,
    datetime.date: lambda moment: moment.date(),
    datetime.datetime: lambda moment: moment.to_pydatetime(),
    datetime.time: lambda since_midnight: (pd.Timestamp(0) + since_midnight).time(),
    datetime.timedelta: lambda duration: duration.to_pytimedelta(),
}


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

    def exactly(self, cells: pd.Series, values: pd.Series) -> pd.Series:
        """The values of some rewritten cells, with every digit where floats would round them."""
        if not self._is_long:
            return values
        whole = [None if pd.isna(v) else int(c) for c, v in zip(cells, values, strict=True)]
        if not -(2**63) < self.values.min() <= self.values.max() < 2**63:
            return cells.where(values.notna())
        return pd.Series(whole, values.index, "Int64")

    @cached_property
    def _is_long(self) -> bool:
        if self.values.dtype.kind != "f" or not self.values.abs().max() >= EXACT_BELOW:
            return False
        return are_long(self.cells[self.values.notna().to_numpy()].astype("str").str.strip())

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
            like = cells.iloc[0] if len(cells) else _cell_of(self.cells.dtype)
            return lambda label: usual.get(label, _label_like(like, label))
        if cells.empty and self.cells.dtype != "str":  # a gap that came as None
            return lambda value: value
        # Only the extremes may show how a negative number or a million is written.
        by_size = np.argsort(as_floats(values), kind="stable")
        spread = np.arange(0, len(cells), len(cells) // _SAMPLE + 1)
        sample = np.unique([*spread, *by_size[:_EXTREMES], *by_size[-_EXTREMES:]]).astype(int)
        cells, values = cells.iloc[sample].tolist(), values.iloc[sample].tolist()
        if not all(isinstance(cell, str) for cell in cells):
            return _typed_like(cells, values)
        if self.values.dtype.kind == "m":
            return duration_speller(cells, values)
        is_date = self.values.dtype.kind == "M"
        return moment_speller(cells, values) if is_date else number_speller(cells, values)


def _cell_of(dtype: Any) -> Any:
    """One that such a column could hold. Among objects, “True” is taken for a truth value."""
    if isinstance(dtype, pd.CategoricalDtype):
        return next(iter(dtype.categories), "")
    if dtype.kind in "iu":
        return 0
    return "" if isinstance(dtype, pd.StringDtype | pd.ArrowDtype) and dtype.kind != "b" else False


def _label_like(cell: Any, label: Any) -> Any:
    """A label that none of these rows has. It was read as text, whatever type it came in."""
    if isinstance(cell, bool | np.bool_):
        return {"True": True, "False": False}.get(label, label)
    if isinstance(cell, Real) and isinstance(label, str):
        with suppress(ValueError):
            return np.asarray(pd.to_numeric(label)).item()
    return label


def _typed_like(cells: list[Any], values: list[Any]) -> Speller:
    """For cells that are objects, such as a database gives. Another type would mark a change."""
    usual = Counter(map(type, cells)).most_common(1)[0][0]
    if usual is Decimal:
        spell = number_speller(list(map(str, cells)), values)
        return lambda number: Decimal(spell(number))
    return _CONVERSIONS.get(usual, lambda value: value)


def _in_type(cells: pd.Series, dtype: Any) -> pd.Series:
    """The column's own type, where that changes no cell."""
    if isinstance(dtype, pd.CategoricalDtype):
        absent = pd.Index(cells.dropna().unique()).difference(dtype.categories, sort=False)
        return cells.astype(pd.CategoricalDtype([*dtype.categories, *absent], dtype.ordered))
    is_held = pd.api.types.is_string_dtype(dtype) or not cells.map(type).eq(str).any()
    has_blanks = cells.hasnans and isinstance(dtype, np.dtype) and dtype.kind in "biu"
    return cells.astype(dtype) if is_held and not has_blanks else cells
