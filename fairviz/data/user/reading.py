"""A user's file as a table of text, whatever its format."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairviz import progress
from fairviz.data.user import grid, workbook
from fairviz.data.user.columns import as_text
from fairviz.data.user.delimited import delimited_rows, text_lines
from fairviz.data.user.limits import check_bytes, check_shape
from fairviz.errors import InputError

EXCEL, JSON_LINES, PARQUET = (".xlsx", ".xlsm"), (".jsonl", ".ndjson"), (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".txt", *EXCEL, *JSON_LINES, *PARQUET)
_REFUSED = (".xls", ".ods", ".numbers", ".json", ".zip", ".gz")


@dataclass
class Reader:
    path: Path
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)  # what was changed
    usual_decimal: str | None = "."  # the mark to assume when the values allow either

    def chunks(self) -> Iterator[pd.DataFrame]:
        """Blocks of rows, read as they are needed."""
        path, suffix = self.path, self.path.suffix.lower()
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        if suffix in _REFUSED:
            raise InputError(f"fairviz does not read {suffix} files. Use {', '.join(SUFFIXES)}.")
        if not path.stat().st_size:
            raise InputError(f"{path.name} is empty.")
        check_bytes(path.name, path.stat().st_size)
        n_rows = 0
        for chunk in self._chunks(suffix):
            n_rows += len(chunk)
            check_shape(path.name, n_rows, chunk.shape[1])
            progress.report(0, f"Reading {path.name}: {n_rows:,} rows")
            yield chunk.set_axis(range(n_rows - len(chunk), n_rows))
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

    def _chunks(self, suffix: str) -> Iterator[pd.DataFrame]:
        if suffix in PARQUET:
            return map(self._flatten, self._parquet())
        if suffix in JSON_LINES:
            return map(self._flatten, self._json_lines())
        if suffix in EXCEL:
            rows = workbook.sheet_rows(self.path, self.sheet, self.notes)
        else:
            rows, delimiter = delimited_rows(self.path, self.notes)
            self.usual_decimal = "." if delimiter == "," else None
        return grid.tables_in(self.path.name, rows, self.notes)

    def _parquet(self) -> Iterator[pd.DataFrame]:
        try:
            with pq.ParquetFile(self.path) as file:
                facts = file.metadata
                size = sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups))
                check_bytes(self.path.name, size, unpacked=True)
                check_shape(self.path.name, facts.num_rows, facts.num_columns)
                names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
                unpacked = 0
                for batch in file.iter_batches(20_000, columns=names):
                    unpacked += batch.nbytes  # repeated values take no room in the stated size
                    check_bytes(self.path.name, unpacked, unpacked=True)
                    yield batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{self.path.name} is damaged or is not Parquet: {error}") from error

    def _json_lines(self) -> Iterator[pd.DataFrame]:
        def record(number: int, line: str) -> dict[str, object]:
            try:
                if isinstance(parsed := json.loads(line), dict):
                    return parsed
                cause = "it is not an object"
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "it is too deep or too long")
            raise InputError(f"Line {number} of {self.path.name} is not JSON Lines: {cause}.")

        lines = enumerate(text_lines(self.path, self.notes), start=1)
        records = (record(number, line) for number, line in lines if line.strip())
        while block := list(itertools.islice(records, 20_000)):
            yield pd.json_normalize(block)

    def _flatten(self, table: pd.DataFrame) -> pd.DataFrame:
        """As text, with a column of equally long lists, such as embeddings, spread out."""
        columns: dict[str, pd.Series] = {}
        names = grid.unique_names(list(table.columns), self.notes)
        for name, values in table.set_axis(names, axis=1).items():
            is_list = values.dtype == object and all(
                isinstance(v, list | np.ndarray) for v in values
            )
            if is_list and values.map(len).nunique() == 1:
                check_shape(self.path.name, len(values), len(values.iloc[0]))
                spread = pd.DataFrame(values.tolist())
                columns |= {f"{name} {n + 1}": as_text(part) for n, part in spread.items()}
            else:
                columns[name] = as_text(values)
        return pd.DataFrame(columns)
