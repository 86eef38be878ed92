"""What a data set is, and how one is asked for."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import pandas as pd

DEFAULT_TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ALL_REVIEWS = 25_000

Kind = Literal["images", "text", "table"]


@dataclass(frozen=True)
class DataSpec:
    """Everything that decides which rows a run sees."""

    source: str
    protected: tuple[str, ...] = ()  # the source's default when empty
    digit: int = 8
    reviews: int = 10_000
    text_model: str = DEFAULT_TEXT_MODEL
    split_seed: int = 0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "DataSpec":
        return cls(**{k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()})


@dataclass(frozen=True)
class Dataset:
    title: str
    kind: Kind
    features: pd.DataFrame  # in their own units; never holds a protected column or the target
    protected: pd.DataFrame
    attribute: str  # completes "the attacker guesses ..."
    target: pd.Series | None = None
    favourable: str | None = None  # the outcome that people want
    text_columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
