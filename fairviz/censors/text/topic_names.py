"""Names for topics, from words that say nothing of a group or of one person."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from fairviz.explore.topics import words_in
from fairviz.groups import FEWEST_PEOPLE, Groups

NO_TEXT = "(no text)"

_WORDS_IN_A_NAME = 3
_MOST_WORDS = 10_000
_RAREST = 1 / 1000  # of the texts; a rarer word says little about a whole topic


def name_topics(texts: list[str], topics: np.ndarray, n_topics: int, groups: Groups) -> list[str]:
    """Such as "police, murder, crime". No two are alike."""
    words, presence = _shared_words(texts, groups.people)
    members = np.eye(n_topics)[topics]
    # A rare word correlates by luck, so one that more of the topic's texts hold counts for more.
    reach = presence.T @ members / members.sum(axis=0).clip(1)
    scores = _within_groups(presence, members, groups) * np.sqrt(reach)
    is_blank = np.array([not text.strip() for text in texts])
    names: list[str] = []
    for topic in range(n_topics):
        best = np.argsort(-scores[:, topic], kind="stable")
        name = _joined(words[best[scores[best, topic] > 0]])
        if 2 * is_blank[topics == topic].sum() > np.sum(topics == topic):
            name = NO_TEXT
        if not name or name in names:
            name = f"{name} ({topic + 1})" if name else numbered(topic)
        names.append(name)
    return names


def numbered(topic: int) -> str:
    return f"topic {topic + 1}"


def _joined(words: np.ndarray) -> str:
    """The first few, less any that is another with an ending, as "jokes" is."""
    chosen: list[str] = []
    for word in words:
        if len(chosen) == _WORDS_IN_A_NAME:
            break
        if not any(word.startswith(other) or other.startswith(word) for other in chosen):
            chosen.append(word)
    return ", ".join(chosen)


def _shared_words(
    texts: list[str], people: np.ndarray | None
) -> tuple[np.ndarray, sparse.csr_array]:
    """The words that enough people used, and (texts, words): which texts hold them."""
    counter = CountVectorizer(
        binary=True,
        analyzer=words_in,
        min_df=max(FEWEST_PEOPLE, int(_RAREST * len(texts))),
        max_features=_MOST_WORDS,
    )
    try:
        presence = sparse.csr_array(counter.fit_transform(texts), dtype=float)
    except ValueError:  # no word is that common
        return np.array([], object), sparse.csr_array((len(texts), 0))
    words = counter.get_feature_names_out()
    if people is None:
        return words, presence
    authors = sparse.csr_array((np.ones(len(texts)), (people, np.arange(len(texts)))))
    shared = np.flatnonzero((authors @ presence > 0).sum(axis=0) >= FEWEST_PEOPLE)
    return words[shared], presence[:, shared]


def _within_groups(presence: sparse.csr_array, members: np.ndarray, groups: Groups) -> np.ndarray:
    """(words, topics): a word's correlation with a topic in each group: its mean less its spread.

    Of two equal groups that is the lower one, so a word that only one group uses scores nothing.
    """
    correlations = []
    for group in range(groups.n_groups):
        rows = np.flatnonzero(groups.index == group)
        word, topic = presence[rows].mean(axis=0), members[rows].mean(axis=0)
        covariance = presence[rows].T @ members[rows] / len(rows) - np.outer(word, topic)
        variances = np.outer(word * (1 - word), topic * (1 - topic))
        correlations.append(covariance / np.sqrt(variances + 1e-12))
    mean = np.average(correlations, axis=0, weights=groups.counts)
    spread = np.sqrt(np.average(np.square(correlations - mean), axis=0, weights=groups.counts))
    scores: np.ndarray = (mean - spread).round(6)
    return scores
