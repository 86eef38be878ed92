"""Noticing that the protected column itself is among the columns to censor."""

import numpy as np

from fairviz import progress
from fairviz.groups import Groups

_SAMPLE_ROWS = 5_000
_FEWEST_ROWS = 20  # in fewer, a column can follow the groups by chance
_DEFAULT_NAME = "group"


def warn_of_protected_columns(
    features: np.ndarray, names: np.ndarray | None, groups: Groups
) -> None:
    """By its name, or because the group alone decides its value, as with a one-hot column."""
    sample = slice(None, None, len(features) // _SAMPLE_ROWS + 1)
    rows, index = features[sample], groups.index[sample]
    _, first, group = np.unique(index, return_index=True, return_inverse=True)
    is_copy = (rows == rows[first][group]).all(axis=0) & (rows != rows[0]).any(axis=0)
    is_copy &= len(rows) >= _FEWEST_ROWS
    if names is not None:
        is_copy |= np.isin(names, groups.categories.columns.drop(_DEFAULT_NAME, errors="ignore"))
    if is_copy.any():
        number = int(is_copy.argmax())
        progress.warn(
            f"Column {number if names is None else repr(names[number])} of X is the protected "
            "attribute itself. Drop it first: hiding it costs detail in the other columns, and "
            "new rows would need it.",
            UserWarning,
        )
