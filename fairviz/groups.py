"""Protected groups: labels of any type turned into numbers, and rows split within them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from fairviz.alignment import in_column_order
from fairviz.errors import InputError

JOINER = " × "
MOST_OUTCOMES = 50
MOST_CODED_OUTCOMES = 10  # a numeric target with more values is an amount, not a set of classes
MOST_GROUPS = 50
FEWEST_SCORED_ROWS = 5  # of each group, in any audit
FEWEST_PEOPLE = 5  # behind any value that a model stores or a report names
FEWEST_GROUP_ROWS = 40  # for a censor to learn from it, and for a verdict to mean much
SMALL_SHARE = 0.02  # New York City's rules let an audit leave out a group under this share
_MOST_UNJUDGED = 0.2  # of the rows, that small groups may hold together
_RAREST = "(rarer values)"
_MANY_UNITS = 100
_LONGEST_NAME = 60  # in a message


@dataclass(frozen=True)
class Groups:
    """Each row's group. With several protected columns, a group is one of their intersections."""

    index: np.ndarray  # (rows,), each a row of `categories`, or -1 if unknown
    categories: pd.DataFrame  # (groups, protected columns), as text
    units: np.ndarray | None = None  # (rows,); rows of one unit, such as a person, stay together

    @classmethod
    def of(cls, labels: Any, n_rows: int | None = None, split_by: Any = None) -> "Groups":
        frame = label_frame(labels, n_rows)
        grouped = frame.groupby(list(frame.columns), sort=True)
        units = None if split_by is None else number_units(_unit_labels(split_by, len(frame)))
        groups = cls(grouped.ngroup().to_numpy(), grouped.size().index.to_frame(index=False), units)
        if groups.n_groups < 2:
            name = shorten(groups.names[0], _LONGEST_NAME)
            raise InputError(
                f"{_protected(frame)} only one group ({name}) in "
                f"{len(frame):,} sample(s); expected two or more."
            )
        if groups.n_groups > MOST_GROUPS:
            sizes = JOINER.join(f"{count:,}" for count in frame.nunique())
            values = f", from {sizes} different values" if frame.shape[1] > 1 else ""
            raise InputError(
                f"{_protected(frame)} {groups.n_groups:,} groups{values}; expected at most "
                f"{MOST_GROUPS}. Choose another column, merge groups, or cut a number into bands."
            )
        return groups

    @classmethod
    def where_known(cls, labels: pd.DataFrame, split_by: Any = None) -> "Groups":
        """A row that lacks a label gets the group -1."""
        known = np.flatnonzero(labels.notna().all(axis=1))
        found, index = cls.of(labels.iloc[known]), np.full(len(labels), -1)
        index[known] = found.index
        return cls(index, found.categories, None if split_by is None else number_units(split_by))

    @classmethod
    def of_parts(cls, parts: Sequence[tuple[Any, int, Any]]) -> "Groups":
        """For several tables, one after another. Each part is the arguments of `of`."""
        frames = [label_frame(labels, n_rows) for labels, n_rows, _ in parts]
        names = frames[0].columns
        if any(frame.shape[1] != len(names) for frame in frames):
            raise InputError(f"All rows must have the same protected columns: {', '.join(names)}.")
        labels = pd.concat(in_column_order(f, names).set_axis(names, axis=1) for f in frames)
        if all(split_by is None for *_, split_by in parts):
            return cls.of(labels)
        units = [_unit_labels([None] * n if u is None else u, n) for _, n, u in parts]
        return cls.of(labels, split_by=np.concatenate(units))

    @property
    def n_groups(self) -> int:
        return len(self.categories)

    @cached_property
    def names(self) -> list[str]:
        return [JOINER.join(labels) for labels in self.categories.to_numpy()]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.index[self.index >= 0], minlength=self.n_groups)

    def take(self, rows: np.ndarray | slice) -> "Groups":
        units = None if self.units is None else self.units[rows]
        return Groups(self.index[rows], self.categories, units)

    def only(self, is_kept: np.ndarray) -> "Groups":
        """Some of the groups. The rows of the others get -1."""
        numbers = np.r_[np.where(is_kept, is_kept.cumsum() - 1, -1), -1]
        categories = self.categories[is_kept].reset_index(drop=True)
        return Groups(numbers[self.index], categories, self.units)

    def followed_by(self, other: "Groups") -> "Groups":
        """The rows of both, which were taken from one whole."""
        units = None if self.units is None else np.r_[self.units, other.units]
        return Groups(np.r_[self.index, other.index], self.categories, units)

    @property
    def independent_counts(self) -> np.ndarray:
        """How many independent rows each group is worth, if a unit's rows are all alike.

        This is Kish's effective sample size. A unit with rows in two groups counts twice.
        """
        if self.units is None:
            return self.counts.astype(float)
        sizes = pd.DataFrame({"unit": self.units, "group": self.index}).value_counts()
        spans = sizes.groupby("unit").transform("size").clip(upper=2)
        squares = (sizes**2 * spans).groupby("group").sum()
        return self.counts**2 / squares.reindex(range(self.n_groups), fill_value=1).to_numpy()

    @property
    def people(self) -> np.ndarray | None:
        """`units`, unless they are so few that each must be a place or a team."""
        is_fine = self.units is not None and len(np.unique(self.units)) >= _MANY_UNITS
        return self.units if is_fine else None

    def first_of_each_unit(self) -> np.ndarray:
        """Row numbers that are independent evidence."""
        if self.units is None:
            return np.arange(len(self.index))
        return np.unique(self.units, return_index=True)[1]

    def split(self, shares: Sequence[float], seed: int) -> list[np.ndarray]:
        return stratified_split(self.index, shares, seed, self.units)

    def require_rows(self, minimum: int, purpose: str) -> None:
        smallest = int(self.counts.argmin())
        if self.counts[smallest] < minimum:
            raise InputError(
                f"In {_quoted(self.categories)}, the group “{self.names[smallest]}” has "
                f"{self.counts[smallest]} rows, too few {purpose}; expected at least {minimum}. "
                "Merge it with another group or add rows."
            )

    @cached_property
    def attributes(self) -> dict[str, "Groups"]:
        """The intersection and each column alone, as groupings of this one's groups."""
        columns = list(self.categories.columns)
        alone = [[name] for name in columns if self.categories[name].nunique() > 1]
        chosen = [columns, *alone] if len(alone) > 1 else [columns]
        return {JOINER.join(names): Groups.of(self.categories[names]) for names in chosen}

    @cached_property
    def by_attribute(self) -> dict[str, "Groups"]:
        """The same rows, grouped in each of the ways in `attributes`."""
        return {
            name: Groups(coarse.index[self.index], coarse.categories, self.units)
            for name, coarse in self.attributes.items()
        }


