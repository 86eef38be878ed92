"""A table as its recipient reads it: numbers for models to learn from, and clues to look up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data import embedding
from fairviz.data.dataset import DEFAULT_TEXT_MODEL
from fairviz.data.encoding import MOST_CATEGORIES, texts_of
from fairviz.data.floats import as_floats, holds_numbers
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.profile import infer_notation, likely_values
from fairviz.evaluation.clues import Clue, column_clues, is_unrounded, row_clues
from fairviz.evaluation.prose import Prose, shape_clues, shape_of

_PRECISE_CELLS = 20_000_000  # beyond this, memory matters more than the faintest digits
# With more columns than these, the numbers are codes or pixels, whose digits nobody reads.
_MOST_UNROUNDED, _WIDEST = 20, 300


@dataclass(frozen=True)
class Reading:
    numbers: np.ndarray  # (rows, columns)
    clues: list[Clue] = field(default_factory=list)
    texts: list[Prose] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: np.ndarray | slice) -> "Reading":
        clues = [clue.take(rows) for clue in self.clues]
        return Reading(self.numbers[rows], clues, [text.take(rows) for text in self.texts])

    def beside(self, other: "Reading") -> "Reading":
        """Of the same rows."""
        numbers = np.hstack([self.numbers, other.numbers])
        return Reading(numbers, self.clues + other.clues, self.texts + other.texts)

    def with_clues(self, clues: list[Clue]) -> "Reading":
        return replace(self, clues=self.clues + clues)


def read(
    cells: pd.DataFrame,
    text_columns: Sequence[str] = (),
    text_model: str = DEFAULT_TEXT_MODEL,
    notation: Notation | None = None,
) -> Reading:
    """Cells of any types. Those that are text are read both as typed and for what they spell."""
    return read_values(cells, values_of(cells, text_columns, notation), text_columns, text_model)


def values_of(
    cells: pd.DataFrame, text_columns: Sequence[str] = (), notation: Notation | None = None
) -> pd.DataFrame:
    """The numbers, dates or labels that the cells spell."""
    is_text = cells.dtypes.map(pd.api.types.is_string_dtype).to_numpy(bool)
    notation = (notation or Notation(None)).over(infer_notation(cells.loc[:, is_text], "."))
    values = cells.copy(deep=False)
    for place in np.flatnonzero(is_text).tolist():
        if cells.columns[place] not in text_columns:
            values.isetitem(place, likely_values(cells.iloc[:, place], notation).array)
    return values


def read_values(
    cells: pd.DataFrame, values: pd.DataFrame, text_columns: Sequence[str], text_model: str
) -> Reading:
    """`read`, for a caller that has `values_of` them already."""
    places = list(range(values.shape[1]))
    rounded = [place for place in places if not is_unrounded(values.iloc[:, place])]
    if len(places) - len(rounded) > _MOST_UNROUNDED:
        places = rounded
    if len(places) > _WIDEST:
        places = [place for place in places if not holds_numbers(values.iloc[:, place])]
    clues = row_clues(values.iloc[:, places])
    for place in places:
        progress.report(0)
        clues += column_clues(cells.iloc[:, place], values.iloc[:, place])
    is_free = values.columns.isin(text_columns)
    reading = Reading(as_numbers(values.loc[:, ~is_free]), clues)
    for name, column in values.loc[:, is_free].items():
        texts = texts_of(column)
        reading = reading.beside(read_texts(name, texts, embedding.embed_whole(texts, text_model)))
    return reading


def read_texts(column: str, texts: list[str], embeddings: np.ndarray | None) -> Reading:
    """Without embeddings, only the words and the shape are read, which is quick."""
    shape = shape_of(texts)
    numbers = np.log1p(shape.to_numpy(np.float32))
    if embeddings is not None:
        numbers = np.hstack([embeddings, numbers])
    return Reading(numbers, shape_clues(column, shape), [Prose.of(column, texts, embeddings)])


def as_numbers(
    values: pd.DataFrame, text_columns: Sequence[str] = (), text_model: str = DEFAULT_TEXT_MODEL
) -> np.ndarray:
    """Unlike the censors' encoding, this keeps missing cells and rare labels."""
    dtype = np.float64 if values.size <= _PRECISE_CELLS else np.float32
    parts = []
    for name, column in values.items():
        if name in text_columns:
            parts.append(embedding.embed_whole(texts_of(column), text_model))
        elif column.dtype.kind in "biufMm":
            parts += [part.astype(dtype) for part in _ordered(as_floats(column))]
        else:
            parts += _labelled(column)
    return np.column_stack(parts or [np.zeros(len(values))]).astype(dtype, copy=False)


def _ordered(numbers: np.ndarray) -> list[np.ndarray]:
    is_known = np.isfinite(numbers)
    if not is_known.any():
        return []
    centred = np.where(is_known, numbers - np.median(numbers[is_known]), 0)
    scaled = centred / (np.abs(centred).max() or 1)
    return [scaled] if is_known.all() else [scaled, ~is_known]


def _labelled(column: pd.Series) -> list[np.ndarray]:
    labels = pd.factorize(column.astype("str"), sort=True, use_na_sentinel=False)[0]
    parts = []
    if labels.max() < len(labels) / 2:
        commonest = np.argsort(-np.bincount(labels), kind="stable")[:MOST_CATEGORIES]
        parts.append(labels[:, None] == commonest)
    if labels.max() >= min(MOST_CATEGORIES, len(labels) / 2):
        parts.append(labels)  # trees can single out a name by its place in the alphabet
    return parts
