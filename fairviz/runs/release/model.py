"""A censor together with its feature encoding, so that it takes tables as users have them."""

import copy
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fairviz.alignment import check_row_order, in_column_order
from fairviz.censors.base import Censor
from fairviz.data.dataset import Dataset
from fairviz.data.features import Date, Encoding, Number, Text, embed_columns
from fairviz.data.prepared import Prepared
from fairviz.data.user.columns import Notation, match_columns, parse_column
from fairviz.data.user.grouping import Grouping
from fairviz.data.user.profile import infer_notation
from fairviz.errors import InputError
from fairviz.runs.release.novelty import novelties

NOISE_WARNING = (
    "This model adds fresh noise each time. Release each row once: averaging several releases of "
    "a row removes the noise and weakens the protection. So does sharing the model. With an id "
    "column and a key, each person gets the same answer every time."
)
_BLOCK_ROWS = 50_000
_MOST_CAUTIONS = 12


@dataclass(frozen=True)
class Inputs:
    """Rows, as a model's censor takes them."""

    features: np.ndarray
    labels: pd.DataFrame | None  # their groups, if it needs them
    table: pd.DataFrame | None = None  # for a censor that takes the table itself
    unseen_dates: dict[str, pd.Series] = field(default_factory=dict)  # NaT where they were seen


@dataclass(frozen=True)
class Layout:
    """How the training file was read, and how it was handed over."""

    order: tuple[str, ...] = ()  # of the columns; if empty, the carried ones come last
    carried: tuple[str, ...] = ()
    notation: Notation = field(default_factory=lambda: Notation(None))
    image_shape: tuple[int, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, order: Sequence[str] = ()) -> "Layout":
        return cls(tuple(order), tuple(dataset.carried), dataset.notation, dataset.image_shape)


_NO_LAYOUT = Layout()


