"""CSV, TSV and JSON Lines files as rows of text."""

import csv
import itertools
import json
import logging
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd
from bs4 import UnicodeDammit

from fairviz.data.reading.limits import check_shape
from fairviz.errors import InputError

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_ENCODINGS = {  # each with the codec that drops its byte-order mark
    None: ("utf-8", "UTF-8"),  # of an empty file
    "utf-8": ("utf-8-sig", "UTF-8"),
    "utf-16le": ("utf-16", "UTF-16"),
    "utf-16be": ("utf-16", "UTF-16"),
    "windows-1252": ("cp1252", "Windows-1252"),
}
_SAMPLE_LINES = 200
_LONGEST_CELL = 10_000_000  # a long review is no error
_SAMPLE_CHARACTERS = _LONGEST_CELL // (_SAMPLE_LINES + 1)
_CONTROL = re.compile("[\x01-\x08\x0e-\x1f]")

csv.field_size_limit(_LONGEST_CELL)
logging.getLogger("bs4.dammit").setLevel("ERROR")  # we refuse what it would warn of

_BLOCK_ROWS = 20_000


def text_lines(path: Path, notes: list[str]) -> Generator[str, None, None]:
    # Unlike a detector that goes by statistics, it never takes valid UTF-8 for anything else.
    found = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    is_as_marked = found.detector.sniffed_encoding in (None, found.original_encoding)
    is_whole = is_as_marked and not found.contains_replacement_characters
    if not is_whole or found.original_encoding not in _ENCODINGS:
        raise InputError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252.")
    codec, title = _ENCODINGS[found.original_encoding]
    del found  # it holds the whole file
    if title != "UTF-8":
        notes.append(f"Read the text as {title}.")
    with path.open(encoding=codec, newline="") as file:
        if _is_binary(file.read(_SAMPLE_CHARACTERS)):
            raise InputError(f"{path.name} is a binary file, not a table saved as text.")
        file.seek(0)
        yield from file


def _is_binary(start: str) -> bool:
    """A stray NUL below the first line is the fault of one cell."""
    return "\0" in start and ("\0" in start.splitlines()[0] or bool(_CONTROL.search(start)))


def delimited_rows(
    name: str, lines: Iterator[str], notes: list[str]
) -> tuple[Iterator[list[str]], str]:
    """The rows, and the delimiter."""
    sample = list(itertools.islice(lines, _SAMPLE_LINES))
    declared = sample[0].strip('\r\n"').lower() if sample else ""
    if len(declared) == 5 and declared.startswith("sep="):  # Excel's hint
        delimiter, sample = declared[4], sample[1:]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(sample, candidate))
    if delimiter != ",":
        notes.append(f"Columns are separated by {_DELIMITERS.get(delimiter, delimiter)}.")
    return _rows(name, itertools.chain(sample, lines), delimiter), delimiter


def _fit(sample: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows this delimiter splits alike, and into how many cells."""
    starts = (line[:_SAMPLE_CHARACTERS] for line in sample)
    rows = list(csv.reader(starts, delimiter=delimiter, skipinitialspace=True))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0
    width, count = widths.most_common(1)[0]
    # Decimal commas split every row of a one-column file evenly, but not its name.
    is_single = all(len(row) <= 1 for row in rows[:1]) and not any(
        len(row) == width and not any(cell.strip("+- ").isdigit() for cell in row)
        for row in rows[1:]
    )
    return (-1, 0) if is_single and delimiter == "," else (count, width)


def _rows(name: str, lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    exhausted = False

    def watched() -> Iterator[str]:
        nonlocal exhausted
        yield from lines
        exhausted = True

    # Strict parsing would refuse a space after a closing quote, so an open one is caught here.
    reader = csv.reader(watched(), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    start = 1
    try:
        for row in reader:
            if exhausted:
                raise csv.Error("a quotation mark is never closed")
            yield row
            start = reader.line_num + 1
    except csv.Error as error:
        too_long = f"a cell is longer than the limit of {_LONGEST_CELL:,} characters"
        cause = too_long if "field limit" in str(error) else error
        raise InputError(f"{name} cannot be read from line {start}: {cause}.") from error


def json_blocks(path: Path, notes: list[str]) -> Generator[pd.DataFrame, None, None]:
    """The file is read twice, so that every block has every key."""
    names: dict[str, Any] = {}
    with closing(text_lines(path, notes)) as lines:
        for n_rows, record in enumerate(_records(path.name, lines), start=1):
            names |= record
            check_shape(path.name, n_rows, len(names))
    with closing(text_lines(path, [])) as lines:
        records = _records(path.name, lines)
        while block := list(itertools.islice(records, _BLOCK_ROWS)):
            yield pd.DataFrame(block, columns=list(names), dtype=object)


def _records(name: str, lines: Iterator[str]) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                yield _record(line)
        except UnicodeEncodeError:
            raise InputError(f"Line {number} of {name} holds half of a Unicode letter.") from None
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is not an object, or is too deep")
            raise InputError(f"Line {number} of {name} is not JSON Lines: {cause}.") from None


def _record(line: str) -> dict[str, Any]:
    # Numbers stay as they are written, since floats would round long ones.
    parsed = json.loads(line, parse_int=str, parse_float=lambda text: text.removesuffix(".0"))
    if not isinstance(parsed, dict):
        raise ValueError
    if "\\ud" in line.lower():
        json.dumps(parsed, ensure_ascii=False).encode()
    return dict(_leaves(parsed, ""))


def _leaves(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """Nested keys come last, joined by full stops."""
    yield from ((prefix + k, value) for k, value in record.items() if not isinstance(value, dict))
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
