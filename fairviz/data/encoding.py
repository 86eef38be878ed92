"""Tables to numbers and back, with an encoding that is stored as JSON."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from fairviz.data.blending import outer_bounds, shared_counts
from fairviz.data.embedding import embed
from fairviz.data.reading.dates import are_open, days
from fairviz.data.reading.grid import name_key
from fairviz.data.reading.times import from_minutes, minutes
from fairviz.groups import FEWEST_PEOPLE
from fairviz.records import parse

MOST_CATEGORIES = 50
OTHER = "(other)"
ALL_DECIMALS = 15
_MIDDLE = np.linspace(0.4, 0.6, FEWEST_PEOPLE)  # a median would be one person's value
_STRAY, _REACH = 0.5, 10  # times the range of the training values


@dataclass(frozen=True)
class Number:
    name: str
    centre: float
    scale: float
    fill: float
    low: float
    high: float
    decimals: int

    kind = "number"
    width = 1

    @classmethod
    def fit(cls, values: pd.Series, people: np.ndarray | None, *, standardize: bool) -> Self:
        numbers = values.dropna().to_numpy(np.float64)
        people = people[values.notna()] if people is not None and len(numbers) else None
        numbers = numbers if len(numbers) else np.zeros(1)
        low, high = (float(bound[0]) for bound in outer_bounds(numbers[:, None], people))
        some = numbers[:2000]
        decimals = next((d for d in range(7) if np.array_equal(some.round(d), some)), ALL_DECIMALS)
        centre, scale = (numbers.mean(), numbers.std() or 1.0) if standardize else (0.0, 1.0)
        return cls(
            name=str(values.name),
            centre=float(centre),
            scale=float(scale),
            fill=float(np.quantile(numbers, _MIDDLE).mean()),
            low=round(low, decimals),
            high=round(high, decimals),
            decimals=decimals,
        )

    def encode(self, values: pd.Series) -> np.ndarray:
        numbers = values.to_numpy(np.float64, na_value=self.fill)
        if self.low == self.high and self.scale < 1:  # a constant's scale is mere rounding error
            numbers = np.full(len(numbers), self.low)
        return ((numbers - self.centre) / self.scale)[:, None]

    def is_outside(self, values: pd.Series) -> pd.Series:
        """Further from the training values than new rows stray by chance."""
        room = _STRAY * (self.high - self.low)
        return (values < self.low - room) | (values > self.high + room)

    def within_reach(self, values: pd.Series) -> pd.Series:
        """So that one wild cell cannot swamp the rest of its row."""
        room = _REACH * (self.high - self.low)
        return values.clip(self.low - room, self.high + room)

    def unclipped(self, block: np.ndarray) -> np.ndarray:
        return (block[:, 0].astype(np.float64) * self.scale + self.centre).round(self.decimals)

    def decode(self, block: np.ndarray) -> Any:
        numbers = self.unclipped(block).clip(self.low, self.high).round(self.decimals)
        whole = self.decimals == 0 and max(-self.low, self.high) < 2**53
        return numbers.astype(np.int64) if whole else numbers


@dataclass(frozen=True)
class Date(Number):
    """A number of days."""

    kind = "date"

    def encode(self, values: pd.Series) -> np.ndarray:
        is_far = are_open(values) & self.is_outside(values)
        return super().encode(days(values).mask(is_far, days(values).clip(self.low, self.high)))

    def is_outside(self, values: pd.Series) -> pd.Series:
        return (days(values) < self.low) | (days(values) > self.high)

    def within_reach(self, values: pd.Series) -> pd.Series:
        return values.clip(*_dates(np.array([self.low, self.high])))

    def decode(self, block: np.ndarray) -> Any:
        return _dates(super().decode(block))


def _real_dates(values: pd.Series) -> pd.Series:
    """Without any such as 9999-12-31, unless there are no others."""
    real = values.mask(are_open(values))
    return real if real.count() else values


def _dates(since_1970: np.ndarray) -> pd.DatetimeIndex:
    """In whole seconds, which reach the year 9999."""
    return pd.DatetimeIndex(np.round(since_1970 * 86_400.0).astype("datetime64[s]"))


@dataclass(frozen=True)
class Time(Number):
    """A number of minutes."""

    tick: str = "s"  # that it is rounded to

    kind = "time"

    @classmethod
    def fit(cls, values: pd.Series, people: np.ndarray | None, *, standardize: bool) -> Self:
        times = from_minutes(values.dropna())
        tick = next(each for each in ("s", "ms", "us") if times.dt.round(each).equals(times))
        return replace(super().fit(values, people, standardize=standardize), tick=tick)

    def encode(self, values: pd.Series) -> np.ndarray:
        return super().encode(minutes(values))

    def is_outside(self, values: pd.Series) -> pd.Series:
        return super().is_outside(minutes(values))

    def within_reach(self, values: pd.Series) -> pd.Series:
        return from_minutes(super().within_reach(minutes(values)))

    def decode(self, block: np.ndarray) -> Any:
        return from_minutes(pd.Series(super().decode(block))).dt.round(self.tick).array


@dataclass(frozen=True)
class Category:
    name: str
    labels: list[str | None]  # None stands for a missing value; the rarest share OTHER

    kind = "category"

    @classmethod
    def fit(cls, values: pd.Series, people: np.ndarray | None) -> "Category":
        counts = shared_counts(values.astype("str"), people).sort_index().nlargest(MOST_CATEGORIES)
        labels: list[str | None] = list(counts.index)
        if counts.sum() < values.count() and OTHER not in labels:
            labels.append(OTHER)
        return cls(str(values.name), [*labels, None] if values.isna().any() else labels)

    @property
    def width(self) -> int:
        return len(self.labels)

    def encode(self, values: pd.Series) -> np.ndarray:
        """One column per label. An unseen label counts as OTHER, or else as none of them."""
        position = self._positions(values)
        if OTHER in self.labels:
            position[position < 0] = self.labels.index(OTHER)
        return position[:, None] == np.arange(self.width)

    def is_unseen(self, values: pd.Series) -> np.ndarray:
        return self._positions(values) < 0

    def _positions(self, values: pd.Series) -> np.ndarray:
        """-1 for an unseen label. Case and spacing do not matter."""
        known = {name_key(label): n for n, label in enumerate(self.labels) if label is not None}
        numbers, distinct = pd.factorize(values)
        missing = self.width - (None in self.labels)
        return np.array([*(known.get(name_key(label), -1) for label in distinct), missing])[numbers]

    def decode(self, block: np.ndarray) -> Any:
        return pd.array(np.array(self.labels, dtype=object)[block.argmax(axis=1)], dtype="str")


@dataclass(frozen=True)
class Text:
    name: str
    model: str
    width: int
    scale: float  # gives a text as much say as several ordinary columns

    kind = "text"

    @property
    def decoded_names(self) -> list[str]:
        return [f"{self.name} {number + 1}" for number in range(self.width)]


_KINDS: dict[str, type[Any]] = {each.kind: each for each in (Number, Date, Time, Category, Text)}
_TEXT_SCALE = 3.0


@dataclass(frozen=True)
class Encoding:
    """How each column becomes numbers. Fitted on training rows only."""

    columns: list[Number | Category | Text] = field(default_factory=list)

    @classmethod
    def fit(
        cls,
        table: pd.DataFrame,
        vectors: dict[str, np.ndarray],
        text_model: str,
        people: np.ndarray | None = None,
        *,
        standardize: bool = True,
    ) -> "Encoding":
        """`vectors` holds the embeddings of the text columns."""
        columns: list[Number | Category | Text] = []
        for name, values in table.items():
            if name in vectors:
                length = float(np.linalg.norm(vectors[name], axis=1).mean())
                scale = _TEXT_SCALE / length if table.shape[1] > 1 else 1.0
                columns.append(Text(name, text_model, vectors[name].shape[1], scale))
            elif pd.api.types.is_numeric_dtype(values):
                columns.append(Number.fit(values, people, standardize=standardize))
            elif pd.api.types.is_datetime64_any_dtype(values):
                columns.append(Date.fit(days(_real_dates(values)), people, standardize=True))
            elif pd.api.types.is_timedelta64_dtype(values):
                columns.append(Time.fit(minutes(values), people, standardize=True))
            else:
                columns.append(Category.fit(values, people))
        return cls(columns)

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    @property
    def texts(self) -> list[Text]:
        return [column for column in self.columns if isinstance(column, Text)]

    def blocks(self) -> list[tuple[Number | Category | Text, slice]]:
        """Each column, with its place among the numbers."""
        ends = np.cumsum([column.width for column in self.columns])
        return [(c, slice(end - c.width, end)) for c, end in zip(self.columns, ends, strict=True)]

    def encode(self, table: pd.DataFrame, vectors: dict[str, np.ndarray]) -> np.ndarray:
        numbers = np.empty((self.width, len(table)), np.float32).T
        for column, place in self.blocks():
            if isinstance(column, Text):
                numbers[:, place] = vectors[column.name] * column.scale
            else:
                numbers[:, place] = column.encode(table[column.name])
        return np.ascontiguousarray(numbers)

    def decode(self, numbers: np.ndarray) -> pd.DataFrame:
        """Back to the original columns and units. Text cannot be restored, so stays embedded."""
        columns: dict[str, Any] = {}
        for column, place in self.blocks():
            if isinstance(column, Text):
                vectors = numbers[:, place].T / column.scale
                columns |= dict(zip(column.decoded_names, vectors, strict=True))
            else:
                columns[column.name] = column.decode(numbers[:, place])
        return pd.DataFrame(columns)

    def to_list(self) -> list[dict[str, Any]]:
        return [{"kind": column.kind, **asdict(column)} for column in self.columns]

    @classmethod
    def from_list(cls, stored: list[dict[str, Any]]) -> "Encoding":
        return cls([parse(column, _KINDS[column["kind"]]) for column in stored])


def texts_of(values: pd.Series) -> list[str]:
    return [str(text) for text in values.fillna("")]


def embed_columns(
    table: pd.DataFrame, names: list[str], model: str, cache: Path | None = None
) -> dict[str, np.ndarray]:
    return {name: embed(texts_of(table[name]), model, cache) for name in names}
