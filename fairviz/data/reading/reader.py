"""A user's file as a table of text, whatever its format."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.reading import grid, workbook
from fairviz.data.reading.arrays import ARRAYS, array_blocks
from fairviz.data.reading.columns import as_text
from fairviz.data.reading.delimited import delimited_rows, text_lines
from fairviz.data.reading.json_lines import json_blocks
from fairviz.data.reading.limits import check_bytes, check_shape
from fairviz.data.reading.parquet import parquet_blocks
from fairviz.data.reading.row_names import SHEET_ROW, row_name
from fairviz.errors import InputError

EXCEL, JSON_LINES, PARQUET = (".xlsx", ".xlsm"), (".jsonl", ".ndjson"), (".parquet", ".pq")
_TYPED = (*EXCEL, *JSON_LINES, *PARQUET, *ARRAYS)
SUFFIXES = (".csv", ".tsv", ".txt", *_TYPED)
OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")
_REFUSED = (".json", ".zip", ".gz")


def check_file(path: Path) -> None:
    """What can be refused without reading it."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if suffix in OTHER_SPREADSHEETS:
        raise InputError(f"fairviz does not read {suffix} files. Save {path.name} as .xlsx.")
    if suffix in _REFUSED:
        raise InputError(f"fairviz does not read {suffix} files. Use {', '.join(SUFFIXES)}.")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty.")
    check_bytes(path.name, path.stat().st_size)


@dataclass
class Reader:
    path: Path
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)  # what was changed
    usual_decimal: str | None = "."  # the mark to assume when the values allow either
    _widths: dict[str, int] = field(default_factory=dict)  # of the columns that hold vectors
    _numbers: list[np.ndarray] = field(default_factory=list)  # of each block's rows in a sheet

    @property
    def stores_numbers(self) -> bool:
        """As numbers, and not as text in some notation."""
        return self.path.suffix.lower() in _TYPED

    def style(self) -> workbook.SheetStyle | None:
        """Of a workbook."""
        check_file(self.path)
        is_workbook = self.path.suffix.lower() in EXCEL
        return workbook.sheet_style(self.path, self.sheet) if is_workbook else None

    def row_numbers(self) -> np.ndarray | None:
        """As a spreadsheet shows them, of the rows that have been read. Other files have none."""
        return np.concatenate(self._numbers) if self._numbers else None

    def row_name(self, position: int) -> str:
        return row_name(position, self.row_numbers())

    def chunks(self) -> Generator[pd.DataFrame, None, None]:
        """Blocks of rows, read as they are needed."""
        path, n_rows, self._numbers = self.path, 0, []
        check_file(path)
        with closing(self._chunks(path.suffix.lower())) as chunks:
            for chunk in chunks:
                n_rows += len(chunk)
                check_shape(path.name, n_rows, chunk.shape[1])
                progress.report(0, f"Reading {path.name}: {n_rows:,} rows")
                if chunk.index.name == SHEET_ROW:
                    self._numbers.append(chunk.index.to_numpy(np.int32))
                block = chunk.set_axis(range(n_rows - len(chunk), n_rows))
                if path.suffix.lower() not in _TYPED:
                    self._check_no_nul(block)
                yield block
        if not n_rows:
            raise InputError(f"{path.name} has column names but no rows.")

    def table(self) -> pd.DataFrame:
        table = pd.concat(self.chunks())
        empty = [
            name
            for name, cells in table.items()
            if name.startswith(grid.UNNAMED) and (cells.fillna("").str.strip() == "").all()
        ]
        if empty:
            self.notes.append(f"Left out {len(empty)} empty column(s).")
        return table.drop(columns=empty)

    def _chunks(self, suffix: str) -> Generator[pd.DataFrame, None, None]:
        path, notes = self.path, self.notes
        if suffix in ARRAYS:
            yield from array_blocks(path)
        elif suffix in PARQUET + JSON_LINES:
            blocks = parquet_blocks(path) if suffix in PARQUET else json_blocks(path, notes)
            with closing(blocks):
                yield from map(self._flatten, blocks)
        elif suffix in EXCEL:
            with closing(workbook.sheet_rows(path, self.sheet, notes)) as cells:
                yield from grid.tables_in(path.name, cells, notes)
        else:
            with closing(text_lines(path, notes)) as lines:
                rows, delimiter = delimited_rows(path.name, lines, notes)
                self.usual_decimal = "." if delimiter == "," else None
                yield from grid.tables_in(path.name, rows, notes)

    def _check_no_nul(self, block: pd.DataFrame) -> None:
        for name, cells in block.items():
            if (has_nul := cells.str.contains("\0", regex=False)).any():
                raise InputError(
                    f"The column “{name}” of {self.path.name} holds a NUL character in "
                    f"{self.row_name(has_nul.idxmax())}. It cannot be seen, so type the cell again."
                )

    def _flatten(self, table: pd.DataFrame) -> pd.DataFrame:
        """As text, with a column of equally long lists, such as embeddings, spread out."""
        columns: dict[str, pd.Series] = {}
        names = grid.unique_names(list(table.columns), self.notes)
        for name, values in table.set_axis(names, axis=1).items():
            if width := self._vector_width(name, values):
                check_shape(self.path.name, len(values), width)
                present = values.dropna()
                spread = pd.DataFrame(present.tolist(), present.index, range(width))
                spread = spread.reindex(values.index)
                columns |= {f"{name} {n + 1}": as_text(part) for n, part in spread.items()}
            else:
                columns[name] = as_text(values)
        return pd.DataFrame(columns)

    def _vector_width(self, name: str, values: pd.Series) -> int:
        present = values.dropna()
        if present.empty:
            return self._widths.get(name, 0)
        if values.dtype != object or not all(isinstance(v, list | np.ndarray) for v in present):
            return 0
        lengths = present.map(len).unique()
        self._widths[name] = int(lengths[0]) if len(lengths) == 1 else 0
        return self._widths[name]
