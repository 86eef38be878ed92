"""A censor together with its feature encoding: the model file that users take away."""

import copy
import os
import warnings
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairviz.alignment import in_column_order
from fairviz.censors.base import Censor
from fairviz.censors.storage import dump_censor, load_censor
from fairviz.data.features import ALL_DECIMALS, Category, Encoding, Number, Text, embed_columns
from fairviz.data.prepared import Prepared
from fairviz.data.user.columns import Notation, as_text, match_columns, parse_column
from fairviz.data.user.grouping import Grouping
from fairviz.data.writing import check_destination
from fairviz.errors import InputError
from fairviz.files import write_bytes
from fairviz.records import parse
from fairviz.runs.execution.measuring import encode_rows

NOISE_WARNING = (
    "This model adds fresh noise each time. Release each row once: averaging several releases of "
    "a row removes the noise and weakens the protection. So does sharing the model."
)
_BLOCK_ROWS = 50_000


@dataclass(frozen=True)
class _Extras:
    """What a model file holds beside the censor."""

    encoding: list[dict[str, Any]]
    groups: list[Grouping]
    by_position: bool = False


@dataclass(frozen=True)
class Model:
    """Censors tables like the one that it was trained on. Get one from `fairviz.load`."""

    _censor: Censor
    _encoding: Encoding
    _groupings: list[Grouping]
    _by_position: bool = False  # it was fitted on columns that had no names

    @classmethod
    def of(cls, censor: Censor, data: Prepared) -> "Model":
        return cls(censor, data.encoding, data.dataset.groupings)

    @property
    def columns(self) -> list[str]:
        """The columns that `transform` needs."""
        protected = self._groupings if self._censor.needs_sensitive_features else []
        return [column.name for column in (*self._encoding.columns, *protected)]

    def transform(self, table: pd.DataFrame) -> pd.DataFrame:
        """The codes.

        Parameters
        ----------
        table : data frame
            Holds `columns`, which are matched by name. Any others are ignored.

        Returns
        -------
        data frame
            Numbers, with the same index.
        """
        unseen: Counter[str] = Counter()
        codes = code_table(self.encode(table, Notation(), unseen)).set_axis(table.index)
        for message in self.cautions(unseen):
            warnings.warn(message, stacklevel=2)
        return codes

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
        numbers = np.asarray(in_column_order(codes, _code_names(self._censor.n_components_)))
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

    def encode(self, table: pd.DataFrame, notation: Notation, unseen: Counter[str]) -> np.ndarray:
        """Adds to `unseen` how many values of each column the model has never seen."""
        if not isinstance(table, pd.DataFrame):
            raise InputError(f"Got a {type(table).__name__}; expected a pandas DataFrame.")
        found = self.match(table)
        parsed: dict[str, pd.Series] = {}
        vectors: dict[str, np.ndarray] = {}
        for column in self._encoding.columns:
            parsed[column.name] = values = parse_column(
                found[column.name], column.kind, notation
            ).values
            if isinstance(column, Category):
                unseen[column.name] += column.count_unseen(values)
            if isinstance(column, Text):
                vectors |= embed_columns(values.to_frame(), [column.name], column.model)
        features, groups = self._encoding.encode(pd.DataFrame(parsed), vectors), {}
        if self._censor.needs_sensitive_features:
            labels = {g.name: g.label(as_text(found[g.name]), notation) for g in self._groupings}
            groups["sensitive_features"] = pd.DataFrame(labels)
        return self._censor.transform(features, **groups)

    def encode_prepared(self, data: Prepared) -> np.ndarray:
        return encode_rows(self._censor, data)

    def table_of(self, codes: np.ndarray) -> pd.DataFrame:
        """The censored table, or the codes if there is no decoder."""
        if not self.can_restore:
            return code_table(codes)
        blocks = np.array_split(codes, len(codes) // _BLOCK_ROWS + 1)
        return pd.concat(map(self.inverse_transform, blocks), ignore_index=True)

    def cautions(self, unseen: Counter[str]) -> list[str]:
        cautions = [
            f"{count:,} value(s) of “{name}” are categories that the model has never seen."
            for name, count in unseen.items()
            if count
        ]
        return [NOISE_WARNING, *cautions] if self._censor.adds_noise else cautions

    def to_bytes(self) -> bytes:
        extras = _Extras(self._encoding.to_list(), self._groupings, self._by_position)
        return dump_censor(self._censor, asdict(extras))


def code_table(codes: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(codes, columns=_code_names(codes.shape[1]))


def _code_names(width: int) -> list[str]:
    return [f"code {number + 1}" for number in range(width)]


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file made by the app, `fairviz censor --model` or `save`.

    Parameters
    ----------
    path : str or path-like
        The model file. It holds no pickle.

    Returns
    -------
    Model
        It censors data frames, with `transform` and `inverse_transform`.

    Examples
    --------
    >>> import fairviz, pandas as pd, tempfile
    >>> table = pd.DataFrame({"height": [160, 170, 175, 185], "age": [30, 50, 40, 20]})
    >>> censor = fairviz.Leace().fit(table, sensitive_features=["f", "f", "m", "m"])
    >>> path = f"{tempfile.mkdtemp()}/model.fairviz"
    >>> fairviz.save(censor, path)
    >>> model = fairviz.load(path)
    >>> list(model.inverse_transform(model.transform(table)))
    ['height', 'age']
    """
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}.")
    censor, stored = load_censor(Path(path))
    try:
        extras = parse(stored, _Extras)
        return Model(censor, Encoding.from_list(extras.encoding), extras.groups, extras.by_position)
    except (KeyError, ValueError) as error:
        raise InputError(f"{Path(path).name} is damaged: its encoding is unreadable.") from error


def save(censor: Censor | Model, path: str | os.PathLike[str]) -> None:
    """Write a fitted censor as a model file, for `load` and `fairviz apply`.

    The file holds no pickle and no noise seed.

    Parameters
    ----------
    censor : censor, or a model from `load`
        If it was fitted on a data frame, new columns are matched by name, and otherwise by
        position.
    path : str or path-like
        The file to write or replace.

    Examples
    --------
    >>> import fairviz, pandas as pd, tempfile
    >>> table = pd.DataFrame({"height": [160, 170, 175, 185], "age": [30, 50, 40, 20]})
    >>> censor = fairviz.Leace().fit(table, sensitive_features=["f", "f", "m", "m"])
    >>> path = f"{tempfile.mkdtemp()}/model.fairviz"
    >>> fairviz.save(censor, path)
    """
    if not isinstance(censor, Censor | Model):
        raise InputError(
            f"Got a {type(censor).__name__} to save; expected a fairviz censor. Of a pipeline, "
            "save the censor's step and prepare its columns yourself."
        )
    model = censor if isinstance(censor, Model) else _with_plain_columns(censor)
    check_destination(Path(path))
    write_bytes(Path(path), model.to_bytes())


def _with_plain_columns(censor: Censor) -> Model:
    if not hasattr(censor, "n_components_"):
        raise InputError(f"This {type(censor).__name__} is not fitted. Call fit before saving it.")
    censor = copy.copy(censor)
    is_named = hasattr(censor, "feature_names_in_")
    numbered = [f"column {number + 1}" for number in range(censor.n_features_in_)]
    names = vars(censor).pop("feature_names_in_", numbered)  # from here on, the model matches them
    figures = np.column_stack([censor.mean_, censor.low_, censor.high_]).tolist()
    columns: list[Number | Category | Text] = [
        Number(name, 0.0, 1.0, mean, low, high, ALL_DECIMALS)
        for name, (mean, low, high) in zip(names, figures, strict=True)
    ]
    groupings = [Grouping(name) for name in getattr(censor, "protected_columns_", [])]
    return Model(censor, Encoding(columns), groupings, not is_named)
