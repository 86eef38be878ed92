"""A table as a list of its columns. For one row, a data frame costs more than the arithmetic."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

Columns = list[pd.Series]


def columns_of(table: pd.DataFrame) -> Columns:
    return [values for _, values in table.items()]


def table_of(columns: Columns, like: pd.DataFrame) -> pd.DataFrame:
    """With the index and the names of `like`."""
    arrays = {number: values.set_axis(like.index) for number, values in enumerate(columns)}
    return pd.DataFrame(arrays, like.index, copy=False).set_axis(like.columns, axis=1)


def row_of(cells: dict[str, pd.Series]) -> pd.DataFrame:
    """A frame of one row. Arrays need no aligning, but pandas would retype one of objects."""
    given = {
        name: each.reset_index(drop=True) if each.dtype == object else each.array.copy()
        for name, each in cells.items()
    }
    return pd.DataFrame(given, pd.RangeIndex(1), copy=False)


def rows_of(columns: Columns, rows: np.ndarray | slice) -> Columns:
    return [values.iloc[rows] for values in columns]


def labels_in(values: pd.Series) -> list[Any]:
    """A gap is None or NaN. For a few rows, this is far quicker than any method of a column."""
    is_arrow = isinstance(values.array, pd.arrays.ArrowExtensionArray)
    labels: list[Any] = pa.array(values.array).to_pylist() if is_arrow else values.tolist()
    return labels
