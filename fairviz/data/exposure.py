"""Everything that a table shows its recipient, as numbers for the audit."""

import numpy as np
import pandas as pd

from fairviz.data.dataset import DEFAULT_TEXT_MODEL
from fairviz.data.embedding import embed
from fairviz.data.features import MOST_CATEGORIES, Category, days, texts_of

TRAINED_ON = "fairviz_trained_on"
_PRECISE_CELLS = 20_000_000  # beyond this, memory matters more than the faintest digits


def exposed(table: pd.DataFrame, text_columns: list[str]) -> np.ndarray:
    """Unlike the censor's encoding, this keeps which cells are missing, and every rare label."""
    dtype = np.float64 if table.size <= _PRECISE_CELLS else np.float32
    parts = []
    for name, values in table.items():
        if name in text_columns:
            parts.append(embed(texts_of(values), DEFAULT_TEXT_MODEL))
            continue
        numbers = days(values) if pd.api.types.is_datetime64_any_dtype(values) else values
        if pd.api.types.is_numeric_dtype(numbers):
            centred = numbers.astype(float) - numbers.astype(float).median()
            parts.append((centred / (centred.abs().max() or 1)).fillna(0).to_numpy(dtype))
            parts += [numbers.isna().to_numpy()] * int(numbers.hasnans)
            continue
        labels = pd.factorize(values, sort=True)[0]
        if labels.max() < len(labels) / 2:
            parts.append(Category.fit(values).encode(values))
        if labels.max() >= MOST_CATEGORIES:
            # Trees can single out a name or a postcode by its place in the alphabet.
            parts.append(labels.astype(dtype))
    return np.column_stack(parts or [np.zeros(len(table))]).astype(dtype, copy=False)
