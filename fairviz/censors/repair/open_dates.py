"""Dates such as 9999-12-31, which mean “not ended”. A repair treats them as empty cells.

So the time between two dates is never thousands of years, and no date is moved half the way.
"""

import pandas as pd

from fairviz.data.columnwise import Columns
from fairviz.data.reading.dates import are_open


def usual_open_dates(table: pd.DataFrame) -> list[str]:
    """For each column, the one that it has in place of an empty cell, if any."""
    usual = []
    for _, values in table.items():
        own = values[are_open(values)] if values.dtype.kind == "M" else values.iloc[:0]
        usual.append(str(own.mode().iloc[0]) if len(own) > values.isna().sum() else "")
    return usual


def without_open_dates(table: Columns) -> Columns:
    """The very same table if it has none."""
    plain = table
    for number, values in enumerate(table):
        if values.dtype.kind == "M" and (is_open := are_open(values)).any():
            plain = list(plain)
            plain[number] = values.mask(is_open)
    return plain


def with_open_dates(table: Columns, original: Columns, usual: list[str]) -> Columns:
    """A cell that still has no date is as it came, and one that has lost its date is as usual."""
    result = list(table)
    for number, old in enumerate(original):
        if old.dtype.kind == "M" and table[number] is not old:
            new = table[number].array.copy()
            stays = pd.isna(new) & (are_open(old) | old.isna().to_numpy())
            if usual[number] and (is_lost := pd.isna(new) & ~stays).any():
                is_nanoseconds = getattr(new, "unit", "") == "ns"  # which end in the year 2262
                new = new.as_unit("us") if is_nanoseconds else new
                new[is_lost] = pd.Timestamp(usual[number])
            new[stays] = old.array[stays]
            result[number] = pd.Series(new, old.index, name=old.name)
    return result
