"""Excel workbooks as rows of text, and how their columns are formatted."""

import datetime
import itertools
import math
import zipfile
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from fairviz.data.reading import grid
from fairviz.data.reading.columns import present
from fairviz.data.reading.damage import refusing_damage
from fairviz.data.reading.limits import check_archive, check_bytes
from fairviz.data.reading.merges import Merge, merges_in, unmerged
from fairviz.errors import InputError

LAST_ROW = 1_048_576  # of any sheet
_STYLED_ROWS = 2_000
_BOOK_PART = "xl/workbook.xml"

CellType = Literal["text", "number", "date", "time", "truth"]


@dataclass(frozen=True)
class ColumnStyle:
    cell_type: CellType = "text"
    number_format: str = "General"


@dataclass(frozen=True)
class SheetStyle:
    """One style for each column, since one that differs between rows could give the group away."""

    name: str = "Sheet1"
    columns: dict[str, ColumnStyle] = field(default_factory=dict)  # by their `name_key`
    mixed: tuple[str, ...] = ()  # columns that had several number formats


@contextmanager
def _open(path: Path, *, formulas: bool = False) -> Iterator[Any]:
    """Sheets are parsed only as they are read, so damage can show at any time."""
    import openpyxl  # slow to import

    with refusing_damage(f"{path.name} is damaged, password-protected or not Excel."):
        with zipfile.ZipFile(path) as archive:
            check_archive(path.name, archive)
            with archive.open(_BOOK_PART) as part:
                if b"purl.oclc.org/ooxml" in part.read(2000):
                    raise InputError(
                        f"{path.name} is in Strict Open XML. In Excel, save it as an ordinary "
                        "Excel Workbook (.xlsx)."
                    )
        with path.open("rb") as file:  # openpyxl leaves its own open if it fails
            yield openpyxl.load_workbook(file, read_only=True, data_only=not formulas)


def _merges(path: Path, sheet: str) -> list[Merge]:
    from openpyxl.reader.workbook import WorkbookParser

    with zipfile.ZipFile(path) as archive:
        book = WorkbookParser(archive, _BOOK_PART, keep_links=False)
        book.parse()
        parts = {each.name: link.target for each, link in book.find_sheets()}
        with archive.open(parts[sheet]) as source:
            return merges_in(source)


def _tables(book: Any) -> list[str]:
    """The visible sheets that hold a table. A cover or a page of notes has only one column."""
    widths = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs write wrong ones
        rows = sheet.iter_rows(max_row=100, values_only=True)
        counts = sorted(sum(cell is not None for cell in row) for row in rows)
        if sheet.sheet_state == "visible" and any(counts):
            widths[sheet.title] = counts[-2] if len(counts) > 1 else 0
    return [title for title, width in widths.items() if width > 1] or list(widths)


def sheet_names(path: Path) -> list[str]:
    with _open(path) as book:
        return _tables(book)


def _chosen(path: Path, book: Any, sheet: str | None) -> str:
    tables = _tables(book)
    if not tables:
        raise InputError(f"{path.name} is empty.")
    if (sheet is None and len(tables) > 1) or (sheet and sheet not in book.sheetnames):
        raise InputError(
            f"{path.name} has tables on the sheets {', '.join(f'“{t}”' for t in tables)}. "
            "Choose one of them (--sheet)."
        )
    return sheet or tables[0]


def sheet_style(path: Path, sheet: str | None) -> SheetStyle:
    """The commonest style of each column, in its first rows."""
    with _open(path) as book:
        sheet = _chosen(path, book, sheet)
        rows = [
            [(_text(cell), _style(cell)) for cell in row]
            for row in itertools.islice(book[sheet].iter_rows(), _STYLED_ROWS)
        ]
        texts = unmerged(([text for text, _ in row] for row in rows), _merges(path, sheet), [])
    table = next(grid.tables_in(path.name, texts, []), pd.DataFrame())
    columns, mixed = {}, []
    for place, (name, cells) in enumerate(table.items()):
        filled = set(present(cells, numeric=True))  # so that no title or missing marker counts
        own = (row[place] for row in rows if place < len(row))
        if styles := Counter(style for text, style in own if text.strip() in filled):
            columns[grid.name_key(name)] = styles.most_common(1)[0][0]
        if sum(style.cell_type != "text" for style in styles) > 1:
            mixed.append(grid.name_key(name))
    return SheetStyle(sheet, columns, tuple(mixed))


def _style(cell: Any) -> ColumnStyle:
    types: dict[type, CellType] = {
        int: "number",
        float: "number",
        bool: "truth",
        datetime.datetime: "date",
        datetime.date: "date",
        datetime.time: "time",
        datetime.timedelta: "time",
    }
    return ColumnStyle(types.get(type(cell.value), "text"), cell.number_format or "General")


def sheet_rows(path: Path, sheet: str | None, notes: list[str]) -> Generator[list[str], None, None]:
    with _open(path) as book:
        sheet = _chosen(path, book, sheet)
        if len(book.sheetnames) > 1:
            notes.append(f"Read the sheet “{sheet}”.")
        with closing(_formula_rows(path, sheet)) as formulas:
            rows = _text_rows(path.name, book[sheet], formulas)
            yield from unmerged(rows, _merges(path, sheet), notes)


def _text_rows(name: str, sheet: Any, formulas: Iterator[tuple[int, Any]]) -> Iterator[list[str]]:
    size = 0
    for number, row in enumerate(sheet.iter_rows(), start=1):
        if number > LAST_ROW:
            raise InputError(f"{name} goes past Excel's limit of {LAST_ROW:,} rows.")
        _check_formulas(name, number, row, formulas)
        texts = [_text(cell) for cell in row]
        size += sum(map(len, texts))  # a repeated text takes no room in the file
        check_bytes(name, size, unpacked=True)
        yield texts


def _formula_rows(path: Path, sheet: str) -> Generator[tuple[int, Any], None, None]:
    """Opens the workbook a second time, and only if it is asked for a row."""
    with _open(path, formulas=True) as book:
        book[sheet].reset_dimensions()
        yield from enumerate(book[sheet].iter_rows(), start=1)


def _check_formulas(name: str, number: int, row: Any, formulas: Iterator[tuple[int, Any]]) -> None:
    """A cell that is written but holds no value is either formatted, or an unworked formula."""
    blanks = [c for c in row if c.value is None and c.data_type == "n" and hasattr(c, "row")]
    if not blanks:
        return
    written = next(cells for own, cells in formulas if own == number)
    if unworked := [cell for cell in blanks if written[cell.column - 1].data_type == "f"]:
        raise InputError(
            f"The formula in {unworked[0].coordinate} of {name} has no stored value. Open the "
            "workbook in a spreadsheet program and save it again."
        )


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float) and math.isinf(value):
        raise InputError(
            f"The cell {cell.coordinate} holds a number that is too large to read. If it stands "
            "for a missing value, empty that cell."
        )
    if isinstance(value, float | int) and not isinstance(value, bool) and value % 1 == 0:
        # A format such as 00000 is how a spreadsheet keeps a postcode's leading zeros.
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(Decimal(repr(value)))).zfill(digits)  # int(1e23) would invent digits
    return str(value)
