"""The attackers that read free text. Each is a linear model, which copes best with many terms."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import chdtrc
from sklearn.linear_model import LogisticRegression

from fairviz.data.words import is_word
from fairviz.evaluation.attackers.examples import Examples, Predictor
from fairviz.evaluation.prose import Prose
from fairviz.groups import FEWEST_PEOPLE, Groups

_FALSE_WORDS = 0.001  # how many may be named by chance
_FALSE_TERMS = 0.3  # how many may be picked by chance
_WORTH_NAMING = 0.03  # a word's own lead over chance


def fit_reader(examples: Examples, seed: int) -> Predictor:
    model = LogisticRegression(C=3, class_weight="balanced", max_iter=300)
    model.fit(examples.rows, examples.labels)
    usual = np.bincount(examples.labels) / len(examples.labels)
    return lambda rows: model.predict_proba(rows) * usual


def fit_picky_reader(examples: Examples, seed: int) -> Predictor:
    """Goes only by the terms that surely tell. In a long text, the others would drown them."""
    members = np.eye(examples.labels.max() + 1)[examples.labels]
    chances = _chance((examples.rows > 0).T @ members, members.sum(axis=0))
    picked = np.flatnonzero(chances <= max(_FALSE_TERMS / len(chances), chances.min()))

    def presence(rows: np.ndarray) -> np.ndarray:
        return (rows[:, picked] > 0).astype(np.float32)

    predict = fit_reader(Examples(presence(examples.rows), examples.labels), seed)
    return lambda rows: predict(presence(rows))


def shown_to_reader(sees: str, texts: Sequence[Prose], standard: np.ndarray) -> sparse.csr_array:
    """`standard` is every column as numbers, with the texts' embeddings and shapes among them."""
    if sees == "meaning":
        return np.hstack([text.meaning for text in texts])
    if sees == "words":
        parts = [text.words for text in texts]
    elif sees == "letters":
        parts = [text.letters for text in texts]
    else:
        # Rows of about the same length in each part, so that none drowns the others.
        numbers = sparse.csr_array(standard / np.float32(standard.shape[1] ** 0.5))
        parts = [numbers, *(part for text in texts for part in (text.words, text.letters))]
    return sparse.hstack(parts, format="csr")


def telling_word(texts: Sequence[Prose], groups: Groups, rows: np.ndarray) -> str:
    """A clue with the word that tells most in these rows, if it is sure and no rare one."""
    rows = rows[groups.take(rows).first_of_each_unit()]
    members = np.eye(groups.n_groups)[groups.index[rows]]
    members = members[:, members.any(axis=0)]
    sizes, best_lead, clue = members.sum(axis=0), _WORTH_NAMING, ""
    for text in texts:
        users = (text.words[rows] > 0).T @ members  # (terms, groups)
        leads = np.ptp(users / sizes, axis=1) / 2
        is_sure = _chance(users, sizes) < _FALSE_WORDS / len(users)
        for term in np.flatnonzero(is_sure & (users.sum(axis=1) >= FEWEST_PEOPLE)):
            word = text.terms[term]
            if leads[term] > best_lead and " " not in word and is_word(word):
                best_lead, clue = leads[term], f"the words of {text.column}, such as ‘{word}’"
    return clue


def _chance(users: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each term's p-value, by the chi-squared test that all groups use it alike."""
    share = (users.sum(axis=1, keepdims=True) / sizes.sum()).clip(1e-9, 1 - 1e-9)
    statistics = ((users - share * sizes) ** 2 / (sizes * share * (1 - share))).sum(axis=1)
    chances: np.ndarray = chdtrc(len(sizes) - 1, statistics)
    return chances
