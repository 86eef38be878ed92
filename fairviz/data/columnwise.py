"""A table as a list of its columns. For one row, a data frame costs more than the arithmetic."""

import numpy as np
import pandas as pd

Columns = list[pd.Series]


def columns_of(table: pd.DataFrame) -> Columns:
    return [values for _, values in table.items()]


def table_of(columns: Columns, like: pd.DataFrame) -> pd.DataFrame:
    """With the index and the names of `like`."""
    arrays = {number: values.set_axis(like.index) for number, values in enumerate(columns)}
    return pd.DataFrame(arrays, like.index, copy=False).set_axis(like.columns, axis=1)


def rows_of(columns: Columns, rows: np.ndarray | slice) -> Columns:
    return [values.iloc[rows] for values in columns]
