"""Cells that a model which makes codes cannot give back as they came."""

import pandas as pd

from fairviz.data.features import Category, Date, Number, Text, Time

_FILLED = (
    "empty cell(s) of “{}” are filled with made-up values. Table repair would keep them empty."
)


def novelties(column: Number | Category | Text, values: pd.Series) -> dict[str, int]:
    """How many of new rows' values there are of each kind. A note follows its count."""
    name = column.name
    if isinstance(column, Text):
        return {}
    if isinstance(column, Category):
        unseen = f"value(s) of “{name}” are categories that the model has never seen."
        blank = f"value(s) of “{name}” are missing, which none was in training."
        n_blank = 0 if None in column.labels else int(values.isna().sum())
        return {unseen: column.count_unseen(values), blank: n_blank}
    if isinstance(column, Date):
        note = (
            f"date(s) of “{name}” lie outside those that the model has seen. The table gives them "
            "back uncensored, and the codes as the nearest seen."
        )
        return filled_gaps(values) | {note: int(column.is_outside(values).sum())}
    span = f"{column.low:g} to {column.high:g}{' minutes' if isinstance(column, Time) else ''}"
    note = (
        f"value(s) of “{name}” lie far outside the {span} that the model has seen, and come back "
        "within it. Check their units."
    )
    return filled_gaps(values) | {note: int(column.is_outside(values).sum())}


def filled_gaps(values: pd.Series) -> dict[str, int]:
    """Of a column of numbers or dates."""
    return {_FILLED.format(values.name): int(values.isna().sum())}
