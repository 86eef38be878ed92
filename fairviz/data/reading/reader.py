"""A user's file as a table of text, whatever its format."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fairviz import progress
from fairviz.data.reading import grid, workbook
from fairviz.data.reading.arrays import ARRAYS, array_blocks
from fairviz.data.reading.columns import as_text
from fairviz.data.reading.grid import SHEET_ROW, row_name
from fairviz.data.reading.limits import check_bytes, check_shape, refusing_damage
from fairviz.data.reading.text_files import delimited_rows, json_blocks, text_lines
from fairviz.errors import InputError

EXCEL, JSON_LINES, PARQUET = (".xlsx", ".xlsm"), (".jsonl", ".ndjson"), (".parquet", ".pq")
_TYPED = (*EXCEL, *JSON_LINES, *PARQUET, *ARRAYS)
SUFFIXES = (".csv", ".tsv", ".txt", *_TYPED)
OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")
_REFUSED = (".json", ".zip", ".gz")

_BLOCK_ROWS = 20_000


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
    delimiter: str | None = None  # of a .csv file, once its first rows have been read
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
                self.delimiter = delimiter if suffix == ".csv" else None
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


def parquet_blocks(path: Path) -> Generator[pd.DataFrame, None, None]:
    with refusing_damage(f"{path.name} is damaged or is not Parquet."):
        facts = pq.read_metadata(path)
        size = sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups))
        check_bytes(path.name, size, unpacked=True)
        check_shape(path.name, facts.num_rows, facts.num_columns)
        # Repeated values take no room in the stated size, so they are measured while still packed.
        leaves = [facts.schema.column(number).path for number in range(facts.num_columns)]
        with pq.ParquetFile(
            path,
            read_dictionary=leaves,
            coerce_int96_timestamp_unit="us",  # nanoseconds wrap round after the year 2262
            page_checksum_verification=True,
        ) as file:
            names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
            size = 0
            for batch in file.iter_batches(_BLOCK_ROWS, columns=names):
                size += sum(map(_unpacked_bytes, batch.columns))
                check_bytes(path.name, size, unpacked=True)
                batch.validate(full=True)
                columns = [each.cast(_with_digits(each.type)) for each in batch.columns]
                yield pa.record_batch(columns, batch.schema.names).to_pandas(
                    integer_object_nulls=True
                )


def _with_digits(kind: pa.DataType) -> pa.DataType:
    """With text for whole numbers, which pandas would round to floats beside a gap."""
    if pa.types.is_integer(kind):
        return pa.string()
    if pa.types.is_fixed_size_list(kind) and pa.types.is_integer(kind.value_type):
        return pa.list_(pa.string(), kind.list_size)
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
    return pa.large_list(pa.string()) if is_list and pa.types.is_integer(kind.value_type) else kind


def _unpacked_bytes(values: pa.Array) -> int:
    kind = values.type
    if pa.types.is_struct(kind):
        return sum(map(_unpacked_bytes, values.flatten()))
    if pa.types.is_nested(kind):
        return _unpacked_bytes(values.values)
    if pa.types.is_dictionary(kind) and not pa.types.is_primitive(kind.value_type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    return int(values.nbytes)
