"""Parquet files as blocks of rows."""

from collections.abc import Generator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fairviz.data.reading.damage import refusing_damage
from fairviz.data.reading.limits import check_bytes, check_shape

_BLOCK_ROWS = 20_000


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
