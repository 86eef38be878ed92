"""JSON Lines files as blocks of rows."""

import itertools
import json
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from fairviz.data.reading.delimited import text_lines
from fairviz.data.reading.limits import check_shape
from fairviz.errors import InputError

_BLOCK_ROWS = 20_000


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
