"""What a caller's rows come in, and go back in: a data frame, an array or a list of texts."""

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from fairviz.alignment import check_row_order
from fairviz.data.dataset import Dataset
from fairviz.data.reading.frames import frame_dataset
from fairviz.errors import InputError
from fairviz.groups import as_frame

_TEXT = "text"


@dataclass(frozen=True)
class Arguments:
    """Those of `hide` that say how to read the rows."""

    protected: Any
    target: Any
    favourable: Any
    keep: Any
    id: Any
    kinds: Mapping[Any, str]
    shuffle: bool | None


class Container(ABC):
    @abstractmethod
    def dataset(self, rows: Any, given: Arguments) -> Dataset: ...

    @abstractmethod
    def frame(self, rows: Any) -> pd.DataFrame:
        """Of the first rows, or of later ones."""

    @abstractmethod
    def holding(self, table: pd.DataFrame) -> Any:
        """A censored table, as the rows came."""


@dataclass(frozen=True)
class Frame(Container):
    names: dict[str, Hashable]  # of its columns, by their text

    def dataset(self, rows: Any, given: Arguments) -> Dataset:
        if isinstance(given.protected, pd.Series) and len(given.protected) == len(rows):
            raise InputError("Beside a data frame, protected names its column. Add that column.")
        roles = _names(given.protected), _names(given.keep), given.target, given.favourable
        return frame_dataset(rows, *roles, given.id, given.kinds)

    def frame(self, rows: Any) -> pd.DataFrame:
        return rows

    def holding(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.rename(columns=self.names)


class _Unnamed(Container):
    """Its rows have no named columns, so the groups, the target and the ids come beside them."""

    kind: ClassVar[str]
    title: ClassVar[str]

    def dataset(self, rows: Any, given: Arguments) -> Dataset:
        if given.keep is not None or given.kinds:
            raise InputError("keep and kinds name columns, so they need a data frame.")
        if given.shuffle and given.target is not None:
            raise InputError(
                "Shuffled rows would no longer match their target. Shuffle the rows, the groups "
                "and the target together before the call."
            )
        check_row_order(rows=rows, protected=given.protected, target=given.target, id=given.id)
        own = self.frame(rows).reset_index(drop=True)
        groups = _beside(own, "protected", given.protected).rename(columns=str)
        if groups.columns.isin([*own, "target", "id"]).any():
            groups = groups.add_prefix("protected ")
        table, names = pd.concat([own, groups], axis=1), dict[str, str]()
        for name, values in (("target", given.target), ("id", given.id)):
            if values is not None:
                table[name], names[name] = _beside(own, name, values).iloc[:, 0], name
        dataset = frame_dataset(
            table,
            protected=list(groups),
            carried=[],
            target=names.get("target"),
            favourable=given.favourable,
            id_column=names.get("id"),
            kinds=dict.fromkeys(own, self.kind),
            holds="cells" if self.kind == _TEXT else "embeddings",
        )
        attribute = "the group" if dataset.attribute == "group" else dataset.attribute
        return replace(dataset, title=self.title, attribute=attribute)


@dataclass(frozen=True)
class Vectors(_Unnamed):
    width: int
    dtype: np.dtype

    kind = "number"
    title = "the embeddings"

    @classmethod
    def of(cls, rows: Any) -> "Vectors":
        if isinstance(rows, str | os.PathLike):
            raise InputError(f"Got the path {rows}; read it first, as with pandas.read_csv.")
        vectors = np.asarray(rows)
        if vectors.ndim != 2 or vectors.dtype.kind not in "biuf":
            raise InputError(
                f"Got a {type(rows).__name__} of shape {vectors.shape} and type {vectors.dtype}; "
                "expected a data frame, rows of numbers or a list of texts."
            )
        return cls(vectors.shape[1], np.result_type(vectors, np.float32))

    def frame(self, rows: Any) -> pd.DataFrame:
        if (own := self.of(rows)).width != self.width:
            raise InputError(f"Got rows of {own.width:,} numbers; expected {self.width:,}.")
        names = [f"column {number + 1}" for number in range(self.width)]
        return pd.DataFrame(np.asarray(rows, own.dtype), columns=names)

    def holding(self, table: pd.DataFrame) -> np.ndarray:
        return table.to_numpy(self.dtype, na_value=np.nan)


class Texts(_Unnamed):
    kind = _TEXT
    title = "the texts"

    def frame(self, rows: Any) -> pd.DataFrame:
        if not are_texts(rows):
            raise InputError(f"Got a {type(rows).__name__}; expected a list of texts.")
        return pd.DataFrame({_TEXT: list(rows)}, dtype="str")

    def holding(self, table: pd.DataFrame) -> Any:
        """As embeddings, if the method gives those."""
        return table[_TEXT].tolist() if _TEXT in table else table.to_numpy(np.float32)


def container_of(rows: Any) -> Container:
    if isinstance(rows, pd.DataFrame):
        return Frame({str(name): name for name in rows})
    return Texts() if are_texts(rows) else Vectors.of(rows)


def are_texts(rows: Any) -> bool:
    is_flat = isinstance(rows, list | tuple) or getattr(rows, "ndim", None) == 1
    return is_flat and pd.api.types.infer_dtype(rows) == "string"


def _names(given: Any) -> list[Hashable]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _beside(rows: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    if not pd.api.types.is_list_like(values) or len(table := as_frame(values)) != len(rows):
        raise InputError(
            f"Beside an array or texts, {name} must hold one value for each of the {len(rows):,} "
            "rows."
        )
    return table.reset_index(drop=True)
