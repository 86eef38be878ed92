"""Tables written as Excel workbooks.

A cell's type and format follow from its text and its column alone. So a workbook shows nothing
that the audit of the text did not see, and a changed cell looks like any other.
"""

import datetime
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairviz import progress
from fairviz.data.reading import dates, numbers, times
from fairviz.data.reading.columns import Notation, as_text, parse_column, present
from fairviz.data.reading.grid import name_key
from fairviz.data.reading.profile import are_codes, infer_notation
from fairviz.data.reading.workbook import LAST_ROW, CellType, ColumnStyle, SheetStyle
from fairviz.data.writing.spellers import number_speller
from fairviz.errors import InputError

_LAST_COLUMN, _LONGEST_TEXT = 16_384, 32_767
# Spreadsheets disagree about earlier dates, and cannot show a negative time.
_LOWEST = {"date": pd.Timestamp("1900-03-01"), "time": pd.Timedelta(0)}
_MOST_DIGITS = 15  # that a spreadsheet keeps
_SAMPLE, _WIDTHS, _ROWS_PER_REPORT = 300, (12, 40), 500
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# As numbers, codes such as 02, +4930123 or the grade 2- would lose something.
_CODE = r"0\d+|\+[\d ]+|\d-"
_ZONE = r":\d\d(?:\.\d+)? ?(?:[+-]\d\d|[A-Z]{3}|Z)"
_UNIT = "([€$£¥₹%]|EUR|USD|GBP|CHF)"
_TRUTHS = {"True": True, "False": False}
_TYPED: tuple[CellType, ...] = ("number", "date", "time", "truth")


def check_sheet_size(n_rows: int, n_columns: int = 1) -> None:
    if n_rows >= LAST_ROW or n_columns > _LAST_COLUMN:
        raise InputError(
            f"An Excel sheet holds at most {LAST_ROW - 1:,} rows of {_LAST_COLUMN:,} columns, and "
            "this table is larger. Write CSV or Parquet instead."
        )


def write_workbook(
    blocks: Iterable[pd.DataFrame], path: Path, style: SheetStyle, notation: Notation
) -> list[str]:
    import openpyxl  # slow to import

    book = openpyxl.Workbook(write_only=True)
    sheet, n_rows = book.create_sheet(style.name), 0
    columns: list[_Column] = []
    try:
        for block in blocks:
            check_sheet_size(n_rows := n_rows + len(block), block.shape[1])
            if not columns:
                columns = [_Column.of(cells, style, notation) for _, cells in block.items()]
                _write_header(sheet, block)
            _write_rows(sheet, block, columns)
    finally:
        book.save(path)  # which also deletes openpyxl's temporary copy of the rows
    return [
        f"“{column.name}” had several number formats. All its cells now have the commonest, "
        f"{column.style.number_format}, since a format could give the group away."
        for column in columns
        if name_key(column.name) in style.mixed
    ]


@dataclass(frozen=True)
class _Column:
    name: str
    style: ColumnStyle
    notation: Notation

    @classmethod
    def of(cls, cells: pd.Series, style: SheetStyle, notation: Notation) -> "_Column":
        """As in the workbook that it came from, and else as its first cells suggest."""
        name, texts = str(cells.name), present(cells, numeric=True).drop_duplicates()
        if cells.dtype.kind != "O":
            notation = Notation()  # the file's is only for its own text
        own = infer_notation(texts.to_frame(), None).over(notation)
        own = replace(own, divides_percent=True)
        if stored := style.columns.get(name_key(name)):
            return cls(name, stored, replace(own, decimal="."))
        # One format cannot show several currencies.
        if len(texts) and texts.str.extract(_UNIT)[0].nunique() <= 1:
            for cell_type in _TYPED:
                values = cls(name, ColumnStyle(cell_type), own)._typed(texts)
                if len(values) == len(texts) and not (cell_type == "number" and are_codes(texts)):
                    return cls(name, ColumnStyle(cell_type, _format(texts, values)), own)
        return cls(name, ColumnStyle(), own)

    def values(self, cells: pd.Series) -> list[Any]:
        """None for a blank. A cell that is not of the column's type stays text."""
        texts = as_text(cells).reset_index(drop=True).fillna("")
        typed = self._typed(present(texts, numeric=True))
        found = dict(zip(typed.index, typed.tolist(), strict=True))
        return [found.get(row, text or None) for row, text in enumerate(texts)]

    def _typed(self, texts: pd.Series) -> pd.Series:
        """The values of those texts that can be of the column's type."""
        cell_type = self.style.cell_type
        if cell_type == "truth":
            return texts.map(_TRUTHS).dropna()
        if cell_type != "text" and len(fitting := texts[self._fits(texts)]):
            with suppress(InputError):
                values = parse_column(fitting, cell_type, self.notation).values.dropna()
                return values[values >= _LOWEST[cell_type]] if cell_type in _LOWEST else values
        return texts.iloc[:0]

    def _fits(self, texts: pd.Series) -> pd.Series:
        if self.style.cell_type == "date":
            return dates.look_like_dates(texts) & ~texts.str.contains(_ZONE)
        if self.style.cell_type == "time":
            return times.look_like_times(texts)
        bare, mark = numbers.bare(texts), self.notation.decimal or "."
        n_digits = bare.str.replace(f"[{mark}eE].*", "", regex=True).str.count(r"\d")
        is_number = numbers.fits(bare, mark) & (n_digits <= _MOST_DIGITS)
        # The format 00000 shows a postcode's zeros again.
        is_padded = texts.str.replace(r"\d", "0", regex=True) == self.style.number_format
        return is_number & (is_padded | ~texts.str.fullmatch(_CODE))


