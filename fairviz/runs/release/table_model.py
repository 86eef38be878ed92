"""The model file of a censor that returns the table itself."""

import copy
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fairviz.alignment import in_column_order
from fairviz.censors.base import Censor
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.repair.labels import LabelColumn
from fairviz.censors.repair.numbers import holds_numbers
from fairviz.censors.repair.schema import Column, Schema
from fairviz.data.features import embed_columns
from fairviz.data.prepared import Prepared
from fairviz.data.user.columns import Notation, as_text, is_missing, parse_column
from fairviz.data.user.grid import name_key
from fairviz.errors import InputError
from fairviz.runs.release.model import Inputs, Model, code_names

_UNSEEN = "value(s) of “{}” are unlike any that the model has seen, and were left as they are."
_BLANK = "row(s) have nothing in “{}”: the whole column is blank."
_UNPLANNED = (
    "row(s) lack a readable “{}”, which the censor was planned around. They may leak more than "
    "the audited rows."
)


@dataclass(frozen=True)
class TableModel(Model):
    """`_encoding` holds only the free-text columns, whose embeddings `_text_censor` censors."""

    _censor: TableCensor
    _text_censor: Censor | None = None

    @property
    def columns(self) -> list[str]:
        own = [name for name in self._modelled if name not in self._layout.carried]
        return [*own, *super().columns]

    @property
    def can_restore(self) -> bool:
        return True

    @property
    def adds_noise(self) -> bool:
        is_random = self._censor.adds_noise and not self._censor.changes_nothing
        return is_random or self._text_censor is not None

    @property
    def _modelled(self) -> dict[str, Column]:
        names = map(str, self._censor.modelled_)
        return dict(zip(names, self._censor.schema_.columns, strict=True))

    @property
    def _released(self) -> dict[str, Column]:
        """The columns that the codes stand for."""
        names = set(map(str, self._censor.get_feature_names_out())) - set(self._layout.carried)
        return {name: column for name, column in self._modelled.items() if name in names}

    def read(self, table: pd.DataFrame, notation: Notation, notes: Counter[str]) -> Inputs:
        found, carried = self.match(table), self.carried_cells(table)
        parsed, absent = {}, pd.Series(np.nan, table.index)
        for name, column in self._modelled.items():
            if name not in self._layout.carried:
                parsed[name] = _parse(found[name], column, notation)
                notes[_UNSEEN.format(name)] += int(column.tokens(parsed[name])[1].sum())
                is_blank = len(table) > 1 and parsed[name].isna().all()
                notes[_BLANK.format(name)] += len(table) if is_blank else 0
                continue
            parsed[name] = absent
            with suppress(InputError, KeyError):
                parsed[name] = _parse(carried[name], column, notation)
            notes[_UNPLANNED.format(name)] += len(table) if parsed[name] is absent else 0
        vectors: dict[str, np.ndarray] = {}
        for text in self._encoding.texts:
            cells = parse_column(found[text.name], "text", notation).values.to_frame()
            vectors |= embed_columns(cells, [text.name], text.model)
        features = self._encoding.encode(table, vectors)
        return Inputs(features, self.labels(found, notation), pd.DataFrame(parsed, table.index))

    def cells(self, inputs: Inputs) -> pd.DataFrame:
        """Kept columns that only identify a row were not learned from, and are not needed."""
        assert inputs.table is not None
        names = self._censor.columns_
        return inputs.table.reindex(columns=list(map(str, names))).set_axis(names, axis=1)

    def censored_table(self, inputs: Inputs, **keying: Any) -> pd.DataFrame:
        censored = self._censor.transform(self.cells(inputs), **self._arguments(inputs, keying))
        censored = censored.rename(columns=str).reset_index(drop=True)
        columns = {name: _whole(censored[name], each) for name, each in self._released.items()}
        parts = [pd.DataFrame(columns, censored.index, copy=False)]
        if self._text_censor:
            codes = self._text_censor.transform(inputs.features, **keying)
            parts.append(self._encoding.decode(self._text_censor.inverse_transform(codes)))
        return pd.concat(parts, axis=1)

    def codes(self, inputs: Inputs, **keying: Any) -> np.ndarray:
        table, n_columns = self.censored_table(inputs, **keying), len(self._released)
        numbers = Schema(list(self._released.values())).encode(table.iloc[:, :n_columns])
        return np.hstack([numbers, table.iloc[:, n_columns:].to_numpy(float)])

    def inverse_transform(self, codes: Any) -> pd.DataFrame:
        schema = Schema(list(self._released.values()))
        width = sum(column.width for column in schema.columns)
        n_codes = width + self._encoding.width
        numbers = np.asarray(in_column_order(codes, code_names(n_codes)), float)
        if numbers.shape[1:] != (n_codes,):
            raise InputError(f"Got codes of shape {numbers.shape}; expected {n_codes} columns.")
        pairs = zip(self._released.items(), schema.decode(numbers), strict=True)
        table = pd.DataFrame({name: _whole(values, column) for (name, column), values in pairs})
        embedded = [name for text in self._encoding.texts for name in text.decoded_names]
        table = pd.concat([table, pd.DataFrame(numbers[:, width:], columns=embedded)], axis=1)
        return table.set_axis(codes.index) if isinstance(codes, pd.DataFrame) else table

    def prepared_inputs(self, data: Prepared, rows: np.ndarray | slice = slice(None)) -> Inputs:
        labels = data.labels(rows) if self._censor.needs_sensitive_features else None
        table = pd.concat([data.dataset.features, data.dataset.carried_values], axis=1)
        return Inputs(data.text_features[rows], labels, table.iloc[rows].reset_index(drop=True))

    def reseeded(self, seed: int) -> Self:
        texts = self._text_censor and copy.copy(self._text_censor).set_params(noise_seed=seed)
        return replace(
            super().reseeded(seed) if self._censor.adds_noise else self, _text_censor=texts
        )


def _parse(cells: pd.Series, column: Column, notation: Notation) -> pd.Series:
    """As the censor saw this column in training."""
    if isinstance(column, LabelColumn):
        exact = {str(label): label for label in column.labels}
        alike = {name_key(label): label for label in reversed(column.labels)}
        texts = as_text(cells)
        distinct = pd.Series(texts.dropna().unique(), dtype="str")
        others = distinct.str.strip().mask(lambda own: is_missing(own, numeric=False))
        labels = {
            text: exact.get(text, alike.get(name_key(text), other))
            for text, other in zip(distinct, others, strict=True)
        }
        values = texts.map(labels)
        return values.astype("str") if column.dtype == "str" else values.astype(object)
    if holds_numbers(cells):
        return cells
    kind = pd.api.types.pandas_dtype(column.dtype).kind
    return parse_column(cells, {"M": "date", "m": "time"}.get(kind, "number"), notation).values


def _whole(values: pd.Series, column: Column) -> pd.Series:
    """Files are read as floats, but an age should come back as 39, not 39.0."""
    if isinstance(column, LabelColumn) or values.dtype.kind != "f":
        return values
    present = values.dropna()
    is_whole = column.step >= 1 and not column.decimals and (present.abs() < 2**53).all()
    return values.astype("Int64") if is_whole and (present % 1 == 0).all() else values
