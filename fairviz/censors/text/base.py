"""What a run asks of a censor that takes a column of free text, and returns one."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fairviz.censors.base import BaseCensor
from fairviz.data.embedding import embed
from fairviz.errors import InputError


@dataclass(frozen=True)
class Texts:
    """One column. A missing text is an empty one."""

    texts: list[str]
    model: str  # the sentence model
    known: np.ndarray | None = None  # their embeddings, from a caller that has them
    name: str = "text"

    @classmethod
    def of(cls, X: Any, model: str) -> "Texts":
        """From a list, a series, or a table of one column."""
        if (cells := _lone_column(X)) is None or not holds_texts(X):
            raise InputError("Expected texts: a list, a series, or a table of one column of them.")
        name = cells.name if isinstance(cells.name, str) else "text"
        return cls(["" if pd.isna(cell) else str(cell) for cell in cells], model, name=name)

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def vectors(self) -> np.ndarray:
        return embed(self.texts, self.model) if self.known is None else self.known

    def take(self, rows: np.ndarray) -> "Texts":
        known = None if self.known is None else self.known[rows]
        return Texts([self.texts[row] for row in rows], self.model, known, self.name)


def holds_texts(X: Any) -> bool:
    """Whether it is one column with text in it."""
    cells = _lone_column(X)
    return cells is not None and any(isinstance(cell, str) for cell in cells)


def _lone_column(X: Any) -> pd.Series | None:
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, 0] if X.shape[1] == 1 else None
    if isinstance(X, np.ndarray) and X.shape[1:] in ((), (1,)):
        return pd.Series(X.ravel())
    return pd.Series(X) if isinstance(X, pd.Series | list | tuple) and len(X) else None


class TextCensor(BaseCensor):
    """Gives a cell in place of each text, and always the same one."""

    threshold: Any  # some need one, and some do not
    text_model: str
    column_: str | None = "text"  # its name in a saved model; None if it was fitted on numbers

    @abstractmethod
    def learn(self, texts: Texts, labels: pd.DataFrame, units: np.ndarray | None) -> Self:
        """`fit`, for a caller that has read the texts already."""

    @abstractmethod
    def rewrite(self, texts: Texts) -> list[str]:
        """The cells that are released."""

    @abstractmethod
    def words_left(self, texts: Texts) -> float:
        """The share of their words that can still be read in those cells."""