def _format(texts: pd.Series, values: pd.Series) -> str:
    """For a column that did not come from a workbook."""
    if values.dtype.kind == "M":
        return "yyyy-mm-dd" if values.equals(values.dt.normalize()) else "yyyy-mm-dd hh:mm:ss"
    if values.dtype.kind == "m":
        return "[h]:mm:ss" if (values.dt.seconds % 60).any() else "[h]:mm"
    if values.dtype.kind != "f":
        return "General"
    sample = slice(None, None, len(texts) // _SAMPLE + 1)
    spell = number_speller(texts.iloc[sample].tolist(), values.iloc[sample].tolist())
    fractions = (f"{value * spell.scale:.6f}".rstrip("0") for value in values.iloc[sample])
    decimals = max(spell.decimals, *(len(each.partition(".")[2]) for each in fractions))
    is_plain = spell.positive == ("", "") and not spell.separator
    if spell.exponent or (is_plain and decimals > spell.decimals):
        return "General"
    digits = ("#,##0" if spell.separator else "0") + ("." + "0" * decimals if decimals else "")
    positive, negative = (
        _literal(before) + digits + _literal(after)
        for before, after in (spell.positive, spell.negative)
    )
    return positive if negative == "\\-" + positive else f"{positive};{negative}"


def _literal(text: str) -> str:
    """A percent sign must stay live, since it scales the number."""
    return "".join(letter if letter in "%$" else "\\" + letter for letter in text)


def _write_header(sheet: Any, block: pd.DataFrame) -> None:
    from openpyxl.utils import get_column_letter

    for place, (name, cells) in enumerate(block.head(_SAMPLE).items(), start=1):
        longest = max(map(len, [str(name), *as_text(cells).dropna()]))
        # A number or date that does not fit is shown as ####.
        width = min(max(longest + 6, _WIDTHS[0]), _WIDTHS[1])
        sheet.column_dimensions[get_column_letter(place)].width = width
    sheet.freeze_panes = "A2"
    sheet.append([_cell(sheet, str(name), str(name), "General") for name in block])


def _write_rows(sheet: Any, block: pd.DataFrame, columns: list[_Column]) -> None:
    values = [column.values(block.iloc[:, place]) for place, column in enumerate(columns)]
    for number, row in enumerate(zip(*values, strict=True)):
        if number % _ROWS_PER_REPORT == 0:
            progress.report(0)
        sheet.append(
            [
                _cell(sheet, value, column.name, column.style.number_format)
                for value, column in zip(row, columns, strict=True)
            ]
        )


def _cell(sheet: Any, value: Any, name: str, number_format: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if value is None:
        return None
    if isinstance(value, str) and (len(value) > _LONGEST_TEXT or _CONTROL.search(value)):
        raise InputError(
            f"“{name}” holds a text that Excel cannot: one with a control character, or of over "
            f"{_LONGEST_TEXT:,} characters. Write CSV or Parquet instead."
        )
    if isinstance(value, bool | datetime.datetime | datetime.timedelta):
        cell = WriteOnlyCell(sheet, value)
    else:
        # Left to itself, openpyxl makes “=1+1” a formula and drops a number's last digit.
        is_text = isinstance(value, str)
        cell = WriteOnlyCell(sheet, value if is_text else repr(value).removesuffix(".0"))
        cell.data_type = "s" if is_text else "n"
    if number_format != cell.number_format:
        cell.number_format = number_format
    return cell
