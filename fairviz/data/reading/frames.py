"""A data frame as a data set. It is read as a file is, and its cells keep their types."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import pandas as pd

from fairviz.data.dataset import Dataset
from fairviz.data.floats import holds_numbers, wall_clock
from fairviz.data.reading.columns import KINDS, as_text
from fairviz.data.reading.grid import naming_rows
from fairviz.data.reading.identifiers import (
    hidden_identifiers,
    proposed_id,
    proposed_unit,
    with_unit,
)
from fairviz.data.reading.roles import Roles
from fairviz.data.reading.table import Holds, Table
from fairviz.errors import InputError


def frame_dataset(
    frame: pd.DataFrame,
    protected: list[Hashable],
    carried: list[Hashable],
    target: Hashable | None,
    favourable: object,
    id_column: Hashable | None,
    kinds: Mapping[Hashable, str],
    holds: Holds = "cells",
) -> Dataset:
    cells = frame.rename(columns=str).reset_index(drop=True)
    _check(cells)
    table = Table.of(
        "the table", pd.DataFrame({n: _text(each) for n, each in cells.items()}), ".", []
    )
    table = replace(table, holds=holds)

    def find(name: Hashable | None) -> str | None:
        return None if name is None else table.find(str(name))

    if unknown := [kind for kind in kinds.values() if kind not in KINDS]:
        raise InputError(f"Got {unknown[0]!r} in kinds; expected one of {', '.join(KINDS)}.")
    asked = {table.find(str(name)): kind for name, kind in kinds.items()}
    roles = Roles(
        target=find(target),
        carried=tuple(table.find(str(name)) for name in carried),
        id=find(id_column),
        kinds=tuple((_kinds(cells, table) | asked).items()),
        favourable=None if favourable is None else as_text(pd.Series([favourable]))[0],
    )
    with naming_rows(lambda position: f"the row with index {frame.index[position]}"):
        dataset = _dataset(table, roles, [table.find(str(name)) for name in protected], asked)
    return replace(
        dataset,
        cells=cells.__getitem__,
        carried=cells[list(roles.carried)],
        row_labels=_labels(frame),
    )


def _dataset(table: Table, roles: Roles, protected: list[str], asked: dict[str, str]) -> Dataset:
    groupings = tuple(table.default_grouping(name, roles) for name in protected)
    is_amount = table.is_amount(roles.target, roles)
    roles = replace(roles, protected=groupings, target_is_amount=is_amount)
    # A column's type does not say that it names nobody.
    named = dict.fromkeys(hidden_identifiers(table, replace(roles, kinds=())), "identifier")
    roles = replace(roles, kinds=tuple((dict(roles.kinds) | named | asked).items()))
    roles = with_unit(table, roles, proposed_unit(table, roles))
    return table.dataset(replace(roles, id=roles.id or proposed_id(table, roles)))


def _check(cells: pd.DataFrame) -> None:
    if cells.columns.has_duplicates:
        name = cells.columns[cells.columns.duplicated()][0]
        raise InputError(f"The table has two columns named “{name}”.")
    for name, values in cells.select_dtypes(["object", "complex"], exclude="str").items():
        if values.dtype.kind == "c" or values.head(100).map(pd.api.types.is_list_like).any():
            raise InputError(f"The column “{name}” holds lists or complex numbers. Spread it out.")


def _text(values: pd.Series) -> pd.Series:
    """A time with a zone is read by its own wall clock."""
    return as_text(wall_clock(values) if values.dtype.kind == "M" else values)


def _kinds(cells: pd.DataFrame, table: Table) -> dict[str, str]:
    """Where a column's type says more than its text."""
    kinds = {}
    for name, values in cells.items():
        kind = table.profiles[name].kind
        if values.dtype.kind in "Mm":
            kinds[name] = "date" if values.dtype.kind == "M" else "time"
        elif values.dtype == "category" and kind != "identifier":
            kinds[name] = "category"
        elif holds_numbers(values) and values.dtype.kind == "f" and kind != "identifier":
            kinds[name] = "number"
    return kinds


def _labels(frame: pd.DataFrame) -> pd.Series | None:
    """The index, unless it only counts the rows."""
    if frame.index.equals(pd.RangeIndex(len(frame))):
        return None
    labels = pd.Series(frame.index.to_flat_index(), name="the index")
    return labels if holds_numbers(labels) else labels.map(str)
