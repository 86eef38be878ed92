"""A censor together with its feature encoding, so that it takes tables as users have them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from fairviz import progress
from fairviz.alignment import check_row_order, in_column_order
from fairviz.censors.base import Censor
from fairviz.censors.repair.table_repair import TableRepair
from fairviz.censors.shared.noise import content_ids
from fairviz.data.dataset import DEFAULT_TEXT_MODEL
from fairviz.data.encoding import Encoding, Number, Text, embed_columns
from fairviz.data.floats import holds_numbers, widened
from fairviz.data.prepared import Prepared
from fairviz.data.reading.columns import ORDERED_KINDS, Notation, match_columns, parse_column
from fairviz.data.reading.containers import are_texts
from fairviz.data.reading.profile import infer_notation
from fairviz.data.reading.roles import Grouping
from fairviz.errors import InputError
from fairviz.model.keys import key_check, key_in, own_key, without_leading_zeros
from fairviz.model.novelty import mended, novelties
from fairviz.model.release import Release

Values: TypeAlias = pd.DataFrame | dict[str, pd.Series]  # columns, by their names

_BLOCK_ROWS = 50_000
_MOST_CAUTIONS = 12
_NO_IDS = "row(s) have no “{}”, so their people may get other answers than before."
_OTHER_KEY = (
    "This is not the key that the model's first file was made with, so the same people get other "
    "answers. Give that key if anyone will hold both files."
)


@dataclass
class Tally:
    """What is counted over all the blocks of a file."""

    notes: Counter[str] = field(default_factory=Counter)  # each follows its count
    rows: Counter[int] = field(default_factory=Counter)  # by their contents

    def cautions(self) -> list[str]:
        cautions = [f"{count:,} {note}" for note, count in self.notes.items() if count]
        if (n_more := len(cautions) - _MOST_CAUTIONS) > 0:
            cautions[_MOST_CAUTIONS:] = [f"There are {n_more:,} more like these."]
        return cautions


@dataclass(frozen=True)
class Inputs:
    """Rows, as a model's censor takes them."""

    table: pd.DataFrame  # their values
    features: np.ndarray
    labels: pd.DataFrame | None  # their groups, if it needs them
    ids: np.ndarray  # which their random draws follow from, with the key
    carried: pd.DataFrame
    cells: Callable[[str], pd.Series] | None  # a column of `table`, as it came


@dataclass(frozen=True)
class Layout:
    """How the training file was read, and how it was handed over."""

    order: tuple[str, ...] = ()  # of the columns; if empty, the carried ones come last
    carried: tuple[str, ...] = ()
    notation: Notation = field(default_factory=lambda: Notation(None))
    image_shape: tuple[int, ...] = ()
    uniform: tuple[str, ...] = ()  # columns whose spelling gave the group away
    threshold: float | None = None  # the limit that was asked for, which a censor may not know
    data_name: str = ""  # picks the key that is kept for the user
    key_check: str = ""  # of the key that its first file was drawn from
    id_column: str | None = None  # that names each row's person
    ignores_id_zeros: bool = False  # 007 and 7 are then one person
    keeps_names: bool = False  # of images, since they were found to say nothing
    tones: tuple[float, ...] = ()  # the values that became black and white, in deep images
    learned_all_rows: bool = False  # of that file, and not only its training and validation rows
    # If it had small groups: the others' labels, the largest first. It stands in for the rest.
    large_groups: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, data: Prepared, order: Sequence[str] = ()) -> "Layout":
        dataset = data.dataset
        facts = tuple(dataset.carried), dataset.notation, dataset.image_shape
        by_size = data.groups.categories.to_numpy()[np.argsort(-data.groups.counts, kind="stable")]
        return cls(
            tuple(order),
            *facts,
            data_name=data.fingerprint,
            ignores_id_zeros=True,
            tones=dataset.tones,
            large_groups=tuple(map(tuple, by_size)) if data.small_groups else (),
        )


_NO_LAYOUT = Layout()


