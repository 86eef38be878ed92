"""How much each word gives the group away, from its counts and from what it means."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from fairviz.data import embedding
from fairviz.data.words import masked, words_of
from fairviz.evaluation.attackers.panel import WORD_READERS
from fairviz.evaluation.folds import cross_fit
from fairviz.evaluation.reading import read_texts
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.steering import attack_folds
from fairviz.groups import FEWEST_PEOPLE, Groups, cap_groups

# Of the words, to mask. With more than half gone, a text can no longer be read.
SHARES = np.arange(51) / 100

_PRIOR_VARIANCE = 0.125  # of a word's log rate in one group, about what its meaning suggests
_NEWTON_STEPS = 30

_MOST_ROWS = 1_500  # to score, and as many to learn from


@dataclass(frozen=True)
class Leanings:
    """A word's lean is the log of the ratio between its highest and lowest rates in the groups."""

    words: np.ndarray  # that enough people used; any other is known only by its meaning
    leans: np.ndarray
    prior: np.ndarray  # (dimensions + 1, groups), from a word's vector to its log rates
    cuts: np.ndarray  # for each of `SHARES`, the lean above which words are masked
    signals: np.ndarray  # for each of `SHARES`, the root mean square of the leans that are left

    @classmethod
    def of(cls, words_of_texts: Sequence[list[str]], groups: Groups, model: str) -> "Leanings":
        uses = Counter(word for words in words_of_texts for word in words)
        words = np.array(sorted(uses) or [""], object)
        users, n_people = _users(words_of_texts, words, groups)
        vectors = embedding.word_vectors(words.tolist(), model)
        prior = _fit_prior(vectors, users)
        log_rates = vectors @ prior[:-1] + prior[-1]
        is_common = n_people >= FEWEST_PEOPLE
        log_rates[is_common] = _posterior(log_rates, users)[is_common]
        leans = np.ptp(log_rates, axis=1)
        counts = np.array([uses[word] for word in words]).clip(1)
        return cls(words[is_common], leans[is_common], prior, *_cuts_and_signals(leans, counts))

    def levels(self, words: Sequence[str], model: str) -> np.ndarray:
        """For each word, the least of `SHARES` at which it is masked, or else infinity."""
        leans = dict(zip(self.words, self.leans, strict=True))
        if others := [word for word in words if word not in leans]:
            log_rates = embedding.word_vectors(others, model) @ self.prior[:-1] + self.prior[-1]
            leans.update(zip(others, np.ptp(log_rates, axis=1), strict=True))
        steps = np.searchsorted(-self.cuts, [-leans[word] for word in words], side="right")
        levels: np.ndarray = np.r_[SHARES, np.inf][steps]
        return levels


def _users(
    words_of_texts: Sequence[list[str]], words: np.ndarray, groups: Groups
) -> tuple[np.ndarray, np.ndarray]:
    """How many people use each word: in each group, as (words, groups), and in all."""
    places = {word: place for place, word in enumerate(words)}
    columns = np.array([places[word] for own in words_of_texts for word in own], int)
    rows = np.repeat(np.arange(len(words_of_texts)), [len(own) for own in words_of_texts])
    people = rows if groups.people is None else groups.people[rows]

    def count(chosen: np.ndarray) -> np.ndarray:
        pairs = np.unique(people[chosen] * len(words) + columns[chosen])
        return np.bincount(pairs % len(words), minlength=len(words))

    in_groups = [count(groups.index[rows] == group) for group in range(groups.n_groups)]
    return np.column_stack(in_groups), count(np.ones(len(rows), bool))


def _fit_prior(vectors: np.ndarray, users: np.ndarray) -> np.ndarray:
    """What a word's meaning says of its users, so that a name never seen has a lean too."""
    n_groups, sizes = users.shape[1], users.sum(axis=0).clip(1)
    # Frequent words count for more, but not in proportion. Each group counts the same.
    weights = users / np.sqrt(users.sum(axis=1, keepdims=True).clip(1)) * sizes.mean() / sizes
    words, labels = np.nonzero(users)
    blanks = np.zeros((n_groups, vectors.shape[1]), vectors.dtype)  # for a group with no words
    model = LogisticRegression(max_iter=200).fit(
        np.vstack([vectors[words], blanks]),
        np.r_[labels, np.arange(n_groups)],
        np.r_[weights[words, labels], np.ones(n_groups)],
    )
    prior = np.vstack([model.coef_.T, model.intercept_]).astype(np.float64)
    return prior * [-0.5, 0.5] if n_groups == 2 else prior


def _posterior(expected: np.ndarray, users: np.ndarray) -> np.ndarray:
    """The likeliest log rates, given each word's users and a normal prior about `expected`."""
    log_sizes, totals = np.log(users.sum(axis=0).clip(1)), users.sum(axis=1, keepdims=True)
    log_rates = expected.copy()
    for _ in range(_NEWTON_STEPS):
        predicted = totals * softmax(log_rates + log_sizes, axis=1)
        gradient = users - predicted - (log_rates - expected) / _PRIOR_VARIANCE
        log_rates += (gradient / (predicted + 1 / _PRIOR_VARIANCE)).clip(-0.5, 0.5)
    return log_rates


def _cuts_and_signals(leans: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(-leans, kind="stable")
    leans, shares = leans[order], counts[order] / counts.sum()
    n_masked = np.searchsorted(np.r_[0, shares.cumsum()[:-1]], SHARES)
    # Halfway between two words, so that rounding cannot move one across.
    cuts = np.r_[np.inf, (leans + np.r_[leans[1:], 0]) / 2][n_masked]
    squares_left = np.r_[(shares * leans**2)[::-1].cumsum()[::-1], 0]
    return cuts, np.sqrt(squares_left[n_masked])


def leak_at_most_masking(
    texts: Sequence[str], groups: Groups, model: str, seed: int
) -> AuditReport:
    """To the attackers that read only words. Half of the texts choose what is masked."""
    scored, known = groups.split((1, 1), seed)
    leanings = Leanings.of([words_of(texts[row]) for row in known], groups.take(known), model)
    most = _MOST_ROWS // groups.n_groups
    scored, known = (part[cap_groups(groups.index[part], most, seed)] for part in (scored, known))
    rows = np.r_[scored, known]
    words = np.array(sorted({word for row in rows for word in words_of(texts[row])}), object)
    hidden = set(words[leanings.levels(words.tolist(), model) <= SHARES[-1]])
    reading = read_texts("text", [masked(texts[row], hidden) for row in rows], None)
    plan = cross_fit(groups.take(rows), len(scored), 2, seed, np.arange(len(scored), len(rows)))
    return attack_folds(reading, groups.take(rows), plan, seed, WORD_READERS)
