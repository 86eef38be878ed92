"""How real a censored table still is."""

import itertools

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_predict

from fairviz.data.writing.spelling import cells_differ
from fairviz.evaluation.reading import as_numbers

_FEW_VALUES = 50
_EXPECTED_ROWS = 20


def fidelity(real: pd.DataFrame, before: pd.DataFrame, after: pd.DataFrame) -> dict[str, float]:
    """`real` is other rows, as they were. A column that `after` lacks counts as changed."""
    names = list(after)
    kept = sum(np.mean(~cells_differ(before[name], after[name])) for name in names)
    return {
        "cells kept": float(kept / before.shape[1]),
        "shift": max(_shift(before[name], after[name]) for name in names),
        "odd rows": _odd_share(real[names], after) - _odd_share(real[names], before),
        "told from real": _told_apart(real[names].head(len(after)), after),
    }


def _shift(before: pd.Series, after: pd.Series) -> float:
    """Kolmogorov-Smirnov distance for numbers, and total variation for labels."""
    if pd.api.types.is_numeric_dtype(before):
        return float(ks_2samp(before.dropna(), after.dropna()).statistic)
    old, new = (cells.value_counts(normalize=True, dropna=False) for cells in (before, after))
    return float(old.subtract(new, fill_value=0).clip(lower=0).sum())


def _odd_share(real: pd.DataFrame, rows: pd.DataFrame) -> float:
    """Of rows with two values that chance would often pair, but that no real row does."""
    names = [name for name in real if real[name].nunique() <= _FEW_VALUES]
    is_odd = np.zeros(len(rows), bool)
    for first, second in itertools.combinations(names, 2):
        counts = [rows[name].map(real[name].value_counts()).fillna(0) for name in (first, second)]
        is_expected = counts[0] * counts[1] / len(real) >= _EXPECTED_ROWS
        seen = set(zip(real[first], real[second], strict=True))
        is_seen = np.array([pair in seen for pair in zip(rows[first], rows[second], strict=True)])
        is_odd |= is_expected.to_numpy() & ~is_seen
    return float(is_odd.mean())


def _told_apart(real: pd.DataFrame, released: pd.DataFrame) -> float:
    """The accuracy of boosted trees, where chance is 0.5."""
    numbers = as_numbers(pd.concat([real, released], ignore_index=True))
    is_released = np.arange(len(numbers)) >= len(real)
    trees = HistGradientBoostingClassifier(random_state=0)
    return float(np.mean(cross_val_predict(trees, numbers, is_released, cv=2) == is_released))