@dataclass(repr=False)  # not frozen, because a pipeline sets attributes on its steps
class Model(TransformerMixin, BaseEstimator):
    """Censors tables like the one that it was trained on. Get one from `fairviz.load`.

    It is a fitted scikit-learn transformer, which a pipeline's `fit` leaves as it is.
    """

    _censor: Any  # a `Censor`; subclasses hold other kinds
    _encoding: Encoding
    _groupings: list[Grouping]
    _by_position: bool = False  # it was fitted on columns that had no names
    _layout: Layout = _NO_LAYOUT
    # No parameter, since scikit-learn prints those.
    _key: bytes | None = field(default=None, init=False, repr=False)

    @classmethod
    def of(cls, censor: Censor, data: Prepared) -> "Model":
        return cls(censor, data.encoding, data.dataset.groupings, _layout=Layout.of(data))

    @property
    def text_model(self) -> str:
        """The sentence model that reads its free text."""
        return next((text.model for text in self._encoding.texts), DEFAULT_TEXT_MODEL)

    @property
    def free_texts(self) -> list[str]:
        """The columns that it gives as they are or masked, and not as topics or embeddings."""
        return []

    @property
    def columns(self) -> list[str]:
        """The columns that `transform` needs."""
        protected = self._groupings if self._censor.needs_sensitive_features else []
        return [column.name for column in (*self._encoding.columns, *protected)]

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Does nothing: it is fitted already."""
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Does nothing: it always gives a pandas data frame."""
        return self

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        return f"Model(method={self._censor.method.key!r}, threshold={self.threshold})"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self

    def transform(
        self, table: Any, *, ids: Any = None, key: str | bytes | None = None
    ) -> pd.DataFrame:
        """The censored table, of a method that returns one, and else the codes.

        Parameters
        ----------
        table : data frame, dict, list of dicts or array
            Holds `columns`, which are matched by name. Any others are ignored. A dict is one row,
            and an array has exactly those columns, in order.
        ids : array-like of shape (n_rows,), optional
            Each row's person, who then always gets the same random draws. By default they are in
            the id column that the model was made with. Without one, the draws follow from each
            row's contents.
        key : str or bytes, optional
            The secret behind the draws, which the model file never holds. By default it is the
            one given to `load`, or else the one that fairviz keeps for you on this computer.

        Returns
        -------
        data frame
            With the same index.
        """
        table, secret, tally = self._as_frame(table), self.key(key), Tally()
        check_row_order(table=table, ids=ids)
        censored = self._transformed(table, ids, secret, tally)
        for message in (*tally.cautions(), *self.key_notes(secret)):
            progress.warn(message, UserWarning)
        censored.index = table.index
        return censored

    def _as_frame(self, rows: Any) -> pd.DataFrame:
        if isinstance(rows, pd.DataFrame):
            return rows
        if isinstance(rows, pd.Series) and set(self.columns) <= set(rows.index):
            rows = rows.to_dict()
        rows = [rows] if isinstance(rows, Mapping) else rows
        if isinstance(rows, list) and all(isinstance(row, Mapping) for row in rows):
            if any(pd.api.types.is_list_like(cell) for row in rows for cell in row.values()):
                raise InputError("A dict is one row, so each of its values must be one cell.")
            return pd.DataFrame(rows)
        if len(self.columns) == 1 and are_texts(rows):
            return pd.DataFrame({self.columns[0]: rows})
        if isinstance(rows, np.ndarray):
            if rows.shape[1:] != (len(self.columns),):
                raise InputError(
                    f"Got an array of shape {rows.shape}; expected rows of the model's "
                    f"{len(self.columns)} `columns`."
                )
            return pd.DataFrame(rows, columns=self.columns).infer_objects()
        raise InputError(
            f"Got a {type(rows).__name__}; expected a pandas DataFrame, a dict, a list of dicts or "
            "an array."
        )

    def _transformed(self, table: pd.DataFrame, ids: Any, key: bytes, tally: Tally) -> pd.DataFrame:
        inputs = self.read(table, self._notation(self.match(table)), tally, ids)
        return self._output(inputs, key)

    def _output(self, inputs: Inputs, key: bytes) -> pd.DataFrame:
        return self.release(inputs, key, as_codes=True).after.copy(deep=False)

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

    @property
    def censor(self) -> Any:
        return self._censor

    @property
    def threshold(self) -> float | None:
        """The limit that it was made for."""
        return self._layout.threshold or getattr(self._censor, "threshold", None)

    @property
    def layout(self) -> Layout:
        return self._layout

    @property
    def groupings(self) -> list[Grouping]:
        return self._groupings

    def key(self, given: str | bytes | None) -> bytes:
        if given is not None:
            return key_in(given)
        return self._key or (own_key(self._layout.data_name) if self.adds_noise else b"unused")

    def use_key(self, key: str | bytes) -> None:
        self._key = key_in(key)

    def key_notes(self, key: bytes) -> list[str]:
        is_other = self.adds_noise and self._layout.key_check not in ("", key_check(key))
        return [_OTHER_KEY] if is_other else []

    def read_frame(self, table: Any, ids: Any = None) -> Inputs:
        """Warns of anything that the user should know about the rows."""
        table, tally = self._as_frame(table), Tally()
        check_row_order(table=table, ids=ids)
        inputs = self.read(table, self._notation(self.match(table)), tally, ids)
        for message in tally.cautions():
            progress.warn(message, UserWarning)
        return inputs

    def _notation(self, found: dict[str, pd.Series]) -> Notation:
        """Going by any numbers and dates that come as text."""
        spelled = {n: found[n] for n in self._ordered_columns if not holds_numbers(found[n])}
        own = infer_notation(spelled, None)
        return own.over(self._layout.notation).over(Notation())

    @property
    def _ordered_columns(self) -> list[str]:
        protected = self._groupings if self._censor.needs_sensitive_features else []
        columns = (*self._encoding.columns, *protected)
        return [column.name for column in columns if column.kind in ORDERED_KINDS]

    def read(
        self, table: pd.DataFrame, notation: Notation, tally: Tally, ids: Any = None
    ) -> Inputs:
        table = table.reset_index(drop=True)
        found, carried = self.match(table), pd.DataFrame(self._carried_cells(table), table.index)
        values, features = self._parse(found, carried, notation, tally.notes)
        ids = self._row_ids(table, values, ids, tally)
        return Inputs(
            values, features, self._labels(found, notation), ids, carried, found.__getitem__
        )

    def _row_ids(self, table: pd.DataFrame, values: Values, ids: Any, tally: Tally) -> np.ndarray:
        """What the rows' draws follow from."""
        ids = self.ids_in(table) if ids is None else np.asarray(ids)
        if ids is not None:
            return self._people(ids)
        if isinstance(self._censor, TableRepair) and not tally.rows:
            self._censor.check_without_ids(len(table))
        if self._layout.id_column and self.adds_noise:
            tally.notes[_NO_IDS.format(self._layout.id_column)] += len(table)
        return self._content_ids(values, len(table), tally.rows)

    def _parse(
        self,
        found: dict[str, pd.Series],
        carried: pd.DataFrame,
        notation: Notation,
        notes: Counter[str],
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The values and the features. Adds to `notes` what the user should know of."""
        parsed, reached = {}, {}
        vectors: dict[str, np.ndarray] = {}
        for column in self._encoding.columns:
            name = column.name
            cells = found[name] if self._layout.image_shape else widened(found[name])
            parsed[name] = values = parse_column(cells, column.kind, notation).values
            notes.update(novelties(column, values))
            if isinstance(column, Text):
                vectors |= embed_columns(values.to_frame(), [name], column.model)
            reached[name] = column.within_reach(values) if isinstance(column, Number) else values
        return pd.DataFrame(parsed), self._encoding.encode(pd.DataFrame(reached), vectors)

    def ids_in(self, table: pd.DataFrame) -> np.ndarray | None:
        """From the id column that it was made with, if the table has that."""
        if name := self._layout.id_column:
            with suppress(InputError):
                return np.asarray(match_columns(table, [name])[name])
        return None

    def _people(self, ids: np.ndarray) -> np.ndarray:
        return without_leading_zeros(ids) if self._layout.ignores_id_zeros else ids

    def _content_ids(self, values: Values, n_rows: int, seen: Counter[int]) -> np.ndarray:
        return content_ids([values[name] for name in self.columns if name in values], n_rows, seen)

    def _labels(self, found: dict[str, pd.Series], notation: Notation) -> pd.DataFrame | None:
        if not self._censor.needs_sensitive_features:
            return None
        labels = pd.DataFrame({g.name: g.label(found[g.name], notation) for g in self._groupings})
        if large := self._layout.large_groups:
            is_small = ~pd.MultiIndex.from_frame(labels).isin(large)
            for name, label in zip(labels, large[0], strict=True):
                labels.loc[is_small, name] = label
        return labels

    def inputs_of(self, data: Prepared, rows: np.ndarray | slice = slice(None)) -> Inputs:
        """The rows that it was trained and tested on."""
        dataset = data.dataset
        labels = data.labels(rows) if self._censor.needs_sensitive_features else None
        table = dataset.features.iloc[rows].reset_index(drop=True)
        carried = dataset.carried.reindex(dataset.features.index).iloc[rows].reset_index(drop=True)
        if dataset.ids is not None:
            ids = self._people(dataset.ids.to_numpy()[rows])
        elif self._layout.data_name:
            ids = self._content_ids(dataset.features, len(dataset.features), Counter())[rows]
        else:  # an older model names no data set, and draws by the rows' places
            ids = np.arange(len(dataset.features))[rows]
        cells = dataset.cells if isinstance(rows, slice) else None
        return Inputs(table, data.features[rows], labels, ids, carried, cells)

    def at_strength(self, strength: float, threshold: float) -> Self:
        """Of a censor that serves every limit."""
        return self.with_censor(self._censor.at_strength(strength, threshold))

    def with_censor(self, censor: Any) -> Self:
        return replace(self, _censor=censor)

    def with_layout(self, **changes: Any) -> Self:
        return replace(self, _layout=replace(self._layout, **changes))

    def release(
        self, inputs: Inputs, key: bytes, *, as_codes: bool = False, every_strength: bool = False
    ) -> Release:
        """At its own strength, or at every one if it has them."""
        censor, levels = self._censor, np.zeros(len(inputs.table))
        if every_strength and censor.method.serves_every_limit:
            both = censor.both_versions(inputs.features, inputs.ids, key)
            before, after, levels = code_table(both.before), code_table(both.after), both.levels
        else:
            options = {} if inputs.labels is None else {"sensitive_features": inputs.labels}
            options |= {"ids": inputs.ids, "key": key} if censor.adds_noise else {}
            before = after = code_table(censor.transform(inputs.features, **options))
        is_rebuilt = self.can_restore and not as_codes
        has_cells = is_rebuilt and not self._layout.image_shape
        return Release(
            before,
            after,
            levels,
            inputs.carried,
            restore=censor.inverse_transform if self.can_restore else None,
            rebuild=self._table_of if is_rebuilt else None,
            mend=partial(self._mended, inputs.table) if has_cells else None,
            column_order=self._layout.order,
            cell_numbers=after.to_numpy().argmax(axis=1) if hasattr(censor, "certify") else None,
        )

    def _carried_cells(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """The columns of new rows to copy beside their censored ones."""
        cells: dict[str, pd.Series] = {}
        for name in self._layout.carried:
            with suppress(InputError):
                cells |= match_columns(table, [name])
        return cells

    def carrying(self, name: str) -> Self:
        """With one more column to copy."""
        return self.with_layout(carried=tuple(dict.fromkeys([*self._layout.carried, name])))

    def _mended(
        self, original: pd.DataFrame, rebuilt: pd.DataFrame, codes: np.ndarray, rows: np.ndarray
    ) -> pd.DataFrame:
        return mended(
            rebuilt,
            original.iloc[rows],
            self._encoding,
            lambda some: self._censor.unclipped(codes[some]),
        )

    def _table_of(self, codes: np.ndarray) -> pd.DataFrame:
        blocks = np.array_split(codes, len(codes) // _BLOCK_ROWS + 1)
        return pd.concat(map(self.inverse_transform, blocks), ignore_index=True)


def code_table(codes: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(codes, columns=code_names(codes.shape[1]))


def code_names(width: int) -> list[str]:
    return [f"code {number + 1}" for number in range(width)]
