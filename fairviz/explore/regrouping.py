"""How censoring regroups texts: their topics before and after, and the flow between the two."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairviz.errors import InputError
from fairviz.explore.topic_table import (
    Authors,
    Measure,
    TopicTable,
    measures_of,
    tabulate,
)
from fairviz.explore.topics import Vocabulary, cluster

USUAL_WORDS = 3
_MOST_LEARNED_FROM = 6_500  # texts; any others join the nearest topic
_LEAST_EXPLAINED = 0.25  # by the new topics, of what the old ones explain
_SHUFFLES = 100


@dataclass(frozen=True)
class Flow:
    before: int
    after: int
    group: int  # -1 where unknown
    size: int


@dataclass(frozen=True)
class Regrouping:
    measures: list[Measure]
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
    by_chance = np.array([_explained(rows, rng.permutation(after)) for _ in range(_SHUFFLES)])
    old, new = _explained(rows, before), _explained(rows, after)
    usual = by_chance.mean()
    return bool(new <= by_chance.max() or new - usual < _LEAST_EXPLAINED * (old - usual))


def _explained(rows: np.ndarray, labels: np.ndarray) -> float:
    """The sum of squares between topics, of centred rows."""
    sums = np.eye(labels.max() + 1, dtype=np.float32)[labels].T @ rows
    return float((np.square(sums).sum(axis=1) / np.bincount(labels)).sum())
