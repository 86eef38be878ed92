"""Cells that a code cannot carry: gaps, and values unlike those that its model has seen."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fairviz.data.encoding import OTHER, Category, Date, Encoding, Number, Text, Time


def novelties(column: Number | Category | Text, values: pd.Series) -> dict[str, int]:
    """How many of new rows' values there are of each kind. A note follows its count."""
    name = column.name
    if isinstance(column, Text):
        return {}
    if isinstance(column, Category):
        unseen = f"value(s) of “{name}” are categories that the model has never seen."
        blank = f"value(s) of “{name}” are missing, which none was in training."
        n_blank = 0 if None in column.labels else int(values.isna().sum())
        return {unseen: int(column.is_unseen(values).sum()), blank: n_blank}
    if isinstance(column, Date):
        note = (
            f"date(s) of “{name}” lie outside those that the model has seen, and are left as they "
            "are."
        )
    else:
        span = f"{column.low:g} to {column.high:g}{' minutes' if isinstance(column, Time) else ''}"
        note = (
            f"value(s) of “{name}” lie far outside the range that the model has seen, about "
            f"{span}. Check their units."
        )
    return {note: int(column.is_outside(values).sum())}


def mended(
    rebuilt: pd.DataFrame,
    original: pd.DataFrame,
    encoding: Encoding,
    unclipped: Callable[[np.ndarray], np.ndarray],
) -> pd.DataFrame:
    """With gaps left empty, and no value forced into the range or the labels that it lay outside.

    `unclipped` gives the features of the rows that it is given a mask of.
    """
    table, original = rebuilt.copy(deep=False), original.set_axis(rebuilt.index)
    for column, place in encoding.blocks():
        if isinstance(column, Text):
            continue
        cells, own = table[column.name], original[column.name]
        if type(column) is Number:
            is_beyond = ((own < column.low) | (own > column.high)).to_numpy(bool, na_value=False)
            if is_beyond.any():
                numbers = cells.to_numpy(float, copy=True)
                numbers[is_beyond] = column.unclipped(unclipped(is_beyond)[:, place])
                fits = cells.dtype.kind == "i" and np.abs(numbers).max() < 2**53
                cells = pd.Series(numbers, cells.index).astype(cells.dtype if fits else float)
        elif isinstance(column, Date):
            is_beyond = column.is_outside(own)
            cells = cells.astype(own.dtype).mask(is_beyond, own) if is_beyond.any() else cells
        elif isinstance(column, Category) and OTHER not in column.labels:
            cells = cells.mask(column.is_unseen(own), OTHER)
        if own.hasnans and not (isinstance(column, Category) and None in column.labels):
            cells = (cells.astype("Int64") if cells.dtype.kind == "i" else cells).mask(own.isna())
        table[column.name] = cells
    return table
