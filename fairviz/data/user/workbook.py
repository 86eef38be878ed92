"""Excel workbooks as rows of text."""

import datetime
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairviz.data.user.limits import check_bytes
from fairviz.errors import InputError


def _open(path: Path) -> Any:
    import openpyxl  # slow to import

    try:
        with zipfile.ZipFile(path) as archive:
            check_bytes(
                path.name, sum(each.file_size for each in archive.infolist()), unpacked=True
            )
        return openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{path.name} is damaged, password-protected or not Excel.") from error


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
    book = _open(path)
    try:
        return _tables(book)
    finally:
        book.close()


def sheet_rows(path: Path, sheet: str | None, notes: list[str]) -> Iterator[list[str]]:
    book = _open(path)
    try:
        tables = _tables(book)
        if not tables:
            raise InputError(f"{path.name} is empty.")
        if (sheet is None and len(tables) > 1) or (sheet and sheet not in book.sheetnames):
            raise InputError(
                f"{path.name} has tables on the sheets {', '.join(f'“{t}”' for t in tables)}. "
                "Choose one of them (--sheet)."
            )
        if len(book.sheetnames) > 1:
            notes.append(f"Read the sheet “{sheet or tables[0]}”.")
        for row in book[sheet or tables[0]].iter_rows():
            yield [_text(cell) for cell in row]
    finally:
        book.close()


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float | int) and not isinstance(value, bool) and value == int(value):
        # A format such as 00000 is how a spreadsheet keeps a postcode's leading zeros.
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(digits)
    return str(value)
