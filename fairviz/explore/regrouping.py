"""How censoring regroups texts: their topics before and after, and the flow between them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import t as student

from fairviz.errors import InputError
from fairviz.evaluation.bounds import ERROR_RATE, wilson
from fairviz.explore.topics import Vocabulary, cluster, name_of, short_names, skew
from fairviz.groups import FEWEST_PEOPLE

_SHUFFLES = 5

USUAL_WORDS = 3
_MOST_LEARNED_FROM = 6_500  # texts; any others join the nearest topic
_LEAST_EXPLAINED = 0.25  # by the new topics, of what the old ones explain
_FLOW_SHUFFLES = 100


@dataclass(frozen=True)
class Authors:
    """What is known of each text's author."""

    groups: np.ndarray  # -1 where unknown
    group_names: list[str]
    people: np.ndarray  # equal for the texts of one person
    numbers: pd.DataFrame  # the protected columns that hold numbers


@dataclass(frozen=True)
class TopicMean:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Trait:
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
    estimates: list[TopicMean | None]  # one for each measure; None if too few people give it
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


def measures_of(authors: Authors) -> list[Trait]:
    """The means come first."""
    return [
        Trait(name, is_share, *map(float, (values.mean(), values.min(), values.max())))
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


def _estimate(values: pd.Series, people: np.ndarray, is_share: bool) -> TopicMean | None:
    """With a 95% interval, in which all the texts of one person count as one."""
    n_people = len(np.unique(people[values.notna()]))
    if n_people < FEWEST_PEOPLE:
        return None
    mean = float(values.mean())
    if is_share:
        return TopicMean(mean, *wilson(mean * n_people, n_people, ERROR_RATE / 2))
    margin = student.isf(ERROR_RATE / 2, n_people - 1) * values.std() / np.sqrt(n_people)
    return TopicMean(mean, float(mean - margin), float(mean + margin))


@dataclass(frozen=True)
class Flow:
    before: int
    after: int
    group: int  # -1 where unknown
    size: int


@dataclass(frozen=True)
class Regrouping:
    measures: list[Trait]
    before: TopicTable  # largest topic first
    after: TopicTable | None  # None if too little is left for topics to mean anything
    flows: list[Flow]
    telling: list[str]  # the words in names that go with a group
    is_released: bool  # the new topics are what a recipient gets, and cover every text
    topics_before: list[int]  # of the first texts, as places in the tables
    topics_after: list[int]

    @property
    def n_texts(self) -> int:
        return sum(row.size for row in self.before.rows)

    def with_words(self, n_words: int) -> "Regrouping":
        """Names that are released stay whole."""
        after = self.after
        if after and not self.is_released:
            after = after.with_words(n_words)
        return replace(self, before=self.before.with_words(n_words), after=after)


def by_clustering(
    texts: list[str], original: np.ndarray, censored: np.ndarray, authors: Authors, n_topics: int
) -> Regrouping:
    """K-Means on both versions of the embeddings. The original texts name the topics of both."""
    naming, before = _Naming(texts, authors), _clusters(original, n_topics)
    after = _clusters(censored, n_topics)
    if _is_noise(after, before, original, authors.groups):
        table = tabulate(before, naming.words(before), authors)
        telling = naming.telling([table])
        measures = measures_of(authors)
        return Regrouping(measures, table, None, [], telling, False, before.tolist(), [])
    return _regrouping(naming, authors, before, after, naming.words(after))


def by_release(
    texts: list[str], original: np.ndarray, released: pd.Series, authors: Authors, n_kept: int
) -> Regrouping:
    """`released` names each text's topic. Only the first `n_kept` texts' topics are kept."""
    names = released.value_counts().index
    before, after = _clusters(original, max(2, len(names))), names.get_indexer(released)
    words = [str(name).split(", ") for name in names]
    found = _regrouping(_Naming(texts, authors), authors, before, after, words)
    return replace(
        found,
        is_released=True,
        topics_before=found.topics_before[:n_kept],
        topics_after=found.topics_after[:n_kept],
    )


class _Naming:
    """Finds words in the first texts, which are enough."""

    def __init__(self, texts: list[str], authors: Authors) -> None:
        self._groups = authors.groups[:_MOST_LEARNED_FROM]
        self._people = authors.people[:_MOST_LEARNED_FROM]
        try:
            self._vocabulary: Vocabulary | None = Vocabulary(texts[:_MOST_LEARNED_FROM])
        except InputError:  # they share no words, and their topics go without names
            self._vocabulary = None

    def words(self, labels: np.ndarray) -> list[list[str]]:
        found = []
        if self._vocabulary:
            found = self._vocabulary.typical_words(labels[:_MOST_LEARNED_FROM], self._people)
        return [*found, *([] for _ in range(len(found), labels.max() + 1))]

    def telling(self, tables: list[TopicTable]) -> list[str]:
        if not self._vocabulary:
            return []
        used = {word for table in tables for row in table.rows for word in row.words}
        return sorted(used & self._vocabulary.telling_words(self._groups))


def _regrouping(
    naming: _Naming, authors: Authors, before: np.ndarray, after: np.ndarray, words: list[list[str]]
) -> Regrouping:
    old, new = tabulate(before, naming.words(before), authors), tabulate(after, words, authors)
    paths, sizes = np.unique(np.c_[before, after, authors.groups], axis=0, return_counts=True)
    return Regrouping(
        measures=measures_of(authors),
        before=old,
        after=new,
        flows=[Flow(*path) for path in np.c_[paths, sizes].tolist()],
        telling=naming.telling([old, new]),
        is_released=False,
        topics_before=before.tolist(),
        topics_after=after.tolist(),
    )


def _clusters(embeddings: np.ndarray, n_topics: int) -> np.ndarray:
    """Each text's topic, with the largest as 0."""
    embeddings = embeddings.astype(np.float32)
    labels = pd.Series(cluster(embeddings[:_MOST_LEARNED_FROM], n_topics).predict(embeddings))
    places: np.ndarray = labels.value_counts().index.get_indexer(labels)
    return places


def _is_noise(
    after: np.ndarray, before: np.ndarray, original: np.ndarray, groups: np.ndarray
) -> bool:
    """Whether the new topics say little or nothing about how the original texts differ.

    What the groups differ in does not count, because censoring is meant to lose it.
    """
    if np.array_equal(after, before):
        return False
    table = pd.DataFrame(original, dtype=np.float32)
    rows = (table - table.groupby(groups).transform("mean")).to_numpy()
    rng = np.random.default_rng(0)
    by_chance = np.array([_explained(rows, rng.permutation(after)) for _ in range(_FLOW_SHUFFLES)])
    old, new = _explained(rows, before), _explained(rows, after)
    usual = by_chance.mean()
    return bool(new <= by_chance.max() or new - usual < _LEAST_EXPLAINED * (old - usual))


def _explained(rows: np.ndarray, labels: np.ndarray) -> float:
    """The sum of squares between topics, of centred rows."""
    sums = np.eye(labels.max() + 1, dtype=np.float32)[labels].T @ rows
    return float((np.square(sums).sum(axis=1) / np.bincount(labels)).sum())
