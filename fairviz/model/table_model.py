"""The model of a censor that returns the table itself."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairviz.censors.base import Censor
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.repair.table_repair import TableRepair
from fairviz.censors.repair.tokens import Column, LabelColumn
from fairviz.censors.shared.noise import KeyedNoise
from fairviz.data.columnwise import row_of
from fairviz.data.encoding import embed_columns
from fairviz.data.floats import holds_numbers, widened
from fairviz.data.prepared import Prepared
from fairviz.data.reading.columns import Notation, as_text, is_missing, parse_column
from fairviz.data.reading.grid import name_key
from fairviz.data.writing.spelling import Spelling
from fairviz.errors import InputError
from fairviz.model.model import Inputs, Tally
from fairviz.model.release import Release
from fairviz.model.text_model import TextModel

_UNKNOWN = (
    "value(s) of “{}” are unlike any that the model holds, and could give the group away. {} "
    "If they are many, train again on the new rows."
)
_LEFT = "Such a number or date stays as it is, and such a label becomes “(other)”."
_REDRAWN = "This older model replaced each by one that fits its row."
_BLANK = "row(s) have nothing in “{}”: the whole column is blank."
_UNPLANNED = (
    "row(s) lack a readable “{}”, which the censor was planned around. They may leak more than "
    "the audited rows."
)


@dataclass(repr=False)
class TableModel(TextModel):
    """`_encoding` holds only the free-text columns."""

    _censor: TableCensor
    _text_censor: Censor | None = None  # if it gives free text as censored embeddings

    @property
    def columns(self) -> list[str]:
        return [*self._own, *super().columns]

    @property
    def adds_noise(self) -> bool:
        is_random = self._censor.adds_noise and not self._censor.changes_nothing
        return is_random or self._text_censor is not None

    @property
    def leaves_a_column(self) -> bool:
        return not self._own.keys() <= set(map(str, self._censor.dropped_))

    @property
    def _modelled(self) -> dict[str, Column]:
        names = map(str, self._censor.modelled_)
        return dict(zip(names, self._censor.schema_.columns, strict=True))

    @property
    def _own(self) -> dict[str, Column]:
        """The columns that it censors."""
        return {n: column for n, column in self._modelled.items() if n not in self._layout.carried}

    def _parse(
        self,
        found: dict[str, pd.Series],
        carried: pd.DataFrame,
        notation: Notation,
        notes: Counter[str],
    ) -> tuple[pd.DataFrame, np.ndarray]:
        parsed = self._values(found, dict(carried.items()), notation, notes)
        texts, features = super()._parse(found, carried, notation, notes)
        table = pd.concat([pd.DataFrame(parsed, carried.index), texts], axis=1)
        if self._text_censor is not None:
            vectors = embed_columns(texts, list(texts), self._encoding.texts[0].model)
            features = self._encoding.encode(texts, vectors)
        return table, features

    def _values(
        self,
        found: dict[str, pd.Series],
        carried: dict[str, pd.Series],
        notation: Notation,
        notes: Counter[str],
    ) -> dict[str, pd.Series]:
        """Of the modelled columns. Adds to `notes` what the user should know of."""
        parsed, modelled = {}, self._modelled
        for name, column in self._own.items():
            parsed[name] = values = _parse(found[name], column, notation)
            if len(values) > 1 and values.isna().all():
                notes[_BLANK.format(name)] += len(values)
        index = next(iter((found | carried).values())).index
        for name in modelled.keys() - parsed.keys():
            try:
                parsed[name] = _parse(carried[name], modelled[name], notation)
            except (InputError, KeyError):
                parsed[name] = pd.Series(np.nan, index, name=name)
                notes[_UNPLANNED.format(name)] += len(index)
        if isinstance(censor := self._censor, TableRepair):
            fate = _REDRAWN if censor.repairer_ and censor.repairer_.redraws_unknown else _LEFT
            fitted = {name: parsed[str(name)] for name in censor.modelled_}
            for name, count in censor.count_unknown(fitted).items():
                notes[_UNKNOWN.format(name, fate)] += count
        return parsed

    @property
    def _ordered_columns(self) -> list[str]:
        numbers = [name for name, each in self._own.items() if not isinstance(each, LabelColumn)]
        return numbers + super()._ordered_columns

    def _transformed(self, table: pd.DataFrame, ids: Any, key: bytes, tally: Tally) -> pd.DataFrame:
        """One row of a plain repair skips the `Release`, whose tables take most of the time."""
        censor = self._censor
        is_plain = not (
            self._encoding.texts or self._layout.uniform or censor.needs_sensitive_features
        )
        if not (len(table) == 1 and is_plain and isinstance(censor, TableRepair)):
            return super()._transformed(table, ids, key, tally)
        cells, carried = self.match(table), self._carried_cells(table)
        values = self._values(cells, carried, self._notation(cells), tally.notes)
        noise = KeyedNoise.of(self._row_ids(table, values, ids, tally), key, 1)
        if censor.strength_:
            columns = censor.schema_.typed([values[name] for name in self._modelled])
            repaired = censor.repair_block(columns, 1, None, noise, censor.strength_)[1]
            for name, old, new in zip(self._modelled, columns, repaired, strict=True):
                if new is not old and name in cells:
                    cells[name] = _spelled(new, cells[name], old)
        dropped = set(map(str, censor.dropped_))
        cells |= carried
        order = (name for name in (*self._layout.order, *cells) if name in cells.keys() - dropped)
        return row_of({name: cells[name] for name in order})

    def inputs_of(self, data: Prepared, rows: np.ndarray | slice = slice(None)) -> Inputs:
        inputs = super().inputs_of(data, rows)
        planned = data.dataset.carried_values.reindex(data.dataset.features.index).iloc[rows]
        table = pd.concat([inputs.table, planned.reset_index(drop=True)], axis=1)
        return replace(inputs, table=table, features=data.text_features[rows])

    def release(
        self, inputs: Inputs, key: bytes, *, as_codes: bool = False, every_strength: bool = False
    ) -> Release:
        if as_codes:
            raise InputError(
                f"{self._censor.method.title} returns the table itself, and has no codes (--codes)."
            )
        censor, table = self._censor, self._as_fitted(inputs.table)
        levels, uniform, coarsened = np.zeros(len(table)), self._layout.uniform, {}
        if not isinstance(censor, TableRepair):
            versions = [censor.transform(table)]
        elif every_strength and (censor.can_change or uniform):
            *versions, levels = censor.both_versions(table, inputs.labels, inputs.ids, key)
            coarsened = censor.at_strength(1, censor.threshold).coarsened_
        elif any(self.text_censors.values()) and (censor.can_change or uniform):
            # Beside changed text, strength 0 was audited with its columns coarsened.
            keys = inputs.labels, inputs.ids, key
            versions = [censor.both_versions(table, *keys, censor.strength_)[1]]
            coarsened = censor.at_strength(1, censor.threshold).coarsened_
        else:
            keying = {"sensitive_features": inputs.labels, "ids": inputs.ids, "key": key}
            versions, coarsened = [censor.transform(table, **keying)], censor.coarsened_
            uniform = uniform if censor.strength_ else ()
        texts = self._censored_texts(inputs, key)
        versions = [pd.concat([self._as_released(each), texts], axis=1) for each in versions]
        is_plain = len(versions) == 1 and censor.changes_nothing and not uniform
        release = Release(
            versions[0],
            versions[-1],
            levels,
            inputs.carried,
            self._as_released(table),
            starts_untouched=len(versions) > 1 and texts is None,
            is_untouched=is_plain and texts is None,
            learned_all_rows=self._layout.learned_all_rows,
            column_sets=censor.column_sets_ if texts is None else 0,
            coarsened=dict.fromkeys(uniform, "spelled in one way") | coarsened,
            cells=inputs.cells,
            uniform=uniform,
            column_order=self._layout.order,
        )
        return self._with_texts(release, inputs) if self.text_censors else release

    def _as_fitted(self, table: pd.DataFrame) -> pd.DataFrame:
        """Carried columns that only identify a row were not learned from, and are not needed."""
        names = self._censor.columns_
        return table.reindex(columns=list(map(str, names))).set_axis(names, axis=1)

    def _as_released(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.rename(columns=str)
        columns = {n: _whole(table[n], column) for n, column in self._own.items() if n in table}
        return pd.DataFrame(columns, table.index, copy=False)

    def _censored_texts(self, inputs: Inputs, key: bytes) -> pd.DataFrame | None:
        if self._text_censor is None:
            return None
        codes = self._text_censor.transform(inputs.features, ids=inputs.ids, key=key)
        return self._encoding.decode(self._text_censor.inverse_transform(codes))


def _spelled(new: pd.Series, cells: pd.Series, old: pd.Series) -> pd.Series:
    if old is cells:  # they needed no reading
        return new
    return Spelling(cells, old).rewritten(np.arange(len(new)), new, is_uniform=False)


def _parse(cells: pd.Series, column: Column, notation: Notation) -> pd.Series:
    """As the censor saw this column in training."""
    if isinstance(column, LabelColumn):
        if column.dtype == "str" == cells.dtype and column.holds(cells):
            return cells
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
        return widened(cells)
    kind = pd.api.types.pandas_dtype(column.dtype).kind
    return parse_column(cells, {"M": "date", "m": "time"}.get(kind, "number"), notation).values


def _whole(values: pd.Series, column: Column) -> pd.Series:
    """Files are read as floats, but an age should come back as 39, not 39.0."""
    if isinstance(column, LabelColumn) or values.dtype.kind != "f":
        return values
    present = values.dropna()
    is_whole = column.step >= 1 and not column.decimals and (present.abs() < 2**53).all()
    return values.astype("Int64") if is_whole and (present % 1 == 0).all() else values