@dataclass(frozen=True)
class Model:
    """Censors tables like the one that it was trained on. Get one from `fairviz.load`."""

    _censor: Any  # a `Censor`; subclasses hold other kinds
    _encoding: Encoding
    _groupings: list[Grouping]
    _by_position: bool = False  # it was fitted on columns that had no names
    _layout: Layout = _NO_LAYOUT

    @classmethod
    def of(cls, censor: Censor, data: Prepared) -> "Model":
        return cls(censor, data.encoding, data.dataset.groupings, False, Layout.of(data.dataset))

    @property
    def columns(self) -> list[str]:
        """The columns that `transform` needs."""
        protected = self._groupings if self._censor.needs_sensitive_features else []
        return [column.name for column in (*self._encoding.columns, *protected)]

    def transform(
        self, table: pd.DataFrame, *, ids: Any = None, key: str | bytes | None = None
    ) -> pd.DataFrame:
        """The codes.

        Parameters
        ----------
        table : data frame
            Holds `columns`, which are matched by name. Any others are ignored.
        ids : array-like of shape (n_rows,), optional
            Each row's person. With `key`, a noisy model always gives the same row the same codes.
        key : str or bytes, optional
            A secret, which the model file never holds.

        Returns
        -------
        data frame
            Numbers, with the same index.
        """
        if not isinstance(table, pd.DataFrame):
            raise InputError(f"Got a {type(table).__name__}; expected a pandas DataFrame.")
        check_row_order(table=table, ids=ids)
        notes: Counter[str] = Counter()
        keying = {} if ids is None and key is None else {"ids": np.asarray(ids), "key": key}
        typed = pd.DataFrame(self.match(table)).select_dtypes(exclude=["number", "datetime"])
        notation = infer_notation(typed, None).over(self._layout.notation).over(Notation())
        codes = self.codes(self.read(table, notation, notes), **keying)
        for message in self.cautions(notes, keying):
            warnings.warn(message, stacklevel=2)
        return code_table(codes).set_axis(table.index)

    def inverse_transform(self, codes: Any) -> pd.DataFrame:
        """The censored table, in its original columns and units.

        Parameters
        ----------
        codes : array-like
            From `transform`.

        Returns
        -------
        data frame
        """
        if not self.can_restore:
            raise InputError(f"{type(self._censor).__name__} has no decoder: use its codes.")
        numbers = np.asarray(in_column_order(codes, code_names(self._censor.n_components_)))
        table = self._encoding.decode(self._censor.inverse_transform(numbers))
        return table.set_axis(codes.index) if isinstance(codes, pd.DataFrame) else table

    @property
    def can_restore(self) -> bool:
        return hasattr(self._censor, "inverse_transform")

    def match(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """The table's columns under the names in `columns`."""
        if self._by_position and not set(self.columns) <= set(table.columns):
            if table.shape[1] != len(self.columns):
                raise InputError(
                    f"Got {table.shape[1]} columns; expected {len(self.columns)}, in their order "
                    "at training, because the model was fitted on columns with no names."
                )
            table = table.set_axis(self.columns, axis=1)
        return match_columns(table, self.columns)

    @property
    def adds_noise(self) -> bool:
        return bool(self._censor.adds_noise)

    def read(self, table: pd.DataFrame, notation: Notation, notes: Counter[str]) -> Inputs:
        """Adds to `notes` how many values there are of each kind that the user should know of."""
        found = self.match(table)
        parsed: dict[str, pd.Series] = {}
        vectors: dict[str, np.ndarray] = {}
        unseen_dates = {}
        for column in self._encoding.columns:
            name, values = (
                column.name,
                parse_column(found[column.name], column.kind, notation).values,
            )
            notes.update(novelties(column, values))
            if isinstance(column, Text):
                vectors |= embed_columns(values.to_frame(), [name], column.model)
            if isinstance(column, Date):
                unseen_dates[name] = values.where(column.is_outside(values)).reset_index(drop=True)
            parsed[name] = column.within_reach(values) if isinstance(column, Number) else values
        features = self._encoding.encode(pd.DataFrame(parsed), vectors)
        return Inputs(features, self.labels(found, notation), None, unseen_dates)

    def labels(self, found: dict[str, pd.Series], notation: Notation) -> pd.DataFrame | None:
        if not self._censor.needs_sensitive_features:
            return None
        labels = {g.name: g.label(found[g.name], notation) for g in self._groupings}
        return pd.DataFrame(labels)

    def prepared_inputs(self, data: Prepared, rows: np.ndarray | slice = slice(None)) -> Inputs:
        labels = data.labels(rows) if self._censor.needs_sensitive_features else None
        return Inputs(data.features[rows], labels)

    def reseeded(self, seed: int) -> Self:
        """With other seeded noise."""
        return replace(self, _censor=copy.copy(self._censor).set_params(noise_seed=seed))

    def at_strength(self, strength: float, threshold: float | None = None) -> Self:
        """Of a censor that serves every limit."""
        censor = self._censor._at_strength(strength, threshold or self._censor.threshold)
        return replace(self, _censor=censor)

    def codes(self, inputs: Inputs, **keying: Any) -> np.ndarray:
        """`keying` is nothing, or `ids` and `key`."""
        codes: np.ndarray = self._censor.transform(
            inputs.features, **self._arguments(inputs, keying)
        )
        return codes

    def censored_table(self, inputs: Inputs, **keying: Any) -> pd.DataFrame:
        table = self.table_of(self.codes(inputs, **keying))
        for name, dates in inputs.unseen_dates.items():
            if name in table and dates.notna().any():  # April's must not come back as March's
                table[name] = dates.fillna(table[name])
        return table

    def carried_cells(self, table: pd.DataFrame) -> pd.DataFrame:
        """The columns of new rows to copy beside their censored ones."""
        cells: dict[str, pd.Series] = {}
        for name in self._layout.carried:
            with suppress(InputError):
                cells |= match_columns(table, [name])
        return pd.DataFrame(cells, table.index)

    def carrying(self, name: str) -> Self:
        """With one more column to copy."""
        carried = tuple(dict.fromkeys([*self._layout.carried, name]))
        return replace(self, _layout=replace(self._layout, carried=carried))

    def arranged(self, table: pd.DataFrame) -> pd.DataFrame:
        """Censored and carried columns, in the order in which they are handed over."""
        places = {name: place for place, name in enumerate(self._layout.order)}
        return table.iloc[:, np.argsort([places.get(n, len(places)) for n in table], kind="stable")]

    def _arguments(self, inputs: Inputs, keying: dict[str, Any]) -> dict[str, Any]:
        groups = {} if inputs.labels is None else {"sensitive_features": inputs.labels}
        return groups | keying if self._censor.adds_noise else groups

    def table_of(self, codes: np.ndarray) -> pd.DataFrame:
        """The censored table, or the codes if there is no decoder."""
        if not self.can_restore:
            return code_table(codes)
        blocks = np.array_split(codes, len(codes) // _BLOCK_ROWS + 1)
        return pd.concat(map(self.inverse_transform, blocks), ignore_index=True)

    def cautions(self, notes: Counter[str], keying: dict[str, Any]) -> list[str]:
        cautions = [f"{count:,} {note}" for note, count in notes.items() if count]
        if len(cautions) > _MOST_CAUTIONS:
            cautions[_MOST_CAUTIONS:] = [
                f"There are {len(cautions) - _MOST_CAUTIONS:,} more like these."
            ]
        return [NOISE_WARNING, *cautions] if self.adds_noise and not keying else cautions


def code_table(codes: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(codes, columns=code_names(codes.shape[1]))


def code_names(width: int) -> list[str]:
    return [f"code {number + 1}" for number in range(width)]