def can_set_aside(counts: pd.Series, is_small: np.ndarray, fewest: int) -> bool:
    """Whether a verdict on the other groups still speaks for the table, and each protected column.

    `counts` is indexed by the protected columns. `fewest` rows are enough to be judged.
    """
    if counts[is_small].sum() > _MOST_UNJUDGED * counts.sum():
        return False
    for level in range(counts.index.nlevels):
        sizes, judged = (each.groupby(level=level).sum() for each in (counts, counts[~is_small]))
        if len(judged) < min(2, len(sizes)) or sizes.drop(judged.index).ge(fewest).any():
            return False
    return bool((~is_small).sum() > 1)


def named_sizes(labels: pd.DataFrame, people: Any = None) -> dict[str, int]:
    """Each group's rows. One of very few people is not named, since its label can be anything."""
    names = pd.Series([JOINER.join(row) for row in labels.to_numpy()], dtype="str")
    persons = pd.Series(names.index if people is None else np.asarray(people))
    is_shared = persons.groupby(names).transform("nunique") >= FEWEST_PEOPLE
    sizes: dict[str, int] = names.where(is_shared, _RAREST).value_counts().to_dict()
    return sizes


def _quoted(labels: pd.DataFrame) -> str:
    return " and ".join(f"“{name}”" for name in labels)


def _protected(labels: pd.DataFrame) -> str:
    """The start of a sentence."""
    if labels.shape[1] > 1:
        return f"The protected columns {_quoted(labels)} have"
    return f"The protected column {_quoted(labels)} has"


