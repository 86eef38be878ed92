"""Free text as its recipient reads it: its words, its letters, its meaning and its shape."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from fairviz import progress
from fairviz.data.words import MASK, is_word, pieces_of, plain
from fairviz.evaluation.clues import Clue, ranks

_MOST_TERMS = 100_000
_MOST_MARKS = 12
_letter_sequences = CountVectorizer(
    analyzer="char_wb", ngram_range=(3, 4), lowercase=False
).build_analyzer()


@dataclass(frozen=True)
class Prose:
    """One column. Each table has a row for each text."""

    column: str
    words: csr_array  # and word pairs, by TF-IDF
    terms: np.ndarray  # the names of its columns; a pair has a space in it
    letters: csr_array
    meaning: np.ndarray

    @classmethod
    def of(cls, column: str, texts: list[str], embeddings: np.ndarray | None) -> "Prose":
        """Without embeddings, only the words are read, which is quick."""
        words, terms = _weighted(texts, words_and_pairs)
        if embeddings is None:
            nothing = np.zeros((len(texts), 1), np.float32)
            return cls(column, words, terms, csr_array(nothing), nothing)
        lengths = np.linalg.norm(embeddings, axis=1, keepdims=True)
        letters, _ = _weighted(texts, _letter_sequences)
        return cls(column, words, terms, letters, embeddings / lengths.clip(1e-12))

    def take(self, rows: np.ndarray | slice) -> "Prose":
        return replace(
            self, words=self.words[rows], letters=self.letters[rows], meaning=self.meaning[rows]
        )


def words_and_pairs(text: str) -> list[str]:
    words = [plain(piece) for piece in pieces_of(text) if not piece.isspace()]
    return words + [f"{first} {second}" for first, second in itertools.pairwise(words)]


def _weighted(
    texts: list[str], terms_of: Callable[[str], Iterable[str]]
) -> tuple[csr_array, np.ndarray]:
    """The terms that several texts share, and their names. Uses no labels."""

    def counted(text: str) -> Counter[str]:
        progress.report(0)
        return Counter(terms_of(text))

    counter = DictVectorizer(dtype=np.float32)
    counts = csr_array(counter.fit_transform(map(counted, texts)))
    n_texts = np.bincount(counts.indices, minlength=counts.shape[1])
    commonest = np.argsort(-n_texts, kind="stable")[:_MOST_TERMS]
    shared = commonest[n_texts[commonest] > 1]
    if not len(shared):
        return csr_array((len(texts), 1), dtype=np.float32), np.array([""], object)
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, shared])
    return csr_array(weights), counter.get_feature_names_out()[shared]


def shape_of(texts: list[str]) -> pd.DataFrame:
    """Counts of what needs no reading: characters, words, capitals, masks and marks."""
    signs = [Counter(text) for text in texts]
    counts = {
        "characters": [len(text) for text in texts],
        "words": [sum(map(is_word, pieces_of(text))) for text in texts],
        "capitals": [sum(map(str.isupper, text)) for text in texts],
        "digits": [sum(map(str.isdigit, text)) for text in texts],
        "lines": [text.count("\n") for text in texts],
        "double spaces": [text.count("  ") for text in texts],
        "masks": [text.count(MASK) for text in texts],
    }
    used = Counter(itertools.chain.from_iterable(signs))
    marks = [sign for sign, _ in used.most_common() if unicodedata.category(sign)[0] == "P"]
    for mark in marks[:_MOST_MARKS]:
        counts[f"{mark} marks"] = [own[mark] for own in signs]
    return pd.DataFrame(counts)


def shape_clues(column: str, shape: pd.DataFrame) -> list[Clue]:
    clues = (
        Clue.of((column,), f"the number of {name} in {column}", "", ranks(counts.to_numpy()))
        for name, counts in shape.items()
    )
    return [clue for clue in clues if len(clue.names) > 1]
