"""The table of Knobbout's paper: each topic's name and size, and how it stands to the attribute."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import t as student

from fairviz.evaluation.bounds import ERROR_RATE, wilson
from fairviz.explore.topics import name_of, short_names, skew
from fairviz.groups import FEWEST_PEOPLE

_SHUFFLES = 5


@dataclass(frozen=True)
class Authors:
    """What is known of each text's author."""

    groups: np.ndarray  # -1 where unknown
    group_names: list[str]
    people: np.ndarray  # equal for the texts of one person
    numbers: pd.DataFrame  # the protected columns that hold numbers


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Measure:
    """A group's share, or the mean of a number."""

    name: str
    is_share: bool
    overall: float
    lowest: float  # that a text has
    highest: float

    @property
    def title(self) -> str:
        return f"Share “{self.name}”" if self.is_share else f"Mean {self.name}"


@dataclass(frozen=True)
class TopicRow:
    words: list[str]  # most typical first
    size: int
    is_private: bool  # too few people wrote on it for a report
    estimates: list[Estimate | None]  # one for each measure; None if too few people give it
    suffix: str = ""  # tells it from a topic with the same words

    @property
    def name(self) -> str:
        return name_of(self.words) + self.suffix


@dataclass(frozen=True)
class TopicTable:
    rows: list[TopicRow]
    skew: float  # size-weighted mean distance of a topic's mix of groups from the overall mix
    chance_skew: float  # the skew of the same topics with the groups shuffled

    def with_words(self, n_words: int) -> "TopicTable":
        names = short_names([row.words for row in self.rows], n_words)
        rows = [
            replace(row, words=words, suffix=suffix)
            for row, (words, suffix) in zip(self.rows, names, strict=True)
        ]
        return replace(self, rows=rows)


def measures_of(authors: Authors) -> list[Measure]:
    """The means come first."""
    return [
        Measure(name, is_share, *map(float, (values.mean(), values.min(), values.max())))
        for name, is_share, values in _measured(authors)
    ]


def tabulate(labels: np.ndarray, words: list[list[str]], authors: Authors) -> TopicTable:
    """`labels` gives each text's place in `words`."""
    measured, rows = _measured(authors), []
    for label, own_words in enumerate(words):
        is_in = labels == label
        people = authors.people[is_in]
        estimates = [_estimate(values[is_in], people, share) for _, share, values in measured]
        is_private = len(np.unique(people)) < FEWEST_PEOPLE
        rows.append(TopicRow(own_words, int(is_in.sum()), is_private, estimates))
    is_known, rng = authors.groups >= 0, np.random.default_rng(0)
    labels, groups = labels[is_known], authors.groups[is_known]
    by_chance = np.mean([skew(labels, rng.permutation(groups)) for _ in range(_SHUFFLES)])
    return TopicTable(rows, skew(labels, groups), float(by_chance))


def _measured(authors: Authors) -> list[tuple[str, bool, pd.Series]]:
    """Each measure's name, whether it is a share, and each text's value or NaN."""
    groups = pd.Series(authors.groups)
    means = [(str(name), False, values.astype(float)) for name, values in authors.numbers.items()]
    shares = [
        (name, True, (groups == number).astype(float).where(groups >= 0))
        for number, name in enumerate(authors.group_names)
    ]
    return means + shares


def _estimate(values: pd.Series, people: np.ndarray, is_share: bool) -> Estimate | None:
    """With a 95% interval, in which all the texts of one person count as one."""
    n_people = len(np.unique(people[values.notna()]))
    if n_people < FEWEST_PEOPLE:
        return None
    mean = float(values.mean())
    if is_share:
        return Estimate(mean, *wilson(mean * n_people, n_people, ERROR_RATE / 2))
    margin = student.isf(ERROR_RATE / 2, n_people - 1) * values.std() / np.sqrt(n_people)
    return Estimate(mean, float(mean - margin), float(mean + margin))
