"""Excel workbooks as rows of text, and how their columns are formatted."""

import datetime
import itertools
import math
import zipfile
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple
from xml.parsers import expat

import pandas as pd

from fairviz.data.reading import grid
from fairviz.data.reading.columns import present
from fairviz.data.reading.limits import check_archive, check_bytes, refusing_damage
from fairviz.errors import InputError

LAST_ROW = 1_048_576  # of any sheet
_STYLED_ROWS = 2_000
_BOOK_PART = "xl/workbook.xml"

CellType = Literal["text", "number", "date", "time", "truth"]

Row = list[str]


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


class Merge(NamedTuple):
    """Counted from 0."""

    rows: range
    columns: range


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


def merges_in(sheet: IO[bytes]) -> list[Merge]:
    """From a sheet's XML, since openpyxl skips them when it streams the rows."""
    from openpyxl.utils import range_boundaries

    merges = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("mergeCell"):
            left, top, right, bottom = range_boundaries(attributes["ref"])
            if left and top and right and bottom:
                merges.append(Merge(range(top - 1, bottom), range(left - 1, right)))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(sheet)
    return merges


def unmerged(rows: Iterator[Row], merges: list[Merge], notes: list[str]) -> Iterator[Row]:
    """The same rows, with the value of a merged cell in each cell of the table that it covers."""
    head = _head(rows) if merges else []
    filled = [number for number, row in enumerate(head) if grid.n_filled(row)]
    if not filled:
        yield from itertools.chain(head, rows)
        return
    early = [merge for merge in merges if merge.rows.start < len(head)]
    header = filled[grid.header_position([_as_full(head[n], n, early) for n in filled])]
    spans = [merge.rows for merge in merges if header in merge.rows]
    top = min((span.start for span in spans), default=header)
    end = min(len(head), max((span.stop for span in spans), default=header + 1))
    names = _names(head[top:end], [m for m in merges if top <= m.rows.start < end], top)
    yield from head[:top]
    yield from ([] for _ in range(top + 1, end))  # so that each row keeps its number
    yield names
    body = enumerate(itertools.chain(head[end:], rows), start=end)
    yield from _filled(body, merges, names, notes)


def _head(rows: Iterator[Row]) -> list[Row]:
    """Enough rows to find the column names in."""
    head, n_rows = [], 0
    for row in rows:
        head.append(row)
        n_rows += bool(grid.n_filled(row))
        if n_rows == grid.SAMPLE_ROWS:
            break
    return head


def _as_full(row: Row, number: int, merges: list[Merge]) -> Row:
    """With a cell for each merged one that reaches down into it, so that it is no title."""
    return row + ["merged" for merge in merges if number in merge.rows[1:]]


def _names(tiers: list[Row], merges: list[Merge], top: int) -> Row:
    """“Score”, merged above “2023” and “2024”, gives “Score 2023” and “Score 2024”."""
    columns = list(itertools.zip_longest(*tiers, fillvalue=""))
    words = [list(column) for column in columns]
    for merge in merges:
        tier = merge.rows.start - top
        for place in range(merge.columns.start + 1, min(merge.columns.stop, len(columns))):
            if any(columns[place]):  # or it only makes its neighbour wider
                words[place][tier] = columns[merge.columns.start][tier]
    return [" ".join(filter(None, column)) for column in words]


def _filled(
    rows: Iterator[tuple[int, Row]], merges: list[Merge], names: Row, notes: list[str]
) -> Iterator[Row]:
    starting = defaultdict(list)
    for merge in merges:
        starting[merge.rows.start].append(merge)
    values: dict[Merge, str] = {}  # of those that reach this row
    n_given = 0
    for number, row in rows:
        cells = row + [""] * (len(names) - len(row))
        values = {merge: value for merge, value in values.items() if number in merge.rows}
        for merge in starting.get(number, ()):
            if merge.columns.start < len(names) and (value := cells[merge.columns.start]):
                values[merge] = value
        is_continued = any(merge.rows.start < number for merge in values)
        # An empty row stays empty, and a remark stays alone in its row.
        if grid.n_filled(row) > 1 or (grid.n_filled(row) and is_continued):
            for merge, value in values.items():
                for place in range(merge.columns.start, min(merge.columns.stop, len(names))):
                    if not cells[place] and (names[place] or place == merge.columns.start):
                        cells[place] = value
                        n_given += 1
        yield cells
    if n_given:
        notes.append(f"Gave {n_given:,} merged cell(s) the value that is shown across them.")
