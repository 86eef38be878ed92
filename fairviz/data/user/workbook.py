"""Excel workbooks as rows of text."""

import datetime
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from fairviz.data.user.limits import check_archive, check_bytes
from fairviz.errors import InputError

_LAST_ROW = 1_048_576  # of any sheet


def _open(path: Path, *, formulas: bool = False) -> Any:
    import openpyxl  # slow to import

    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(path.name, archive)
            with archive.open("xl/workbook.xml") as part:
                if b"purl.oclc.org/ooxml" in part.read(2000):
                    raise InputError(
                        f"{path.name} is in Strict Open XML. In Excel, save it as an ordinary "
                        "Excel Workbook (.xlsx)."
                    )
        return openpyxl.load_workbook(path, read_only=True, data_only=not formulas)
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
    with closing(_open(path)) as book:
        return _tables(book)


def sheet_rows(path: Path, sheet: str | None, notes: list[str]) -> Generator[list[str], None, None]:
    with closing(_open(path)) as book:
        tables = _tables(book)
        if not tables:
            raise InputError(f"{path.name} is empty.")
        if (sheet is None and len(tables) > 1) or (sheet and sheet not in book.sheetnames):
            raise InputError(
                f"{path.name} has tables on the sheets {', '.join(f'“{t}”' for t in tables)}. "
                "Choose one of them (--sheet)."
            )
        sheet, size = sheet or tables[0], 0
        if len(book.sheetnames) > 1:
            notes.append(f"Read the sheet “{sheet}”.")
        with closing(_formula_rows(path, sheet)) as formulas:
            for number, row in enumerate(book[sheet].iter_rows(), start=1):
                if number > _LAST_ROW:
                    raise InputError(f"{path.name} goes past Excel's limit of {_LAST_ROW:,} rows.")
                _check_formulas(path.name, number, row, formulas)
                texts = [_text(cell) for cell in row]
                size += sum(map(len, texts))  # a repeated text takes no room in the file
                check_bytes(path.name, size, unpacked=True)
                yield texts


def _formula_rows(path: Path, sheet: str) -> Generator[tuple[int, Any], None, None]:
    """Opens the workbook a second time, and only if it is asked for a row."""
    with closing(_open(path, formulas=True)) as book:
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
    if isinstance(value, float | int) and not isinstance(value, bool) and value % 1 == 0:
        # A format such as 00000 is how a spreadsheet keeps a postcode's leading zeros.
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(digits)
    return str(value)
