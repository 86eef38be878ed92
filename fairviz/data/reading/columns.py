"""A column of text as the numbers, dates or labels that it spells."""

import difflib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
import pandas as pd

from fairviz.data.reading import dates, numbers, times
from fairviz.data.reading.grid import CellError, name_key
from fairviz.errors import InputError

ColumnKind = Literal["number", "category", "date", "time", "text", "identifier"]
KINDS: tuple[ColumnKind, ...] = get_args(ColumnKind)
ORDERED_KINDS = ("number", "date", "time")

_MISSING = [
    "",
    "na",
    "n/a",
    "n.a.",
    "nan",
    "null",
    "?",
    "-",
    "–",
    "—",
    "#n/a",
    "<na>",
    "nat",
    "\\n",
]
_SPREADSHEET_ERRORS = ["#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]
_MISSING_AMONG_NUMBERS = ["none", "unknown", "missing", ".", "--", "inf", "-inf", "infinity"]
_MISSING_AMONG_NUMBERS += _SPREADSHEET_ERRORS
_MOST_NAMED = 30
_SHARE_DECIMALS = 14  # enough to undo the error of dividing
_LARGEST = 1e30  # well within single precision


@dataclass(frozen=True)
class Notation:
    """How to read values that allow two readings. None refuses to guess."""

    decimal: str | None = "."
    day_first: bool | None = None
    not_missing: tuple[str, ...] = ()  # labels, such as NA for North America
    divides_percent: bool = False  # 18% is then 0.18, and otherwise 18
    refuses_overflow: bool = False  # or else 1e400 is missing
    delimiter: str | None = None  # of a CSV file, which is written back with it

    def over(self, other: "Notation") -> "Notation":
        """These choices, with the other's where these make none."""
        return Notation(
            self.decimal or other.decimal,
            other.day_first if self.day_first is None else self.day_first,
            self.not_missing or other.not_missing,
            self.divides_percent or other.divides_percent,
            self.refuses_overflow or other.refuses_overflow,
            self.delimiter or other.delimiter,
        )


@dataclass(frozen=True)
class Parsed:
    values: pd.Series
    notes: list[str] = field(default_factory=list)  # for the file's owner
    unquoted: list[str] | None = None  # the same without their examples, if they have any

    @property
    def report_notes(self) -> list[str]:
        """A report is sent on, so these quote no cell."""
        return self.notes if self.unquoted is None else self.unquoted

    @property
    def gist(self) -> str:
        """The values in a few words, to check that they were read rightly."""
        values = self.values.dropna()
        if values.empty:
            return ""
        if values.dtype == float:
            return f"{values.min():.6g} to {values.max():.6g}, mean {values.mean():.6g}"
        if values.dtype.kind == "m":
            return f"{times.time_text(values.min())} to {times.time_text(values.max())}"
        if values.dtype != "str":
            return f"{values.min():%Y-%m-%d} to {values.max():%Y-%m-%d}"
        labels = values.value_counts().sort_index().nlargest(3).index
        shown = ", ".join(" ".join(label.split())[:25] for label in labels)
        return f"{values.nunique():,} different: {shown}{', …' if values.nunique() > 3 else ''}"


def as_text(values: pd.Series) -> pd.Series:
    """The same text whether a whole number was stored as an integer or a float."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    inferred = values.infer_objects()
    if values.dtype == object and inferred.dtype.kind == "f":  # floats would round a long id
        return values.astype("str").str.removesuffix(".0")
    values = inferred
    if values.dtype == object:
        values = values.map(_decoded, na_action="ignore")
    text = values.astype("str")
    return text.str.removesuffix(".0") if pd.api.types.is_float_dtype(values) else text


def id_texts(ids: object) -> list[str]:
    """Without surrounding spaces, and empty where an id is missing."""
    values = np.asarray(ids, object).ravel()
    if not all(isinstance(each, str | int) for each in values):  # which would be slow for one row
        values = pd.Series(values).astype("str").to_numpy(object, na_value="")
    return [str(each).strip() for each in values]


def _decoded(value: object) -> str:
    """Bytes that are not text are spelled out."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def present(values: pd.Series, *, numeric: bool = False, kept: tuple[str, ...] = ()) -> pd.Series:
    """The cells that hold something, without surrounding spaces."""
    cells = as_text(values).dropna().str.strip()
    return cells[~is_missing(cells, numeric=numeric) | cells.isin(kept)]


def is_missing(cells: pd.Series, *, numeric: bool) -> pd.Series:
    return cells.str.lower().isin(_MISSING + _MISSING_AMONG_NUMBERS if numeric else _MISSING)


def parse_column(values: pd.Series, kind: str, notation: Notation) -> Parsed:
    """NaN or NaT where a value is missing. Raises if the column is unreadable or ambiguous."""
    if kind == "number" and (plain := _plain_numbers(values, notation)) is not None:
        _check_reach(plain.reset_index(drop=True))
        return Parsed(plain)
    numeric = kind in ORDERED_KINDS
    kept = () if numeric else notation.not_missing
    cells = present(values.reset_index(drop=True), numeric=numeric, kept=kept)
    if kind == "number":
        parsed = _numbers(cells, notation)
    elif kind == "date":
        parsed = _dates(cells, notation)
    elif kind == "time":
        parsed = _times(cells)
    else:
        parsed = _labels(cells) if kind == "category" else Parsed(cells)
    whole = parsed.values.reindex(range(len(values))).set_axis(values.index).rename(values.name)
    n_missing = len(values) - len(cells)
    missing = [f"{n_missing:,} value(s) are missing"] if n_missing else []
    if missing and not numeric and (words := _missing_words(values, kept)):
        missing[0] += f", counting {words}. If that is a real label, say so (--not-missing)"

    def named(notes: list[str]) -> list[str]:
        return [f"“{values.name}”: {note}." for note in missing + notes]

    return Parsed(whole, named(parsed.notes), named(parsed.report_notes))


def _missing_words(values: pd.Series, kept: tuple[str, ...]) -> str:
    cells = as_text(values).drop_duplicates().dropna().str.strip()
    words = cells[is_missing(cells, numeric=False) & cells.str.isalpha() & ~cells.isin(kept)]
    return " and ".join(f"“{word}”" for word in words.unique())


def _check_reach(values: pd.Series, cells: pd.Series | None = None) -> None:
    if (is_huge := values.abs() > _LARGEST).any():
        huge = f"{values[is_huge].iloc[0]:g}" if cells is None else cells[is_huge].iloc[0][:40]
        raise CellError(
            f"The column “{values.name}” holds {huge} in",
            is_huge.idxmax(),
            f", which is past the limit of {_LARGEST:g}. If it stands for a missing value, empty "
            "that cell.",
        )


def _plain_numbers(values: pd.Series, notation: Notation) -> pd.Series | None:
    """The quick way through for a column with nothing to mend or mention."""
    if pd.api.types.is_numeric_dtype(values):
        return values.astype("float64").replace([np.inf, -np.inf], np.nan)
    if notation.decimal == "." and values.dtype == "str":
        with suppress(ValueError):
            plain = values.astype("float64[pyarrow]").astype("float64")
            return plain if np.isfinite(plain).all() else None
    return None


def _refuse(cells: pd.Series, bad: pd.Series, expected: str) -> InputError:
    """The cells' index holds their positions in the table."""
    more = f", and {int(bad.sum()) - 1:,} more such cell(s)" if bad.sum() > 1 else ""
    return CellError(
        f"The column “{cells.name}” holds {expected}, but also “{cells[bad].iloc[0][:40]}” in",
        bad.idxmax(),
        f"{more}. Correct or empty each such cell, or treat the column as a category (--kind).",
    )


def decimal_marks(cells: pd.Series) -> list[str]:
    """The marks under which every cell is a number."""
    return [mark for mark in ".," if numbers.fits(cells, mark).all()]


def _numbers(cells: pd.Series, notation: Notation) -> Parsed:
    bare = numbers.bare(cells)
    marks = decimal_marks(bare)
    if not marks:
        fits = max((numbers.fits(bare, mark) for mark in ".,"), key=pd.Series.sum)
        raise _refuse(cells, ~fits, "numbers")
    marked = bare[bare.str.contains("[.,]")]
    if len(marks) > 1 and len(marked) and notation.decimal is None:
        raise CellError(
            f"The column “{cells.name}” is ambiguous: the mark of “{marked.iloc[0]}” in",
            marked.index[0],
            " could separate decimals or thousands. Say which decimal mark the file uses "
            "(--decimal).",
        )
    mark = marks[0] if len(marks) == 1 else notation.decimal or "."
    is_percent = cells.str.contains("%") & notation.divides_percent
    changes = {
        "read commas as decimal marks": mark == "," and marked.str.contains(",").any(),
        "removed thousands separators": marked.str.contains("," if mark == "." else r"\.").any(),
        "read past currency or percent signs": cells[~is_percent].str.contains("[€$£¥₹%]").any(),
        "read percentages as shares, so that 18% is 0.18": is_percent.any(),
    }
    values = numbers.to_numbers(bare, mark)
    if not notation.refuses_overflow:
        values = values.replace([np.inf, -np.inf], np.nan)
    values = values.mask(is_percent, (values / 100).round(_SHARE_DECIMALS))
    _check_reach(values, cells)
    return Parsed(values, [note for note, happened in changes.items() if happened])


def _dates(cells: pd.Series, notation: Notation) -> Parsed:
    orders = dates.possible_orders(cells)
    if orders == set():
        raise _mixed_orders(cells)
    if orders and len(orders) > 1 and notation.day_first is None:
        raise CellError(
            f"The column “{cells.name}” is ambiguous: in dates such as “{cells.iloc[0]}” in",
            cells.index[0],
            ", the day or the month could come first. Say which (--dates).",
        )
    day_first = orders.copy().pop() if orders and len(orders) == 1 else bool(notation.day_first)
    values = dates.to_dates(cells, day_first)
    if values.isna().any():
        raise _refuse(cells, values.isna(), "dates")
    order = [f"read the {'day' if day_first else 'month'} first"] if orders else []
    return Parsed(values, order + dates.assumptions(cells))


def _mixed_orders(cells: pd.Series) -> InputError:
    """Blames the rarer order."""
    odd, usual = sorted((dates.against_order(cells, first) for first in (True, False)), key=len)
    if odd.index[0] in usual.index:  # neither of its numbers is a month
        return _refuse(cells, cells == odd.iloc[0], "dates")
    return CellError(
        f"The column “{cells.name}” mixes day-first and month-first dates: “{odd.iloc[0]}” in",
        odd.index[0],
        f" goes against “{usual.iloc[0]}”. Write them all in one order.",
    )


def _times(cells: pd.Series) -> Parsed:
    values = times.to_times(cells)
    if values.isna().any():
        raise _refuse(cells, values.isna(), "times")
    return Parsed(values)


def _labels(cells: pd.Series) -> Parsed:
    """Spellings that differ only in case or spaces become the commonest of them."""
    usual: dict[str, str] = {}
    counts = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    renamed = {s: usual.setdefault(name_key(s), " ".join(s.split())) for s in counts.index}
    changed = [f"“{old}” as “{new}”" for old, new in renamed.items() if old != new]
    if not changed:
        return Parsed(cells)
    note = f"counted {', '.join(changed[:3])}{' and so on' if len(changed) > 3 else ''}"
    unquoted = (
        f"counted {len(changed):,} spelling(s) as the same label in its usual case and spacing"
    )
    return Parsed(cells.map(renamed).astype("str"), [note], [unquoted])


def find_name(name: str, names: Iterable[str], owner: str = "The file") -> str:
    """The column that `name` means, whatever its case and spacing."""
    names = list(names)
    alike = [name] if name in names else [n for n in names if name_key(n) == name_key(name)]
    if len(alike) == 1:
        return alike[0]
    close = difflib.get_close_matches(name, names, n=1)
    hint = f"Did you mean “{close[0]}”?" if close else f"It has: {', '.join(names[:_MOST_NAMED])}."
    raise InputError(f"{owner} has no column “{name}”. {hint}")


def match_columns(table: pd.DataFrame, wanted: list[str]) -> dict[str, pd.Series]:
    if table.columns.is_unique and all(name in table.columns for name in wanted):
        return {name: table[name] for name in wanted}
    positions = {str(name): position for position, name in reversed(list(enumerate(table.columns)))}
    keys = set(map(name_key, positions))
    lacking = [f"“{name}”" for name in wanted if name_key(name) not in keys]
    if len(lacking) > 1:
        more = f" and {len(lacking) - _MOST_NAMED:,} more" if len(lacking) > _MOST_NAMED else ""
        raise InputError(f"The table lacks the columns {', '.join(lacking[:_MOST_NAMED])}{more}.")
    found = {
        name: name if name in positions else find_name(name, positions, "The table")
        for name in wanted
    }
    return {name: table.iloc[:, positions[theirs]].rename(name) for name, theirs in found.items()}
