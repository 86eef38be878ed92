"""Topics of embedded texts, and how far they follow the protected attribute."""

import unicodedata
from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd
from icu4py.breakers import WordBreaker
from scipy import sparse
from scipy.stats import norm
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from fairviz.errors import InputError
from fairviz.groups import FEWEST_PEOPLE

MOST_WORDS = 10
_TEXTS_PER_TOPIC, _MOST_USUAL_TOPICS = 25, 20
_TELLING_CORRELATION = 0.1
_JOINERS = "\u200c\u200d"  # of zero width, and part of the spelling in Persian and Indic scripts
_INSIDE_WORDS = f"'·\u05f3\u05f4{_JOINERS}"  # also Catalan's dot and Hebrew's marks
# A curly apostrophe is a straight one. Soft hyphens and marks of direction spell nothing.
_SAME_SPELLING = str.maketrans("\u2019", "'", "\u00ad\u200e\u200f\u2060\ufeff")


def words_in(text: str) -> list[str]:
    """The whole words that could name a topic, in lower case and in any script.

    ICU has dictionaries for the scripts that are written without spaces.
    """
    text = unicodedata.normalize("NFC", text.lower()).translate(_SAME_SPELLING)
    words = (piece.strip(_JOINERS) for piece in WordBreaker(text, "en"))
    return [word for word in words if _is_word(word) and not _is_filler(word)]


@lru_cache(maxsize=100_000)
def _is_word(piece: str) -> bool:
    return (
        len(piece) >= (3 if piece.isascii() else 2)
        and piece[0].isalpha()
        and all(unicodedata.category(sign)[0] in "LM" or sign in _INSIDE_WORDS for sign in piece)
    )


def _is_filler(word: str) -> bool:
    """English only, with its contractions."""
    return word.partition("'")[0] in ENGLISH_STOP_WORDS or word.endswith("n't")


class Vocabulary:
    """Which words each text contains."""

    def __init__(self, texts: list[str]) -> None:
        vectorizer = CountVectorizer(
            binary=True,
            analyzer=words_in,
            min_df=max(2, len(texts) // 400),
            max_features=10_000,
        )
        try:
            self._presence = vectorizer.fit_transform(texts).astype(np.float64)
        except ValueError as error:
            raise InputError("The texts share too few words to name any topics.") from error
        self.words = vectorizer.get_feature_names_out()

    def correlations(self, membership: np.ndarray) -> np.ndarray:
        """(words, sets): Pearson correlation of a word's presence with being in each set."""
        word, member = np.asarray(self._presence.mean(axis=0)).ravel(), membership.mean(axis=0)
        covariance = self._presence.T @ membership / len(membership) - np.outer(word, member)
        return covariance / np.sqrt(np.outer(word * (1 - word), member * (1 - member)) + 1e-12)

    def typical_words(self, labels: np.ndarray, people: np.ndarray | None) -> list[list[str]]:
        """For each label from 0 up, the words that go with it most, the most typical first.

        Several people must have used a word in that topic, so that no name quotes one person.
        """
        correlations = self.correlations(np.eye(labels.max() + 1)[labels])
        people = np.arange(len(labels)) if people is None else people
        found = []
        for label in range(labels.max() + 1):
            rows = np.flatnonzero(labels == label)
            authors = sparse.csr_array(
                (np.ones(len(rows)), (people[rows], rows)), (people.max() + 1, len(labels))
            )
            users = np.asarray((authors @ self._presence > 0).sum(axis=0)).ravel()
            scores = np.where(users >= FEWEST_PEOPLE, correlations[:, label].round(6), 0)
            best = np.argsort(-scores, kind="stable")[:MOST_WORDS]
            found.append(self.words[best[scores[best] > 0]].tolist())
        return found

    def telling_words(self, groups: np.ndarray) -> set[str]:
        """Words that go with a group, beyond what chance gives among this many words."""
        strength = np.abs(self.correlations(pd.get_dummies(groups).to_numpy(float))).max(axis=1)
        by_chance = norm.isf(0.25 / len(self.words)) / np.sqrt(len(groups))
        return set(self.words[strength > max(_TELLING_CORRELATION, by_chance)])


def cluster(embeddings: np.ndarray, n_topics: int) -> KMeans:
    distinct = len(np.unique(embeddings[:, :8], axis=0))
    model = KMeans(min(n_topics, distinct), n_init=3, random_state=0)
    return model.fit(embeddings.astype(np.float32))


def mixes(topics: KMeans, embeddings: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    """(topics, groups): each group's share of the rows that lie nearest each topic."""
    shares = pd.crosstab(topics.predict(embeddings.astype(np.float32)), groups, normalize="index")
    return shares.reindex(range(topics.n_clusters), fill_value=0)


def name_of(words: list[str]) -> str:
    return ", ".join(words) or "(no words in common)"


def short_names(typical: list[list[str]], n_words: int) -> list[tuple[list[str], str]]:
    """Each topic's words and a suffix. A name that is taken ends in a later word, or a number.

    >>> short_names([["ale", "bar", "cup"], ["bar", "ale", "cup"], ["ale", "bar"]], 2)
    [(['ale', 'bar'], ''), (['bar', 'cup'], ''), (['ale', 'bar'], ' (2)')]
    """
    names, uses = [], Counter[frozenset[str]]()
    for words in typical:
        options = ([*words[: n_words - 1], last] for last in words[n_words - 1 :])
        chosen = next((each for each in options if not uses[frozenset(each)]), words[:n_words])
        uses[frozenset(chosen)] += 1
        number = uses[frozenset(chosen)]
        names.append((chosen, f" ({number})" if number > 1 else ""))
    return names


def usual_count(n_texts: int) -> int:
    """As many topics as leave each enough texts for its mix of groups to mean something."""
    return int(np.clip(n_texts // _TEXTS_PER_TOPIC, 2, _MOST_USUAL_TOPICS))


def skew(topics: np.ndarray, groups: np.ndarray) -> float:
    joint = pd.crosstab(topics, groups, normalize=True).to_numpy()
    return float(np.abs(joint - np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum() / 2)
