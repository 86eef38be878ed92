"""Making sure that what is given beside a table describes the same rows and columns."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from fairviz.errors import InputError


def check_row_order(**inputs: Any) -> None:
    """Refuse pandas inputs whose indexes put the same rows in different places.

    Aligning them would be a guess: a frame made from an array is numbered 0, 1, 2, … too, and is
    then right as it stands.
    """
    indexes = [
        (name, value.index)
        for name, given in inputs.items()
        for value in (given.values() if isinstance(given, Mapping) else [given])
        if isinstance(value, pd.Series | pd.DataFrame)
    ]
    for number, (name, index) in enumerate(indexes):
        for earlier, reference in indexes[:number]:
            if _disagree(reference, index):
                raise InputError(
                    f"The index of {name} lists the rows in another order than that of {earlier}. "
                    "Put them in one order with .loc[...] or, if they already match row for row, "
                    "pass .to_numpy()."
                )


def _disagree(first: pd.Index, second: pd.Index) -> bool:
    if len(first) != len(second) or first.equals(second):
        return False
    shared = first.to_flat_index().isin(second.to_flat_index())
    counting = pd.RangeIndex(len(first))
    # Beside other labels, a plain count of the rows is no label at all.
    return bool(shared.all() if counting.equals(first) or counting.equals(second) else shared.any())


def in_column_order(table: Any, names: Iterable[object]) -> Any:
    """A data frame's columns in the order of `names`. Without those names, it stays as it is."""
    if not isinstance(table, pd.DataFrame):
        return table
    given, wanted = [str(name) for name in table.columns], [str(name) for name in names]
    if given == wanted or len(given) != len(wanted) or set(given).isdisjoint(wanted):
        return table
    if set(given) == set(wanted) and len(set(given)) == len(given):
        return table.iloc[:, pd.Index(given).get_indexer(wanted)]
    if any(own != name and own in wanted for own, name in zip(given, wanted, strict=True)):
        raise InputError(f"Got the columns {', '.join(given)}; expected {', '.join(wanted)}.")
    return table
