"""Tables written as CSV or Parquet, whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairviz import progress
from fairviz.errors import InputError
from fairviz.files import replacing

FORMATS = (".csv", ".parquet")
_BLOCK_ROWS = 20_000


def check_destination(path: Path, suffixes: tuple[str, ...] = ()) -> None:
    """Refuse before the work, rather than after it."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"Got the output {path.name}; expected a {' or '.join(suffixes)} file.")
    if path.is_dir():
        raise InputError(f"{path} is a folder; expected a file name.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"The folder {path.parent} does not exist or cannot be written to.")


def blocks_of(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for start in range(0, len(table), _BLOCK_ROWS):
        progress.report(start / len(table))
        yield table.iloc[start : start + _BLOCK_ROWS]


def write_table(blocks: Iterable[pd.DataFrame], path: Path) -> None:
    with replacing(path) as draft:
        (_write_parquet if path.suffix.lower() == ".parquet" else _write_csv)(iter(blocks), draft)


def _write_parquet(blocks: Iterator[pd.DataFrame], path: Path) -> None:
    first = pa.Table.from_pandas(next(blocks), preserve_index=False)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for block in blocks:
            try:
                writer.write_table(pa.Table.from_pandas(block, first.schema, preserve_index=False))
            except pa.ArrowInvalid as error:
                raise InputError(
                    f"A column changes type after its first rows, which Parquet cannot hold "
                    f"({error.args[-1]}). Write CSV instead."
                ) from error


def _write_csv(blocks: Iterator[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, block in enumerate(blocks):
            file.write(csv_text(block, header=number == 0))


def csv_text(table: pd.DataFrame, *, header: bool = True) -> str:
    """With a leading apostrophe on any text that a spreadsheet would run as a formula."""
    safe = table.assign(**{n: _defuse(v) for n, v in table.select_dtypes("str").items()})
    names = list(_defuse(pd.Series(table.columns, dtype="str")))
    # With CRLF, a carriage return inside a cell is quoted too.
    return safe.to_csv(index=False, header=header and names, lineterminator="\r\n")


def _defuse(cells: pd.Series) -> pd.Series:
    is_formula = cells.str.match(r"\s*[=+@-]|[\t\r]") & ~cells.str.fullmatch(r"[+-]\d+(\.\d+)?")
    return cells.mask(is_formula, "'" + cells)
