"""A whole table as tokens."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from fairviz.censors.repair.labels import LabelColumn
from fairviz.censors.repair.numbers import NumberColumn
from fairviz.data.floats import holds_numbers
from fairviz.errors import InputError

Column = NumberColumn | LabelColumn


@dataclass(frozen=True)
class Schema:
    """Tables given to it have these columns, in this order."""

    columns: list[Column]

    @classmethod
    def fit(cls, table: pd.DataFrame, people: np.ndarray | None = None) -> "Schema":
        return cls([fit_column(values, people) for _, values in table.items()])

    def take(self, numbers: list[int]) -> "Schema":
        return Schema([self.columns[number] for number in numbers])

    def typed(self, table: pd.DataFrame) -> pd.DataFrame:
        """With numbers wherever there were numbers in training."""
        typed = table.copy(deep=False)
        for number, (column, (name, values)) in enumerate(
            zip(self.columns, table.items(), strict=True)
        ):
            if isinstance(column, NumberColumn) and not holds_numbers(values):
                values = values.astype(float) if values.isna().all() else values.infer_objects()
                if not holds_numbers(values):
                    raise InputError(f"The column {name!r} is {values.dtype}; was {column.dtype}.")
                typed.isetitem(number, values.array)
        return typed

    def cells(self, table: pd.DataFrame) -> list[tuple[Column, pd.Series]]:
        return list(zip(self.columns, (values for _, values in table.items()), strict=True))

    def tokens(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """(rows, columns) of tokens, and of whether a cell is unlike any that its column holds."""
        tokens, is_new = np.empty(table.shape, np.int64), np.empty(table.shape, bool)
        for number, (column, values) in enumerate(self.cells(table)):
            tokens[:, number], is_new[:, number] = column.tokens(values)
        return tokens, is_new

    def unknown_cells(self, table: pd.DataFrame, is_new: np.ndarray) -> np.ndarray:
        """Those of the new cells that hold a value which no token stands for."""
        is_unknown = is_new & table.notna().to_numpy()
        for number, (column, values) in enumerate(self.cells(table)):
            if isinstance(column, NumberColumn) and is_unknown[:, number].any():
                is_unknown[:, number] &= ~column.is_near(values)
        return is_unknown

    @cached_property
    def _bases(self) -> list[Tensor]:
        return [torch.tensor(column.basis, dtype=torch.float32) for column in self.columns]

    def features(self, tokens: np.ndarray) -> Tensor:
        """(rows, features), for a network."""
        parts = zip(self._bases, torch.from_numpy(tokens).T, strict=True)
        return torch.cat([torch.zeros(len(tokens), 1), *(basis[t] for basis, t in parts)], dim=1)

    def token_vectors(self, weights: Tensor) -> Tensor:
        """(all columns' tokens, outputs): what each adds to `features(tokens) @ weights`."""
        parts = weights[1:].split([basis.shape[1] for basis in self._bases])
        return torch.cat([basis @ part for basis, part in zip(self._bases, parts, strict=True)])


def fit_column(values: pd.Series, people: np.ndarray | None) -> Column:
    values = values.infer_objects() if values.dtype == object else values
    return (NumberColumn if holds_numbers(values) else LabelColumn).fit(values, people)
