"""The target that `fit` is given, as classes or as an amount."""

from typing import Any

import numpy as np
import pandas as pd

from fairviz.errors import InputError
from fairviz.groups import MOST_CODED_OUTCOMES, MOST_OUTCOMES

_BANDS = 10  # an amount's decile holds 95% of its variance, if it is roughly normal


def target_series(y: Any, n_rows: int) -> pd.Series:
    """With no target, all unknown."""
    values = pd.Series(np.asarray([None] * n_rows if y is None else y, dtype=object).ravel())
    if len(values) != n_rows:
        raise InputError(
            f"Got {len(values):,} target values for {n_rows:,} rows; expected one each."
        )
    return values


def reads_as_amount(values: pd.Series) -> bool:
    is_number = pd.api.types.infer_dtype(values) in ("integer", "floating", "mixed-integer-float")
    return is_number and values.nunique() > MOST_CODED_OUTCOMES


def number_classes(values: pd.Series) -> np.ndarray:
    """From 0, with -1 where unknown. An amount of too many values is cut into bands."""
    if values.nunique() > MOST_OUTCOMES:
        if not reads_as_amount(values):
            raise InputError(
                f"The target has {values.nunique():,} different labels; expected numbers, or at "
                f"most {MOST_OUTCOMES} classes."
            )
        values = np.ceil(values.astype(float).rank(pct=True) * _BANDS)
    classes: np.ndarray = pd.factorize(values, sort=True)[0]
    return classes
