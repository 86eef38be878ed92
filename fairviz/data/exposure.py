"""Everything that a table shows its recipient, as numbers for the audit."""

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from fairviz.data.dataset import DEFAULT_TEXT_MODEL
from fairviz.data.embedding import embed
from fairviz.data.features import MOST_CATEGORIES, texts_of
from fairviz.data.user.dates import days
from fairviz.data.user.times import minutes
from fairviz.groups import Groups

TRAINED_ON = "fairviz_trained_on"
PRECISE_CELLS = 20_000_000  # beyond this, memory matters more than the faintest digits
_PATTERN_LENGTH = 12
_MOST_PATTERNS = 12
_TELLING_P = 0.01


def exposed(table: pd.DataFrame, text_columns: list[str]) -> np.ndarray:
    """Unlike the censor's encoding, this keeps missing cells, rare labels and every spelling."""
    dtype = np.float64 if table.size <= PRECISE_CELLS else np.float32
    parts = []
    for name, values in table.items():
        if name in text_columns:
            parts += [embed(texts_of(values), DEFAULT_TEXT_MODEL), _spelling(values)]
            continue
        numbers = _as_numbers(values)
        if pd.api.types.is_numeric_dtype(numbers):
            centred = numbers.astype(float) - numbers.astype(float).median()
            parts.append((centred / (centred.abs().max() or 1)).fillna(0).to_numpy(dtype))
            if numbers.hasnans:
                parts.append(numbers.isna().to_numpy())
            continue
        labels = pd.factorize(values, sort=True, use_na_sentinel=False)[0]
        if labels.max() < len(labels) / 2:
            parts.append(_commonest(labels, MOST_CATEGORIES))
        if labels.max() >= min(MOST_CATEGORIES, len(labels) / 2):
            # Trees can single out a name or a postcode by its place in the alphabet.
            parts += [labels.astype(dtype), _spelling(values)]
    return np.column_stack(parts or [np.zeros(len(table))]).astype(dtype, copy=False)


def _as_numbers(values: pd.Series) -> pd.Series:
    if values.dtype.kind == "M":
        return days(values)
    return minutes(values) if values.dtype.kind == "m" else values


def as_written(
    cells: pd.Series, values: pd.Series, text_columns: list[str], groups: Groups
) -> np.ndarray:
    """One column: labels exactly as typed, and of numbers and dates the value and the spelling."""
    parts = [exposed(values.to_frame(), text_columns)]
    if values.dtype != cells.dtype:
        # Most patterns merely follow the value, and so many idle columns would blunt the attackers.
        parts += [each[:, None] for each in _spelling(cells).T if _is_telling(each, groups)]
    return np.hstack(parts)


def _is_telling(pattern: np.ndarray, groups: Groups) -> bool:
    found = np.bincount(groups.index, pattern, groups.n_groups)
    if not 0 < found.sum() < len(pattern):
        return False
    return bool(chi2_contingency([found, groups.counts - found]).pvalue < _TELLING_P)


def _spelling(cells: pd.Series) -> np.ndarray:
    """How cells are typed, whatever they say: “1,200” against “1200”, or “NA” against “?”.

    (rows, patterns), with no columns if all are typed alike.
    """
    patterns = cells.astype("str").str.slice(0, 4 * _PATTERN_LENGTH)
    for kind, symbol in (
        (r"[a-zß-ÿ]+", "a"),
        (r"[A-ZÀ-Þ]+", "A"),
        (r"\.[0-9]*0\b", ".z"),  # padded decimals
        (r"^0[0-9]", "z9"),
        (r"[0-9]+", "9"),
    ):
        patterns = patterns.str.replace(kind, symbol, regex=True)
    labels = pd.factorize(patterns.str.slice(0, _PATTERN_LENGTH), use_na_sentinel=False)[0]
    return _commonest(labels, _MOST_PATTERNS)[:, 1:]


def _commonest(labels: np.ndarray, most: int) -> np.ndarray:
    """(rows, labels): a column for each of the commonest labels, the commonest first."""
    return labels[:, None] == np.argsort(-np.bincount(labels), kind="stable")[:most]
