"""A censor together with its feature encoding: the model file that users take away."""

import os
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairviz.alignment import in_column_order
from fairviz.censors.base import Censor
from fairviz.censors.storage import dump_censor, load_censor
from fairviz.data.features import Category, Encoding, Text, embed_columns
from fairviz.data.prepared import Prepared
from fairviz.data.user.columns import Notation, as_text, match_columns, parse_column
from fairviz.data.user.grouping import Grouping
from fairviz.errors import InputError
from fairviz.runs.execution.measuring import encode_rows

NOISE_WARNING = (
    "This model adds fresh noise each time. Release each row once: averaging several releases of "
    "a row removes the noise and weakens the protection. So does sharing the model."
)


@dataclass(frozen=True)
class Model:
    """Censors tables like the one that it was trained on. Get one from `fairviz.load`."""

    _censor: Censor
    _encoding: Encoding
    _groupings: list[Grouping]

    @classmethod
    def of(cls, censor: Censor, data: Prepared) -> "Model":
        return cls(censor, data.encoding, data.dataset.groupings)

    @property
    def columns(self) -> list[str]:
        """The columns that `transform` needs."""
        protected = self._groupings if self._censor.needs_sensitive_features else []
        return [column.name for column in (*self._encoding.columns, *protected)]

    def transform(self, table: pd.DataFrame) -> pd.DataFrame:
        """The codes. Columns are matched by name, and any others are ignored."""
        unseen: Counter[str] = Counter()
        codes = code_table(self.encode(table, Notation(), unseen)).set_axis(table.index)
        for message in self.cautions(unseen):
            warnings.warn(message, stacklevel=2)
        return codes

    def inverse_transform(self, codes: Any) -> pd.DataFrame:
        """The censored table, in its original columns and units."""
        if not self.can_restore:
            raise InputError(f"{type(self._censor).__name__} has no decoder: use its codes.")
        numbers = np.asarray(in_column_order(codes, _code_names(self._censor.n_components_)))
        table = self._encoding.decode(self._censor.inverse_transform(numbers))
        return table.set_axis(codes.index) if isinstance(codes, pd.DataFrame) else table

    @property
    def can_restore(self) -> bool:
        return hasattr(self._censor, "inverse_transform")

    def encode(self, table: pd.DataFrame, notation: Notation, unseen: Counter[str]) -> np.ndarray:
        """Adds to `unseen` how many values of each column the model has never seen."""
        if not isinstance(table, pd.DataFrame):
            raise InputError(f"Got a {type(table).__name__}; expected a pandas DataFrame.")
        found = match_columns(table, self.columns)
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

    def table_of(self, codes: np.ndarray, *, as_codes: bool) -> pd.DataFrame:
        """The censored table, or the codes if asked for or if there is no decoder."""
        if as_codes or not self.can_restore:
            return code_table(codes)
        blocks = np.array_split(codes, len(codes) // 50_000 + 1)
        return pd.concat(map(self.inverse_transform, blocks), ignore_index=True)

    def cautions(self, unseen: Counter[str]) -> list[str]:
        return [NOISE_WARNING] * self._censor.adds_noise + [
            f"{count:,} value(s) of “{name}” are categories that the model has never seen."
            for name, count in unseen.items()
            if count
        ]

    def to_bytes(self) -> bytes:
        groupings = [grouping.to_dict() for grouping in self._groupings]
        return dump_censor(
            self._censor, {"encoding": self._encoding.to_list(), "groups": groupings}
        )


def code_table(codes: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(codes, columns=_code_names(codes.shape[1]))


def _code_names(width: int) -> list[str]:
    return [f"code {number + 1}" for number in range(width)]


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file made by the app or by `fairviz censor --model`. It holds no pickle."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}.")
    censor, extras = load_censor(Path(path))
    try:
        groupings = [Grouping.from_dict(stored) for stored in extras["groups"]]
        return Model(censor, Encoding.from_list(extras["encoding"]), groupings)
    except (KeyError, TypeError) as error:
        raise InputError(f"{Path(path).name} is damaged: its encoding is unreadable.") from error