def label_frame(labels: Any, n_rows: int | None = None) -> pd.DataFrame:
    """Labels as text, one column per protected attribute."""
    if labels is None:
        raise InputError("Got no sensitive_features; expected each row's protected group.")
    labels = as_frame(labels)
    if n_rows is not None and len(labels) != n_rows:
        raise InputError(
            f"Got {len(labels):,} group labels for {n_rows:,} rows; expected one each."
        )
    if labels.empty:
        raise InputError("Got no rows.")
    if (is_unknown := labels.isna().any(axis=1)).any():
        raise InputError(
            f"{is_unknown.sum():,} rows have no protected group in "
            f"{_quoted(labels.loc[:, labels.isna().any()])}, and the first has the index "
            f"{is_unknown.idxmax()}. Leave them out first."
        )
    return labels.astype(str).rename(columns=str).reset_index(drop=True)


def known_groups(
    labels: Any, n_rows: int, columns: Sequence[str], names: Sequence[str]
) -> np.ndarray:
    """Each row's place among the groups that a censor was fitted with."""
    frame = in_column_order(label_frame(labels, n_rows), columns)
    found = [JOINER.join(row) for row in frame.to_numpy()]
    index: np.ndarray = pd.Index(names).get_indexer(found)
    if (index < 0).any():
        raise InputError(f"Got the group “{found[index.argmin()]}”; expected one of {names}.")
    return index


def as_frame(labels: Any) -> pd.DataFrame:
    if isinstance(labels, pd.DataFrame):
        frame = labels
    elif isinstance(labels, pd.Series):
        frame = labels.to_frame("group" if labels.name is None else labels.name)
    elif isinstance(labels, Mapping):
        columns = {name: np.asarray(values, dtype=object) for name, values in labels.items()}
        if len({column.shape for column in columns.values()}) > 1 or any(
            column.ndim != 1 for column in columns.values()
        ):
            raise InputError("In a dict of sensitive_features, expected columns of equal length.")
        frame = pd.DataFrame(columns)
    else:
        cells = np.asarray(list(labels) if isinstance(labels, Iterator) else labels, dtype=object)
        if cells.ndim not in (1, 2):
            got = repr(labels) if isinstance(labels, str) else f"a {type(labels).__name__}"
            raise InputError(
                f"Got {got} of {cells.ndim} dimensions as sensitive_features; expected each row's "
                "group, as a list, array, Series, data frame or dict of columns."
            )
        frame = pd.DataFrame(cells).infer_objects()
        frame.columns = ["group"] if frame.shape[1] == 1 else [f"group {c}" for c in frame]
    if frame.columns.astype(str).has_duplicates:
        raise InputError("Two columns of sensitive_features have the same name.")
    if any(map(pd.api.types.is_list_like, frame.head(1).to_numpy().ravel())):
        raise InputError("Got lists inside sensitive_features; expected one label in each cell.")
    return frame


def _unit_labels(split_by: Any, n_rows: int) -> np.ndarray:
    labels = np.asarray(split_by, dtype=object)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"Got split_by of shape {labels.shape} for {n_rows:,} rows; expected one value each, "
            "such as the id of the row's person."
        )
    return labels.ravel()


def number_units(labels: np.ndarray | pd.Series) -> np.ndarray:
    """From 0. A row with no label is a unit of its own."""
    units = pd.factorize(labels)[0]
    return np.where(units < 0, units.max() + np.cumsum(units < 0), units)


def stratified_split(
    index: np.ndarray, shares: Sequence[float], seed: int, units: np.ndarray | None = None
) -> list[np.ndarray]:
    """Row numbers in random parts of these sizes, alike in their mix of groups.

    Each unit stays in one part.
    """
    order = np.random.default_rng(seed).permutation(len(index))
    if units is not None:
        _, first, unit = np.unique(units, return_index=True, return_inverse=True)
        parts = stratified_split(index[first], shares, seed)
        return [order[np.isin(unit[order], part)] for part in parts]
    part_of = np.empty(len(index), int)
    edges = np.cumsum(shares) / np.sum(shares)
    for group in np.unique(index):
        rows = order[index[order] == group]
        part_of[rows] = np.searchsorted(edges, (np.arange(len(rows)) + 0.5) / len(rows))
    return [order[part_of[order] == part] for part in range(len(shares))]


def cap_groups(index: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Random row numbers, at most `most` from each group."""
    order = np.random.default_rng(seed).permutation(len(index))
    return order[pd.Series(index[order]).groupby(index[order]).cumcount().to_numpy() < most]
