"""Topics of texts that do not follow the groups, with a bound on every model built on them."""

import itertools
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.stats import chi2_contingency
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from fairviz import progress
from fairviz.alignment import check_row_order
from fairviz.censors.base import Censor
from fairviz.censors.shared.noise import Noise
from fairviz.censors.shared.rows import Rows
from fairviz.censors.text.base import TextCensor, Texts, holds_texts
from fairviz.censors.text.topic_names import name_topics, numbered
from fairviz.data.blending import shared_counts
from fairviz.data.dataset import DEFAULT_TEXT_MODEL
from fairviz.evaluation.bounds import cell_counts, lowest_provable, parity_bound
from fairviz.groups import Groups
from fairviz.nn.training import one_hot

_STARTS = 3  # of K-Means
_FOLDS = 4
_CAUTION = 1.4  # times the margin; merging goes by the same counts that it is then judged on
_JUDGED_SHARE = 1 / 3  # a verdict rests on about this many other rows for each one learned from

_SHRINKAGE = 0.65  # of a column's mean variance

_BY_CHANCE = 0.02  # groups that differ no more than this often by luck give nothing to merge by


class NeutralTopics(TextCensor, Censor, method="neutral-topics"):
    """Gives each text one of a few topics, found after the groups were erased from its embedding.

    There is no noise: a text always gets the same topic. `predict` gives the topics' numbers, and
    `transform` gives them as one-hot columns. The texts themselves still give the group away.

    The erasure is LEACE with shrinkage, and K-Means then finds the topics. If one group writes
    about a theme far more than another, no topics can both show that theme and hide the group.

    Parameters
    ----------
    n_topics : int, default=20
        The most topics. One that fewer than five people wrote about is left out.
    threshold : float, optional
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1. Topics that lean
        towards different groups are merged to aim for it. Check the result with `certify`.
    text_model : str, default="sentence-transformers/all-MiniLM-L6-v2"
        The sentence model that embeds texts, as a name or a folder.
    random_state : int, optional
        Fixes the clustering.

    Attributes
    ----------
    names_ : list of str
        Of each topic, the largest first, such as "police, murder, crime". The words follow the
        topic within each group, and at least five people used them. Embeddings give "topic 1".
    n_components_ : int
        The number of topics.

    References
    ----------
    .. [1] N. Belrose et al., "LEACE: Perfect Linear Concept Erasure in Closed Form", 2023.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> theme, mood = rng.integers(3, size=2000), rng.integers(2, size=2000)
    >>> X = 4 * np.eye(4)[theme] + rng.normal(size=(2000, 4))
    >>> X[:, 3] += 8 * mood
    >>> topics = fairviz.NeutralTopics(3, random_state=0)
    >>> topics = topics.fit(X[:1000], sensitive_features=mood[:1000])
    >>> topics.certify(X[1000:], sensitive_features=mood[1000:]) < 0.15
    True
    """

    device = "cpu"
    n_components_: int

    def __init__(
        self,
        n_topics: int = 20,
        *,
        threshold: float | None = None,
        text_model: str = DEFAULT_TEXT_MODEL,
        random_state: int | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.threshold = threshold
        self.text_model = text_model
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        sensitive_features: Any = None,
        validation: tuple[Any, ...] | None = None,
        split_by: Any = None,
    ) -> Self:
        """Find topics that do not follow `sensitive_features`.

        Parameters
        ----------
        X : list or series of texts, or array-like of shape (n_rows, n_columns)
            The texts, or their embeddings.
        y : ignored
            Topics follow no target.
        sensitive_features : array-like, data frame or dict of columns
            Each row's group. Several columns form their intersections.
        validation : ignored
            Every choice is cross-fitted on `X`.
        split_by : array-like of shape (n_rows,), optional
            Each row's person, or any unit whose rows are not independent evidence.

        Returns
        -------
        self
        """
        if not holds_texts(X):
            return super().fit(X, y, sensitive_features=sensitive_features, split_by=split_by)
        self.check_settings()
        check_row_order(X=X, sensitive_features=sensitive_features, split_by=split_by)
        return self.learn(Texts.of(X, self.text_model), sensitive_features, split_by)

    def predict(self, X: Any) -> np.ndarray:
        """Each text's topic.

        Parameters
        ----------
        X : list or series of texts, or array-like of shape (n_rows, n_columns)
            The texts, or their embeddings.

        Returns
        -------
        ndarray of shape (n_rows,)
            Places in `names_`.
        """
        topics: np.ndarray = np.asarray(self.transform(X)).argmax(axis=1)
        return topics

    def certify(self, X: Any, *, sensitive_features: Any, split_by: Any = None) -> float:
        """With 95% confidence, no model on the topics has a larger gap between any two groups.

        No attacker's balanced accuracy then exceeds (1 + bound) / 2. The bound is void if anything
        else is released with the topic, such as the text.

        Parameters
        ----------
        X : list or series of texts, or array-like of shape (n_rows, n_columns)
            Rows that it was not fitted on, and that are drawn like future ones.
        sensitive_features : array-like, data frame or dict of columns
            Each row's group. Several columns form their intersections.
        split_by : array-like of shape (n_rows,), optional
            Each row's person, or any unit whose rows are not independent evidence.

        Returns
        -------
        float
            The bound on the demographic-parity gap.
        """
        check_is_fitted(self, "n_components_")
        check_row_order(X=X, sensitive_features=sensitive_features, split_by=split_by)
        topics = self.predict(X)
        groups = Groups.of(sensitive_features, len(topics), split_by)
        return parity_bound(cell_counts(topics, groups, self.n_components_))

    def learn(self, texts: Texts, labels: pd.DataFrame, units: np.ndarray | None) -> Self:
        groups = Groups.of(labels, len(texts), units)
        super().fit(texts.vectors, sensitive_features=labels, split_by=units)
        progress.report(0.8, "Naming the topics")
        topics = self.predict(texts.vectors)
        self.names_ = name_topics(texts.texts, topics, self.n_components_, groups)
        self.column_ = texts.name
        return self

    def rewrite(self, texts: Texts) -> list[str]:
        return [self.names_[topic] for topic in self.predict(texts.vectors)]

    def words_left(self, texts: Texts) -> float:
        return 0.0

    def needs_validation(self) -> bool:
        return False

    def _check_features(self, X: Any, *, reset: bool) -> np.ndarray:
        rows = Texts.of(X, self.text_model).vectors if holds_texts(X) else X
        return super()._check_features(rows, reset=reset)

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        progress.report(0, "Finding topics")
        rows, groups = training.features.numpy(), training.groups
        seed = generator.initial_seed()
        self.guesses_, self.gaps_ = fit_eraser(rows, groups.index)
        neutral = erased(rows, self.guesses_, self.gaps_)
        self.clusters_ = _cluster_centres(neutral, self.n_topics, groups.people, seed)
        topics = np.arange(len(self.clusters_))
        if self.threshold is not None:
            as_new = _nearest(_erased_as_new(rows, groups, seed), self.clusters_)
            sizes = groups.independent_counts
            margin = lowest_provable(np.ceil(_JUDGED_SHARE * sizes), sizes) - 0.5
            counts = cell_counts(as_new, groups, len(topics))
            topics = merge_clusters(counts, self.clusters_, self.threshold - _CAUTION * margin)

        members = np.eye(topics.max() + 1, dtype=np.float32)[topics]
        members *= np.bincount(_nearest(neutral, self.clusters_), minlength=len(topics))[:, None]
        largest_first = np.argsort(-members.sum(axis=0), kind="stable")
        members = members[:, largest_first]
        self.cluster_topics_ = np.argsort(largest_first)[topics]
        self.centres_ = members.T @ self.clusters_ / members.sum(axis=0).clip(1)[:, None]
        self.names_, self.column_ = [numbered(topic) for topic in range(len(self.centres_))], None
        self.n_components_ = len(self.centres_)

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        clusters = _nearest(erased(features.numpy(), self.guesses_, self.gaps_), self.clusters_)
        return one_hot(torch.tensor(self.cluster_topics_[clusters]), self.n_components_)

    def _decode(self, codes: Tensor) -> Tensor:
        return codes @ torch.tensor(self.centres_)


def _cluster_centres(
    rows: np.ndarray, most: int, people: np.ndarray | None, seed: int
) -> np.ndarray:
    """Only those of enough people, so that a model holds nobody's own embedding."""
    n_distinct = len(np.unique(rows.sum(axis=1, where=rows > 0).round(3)))
    found = KMeans(min(most, n_distinct), n_init=_STARTS, random_state=seed).fit(rows)
    shared = shared_counts(pd.Series(found.labels_), people).index.sort_values()
    return found.cluster_centers_[shared] if len(shared) else rows.mean(axis=0, keepdims=True)


def _erased_as_new(rows: np.ndarray, groups: Groups, seed: int) -> np.ndarray:
    """Each by an eraser that has not seen it. Its own rows leak less than new ones will."""
    neutral = rows.copy()
    for fold in groups.split([1 / _FOLDS] * _FOLDS, seed):
        others = np.setdiff1d(np.arange(len(rows)), fold)
        if len(others):
            neutral[fold] = erased(rows[fold], *fit_eraser(rows[others], groups.index[others]))
    return neutral


def _nearest(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    nearest: np.ndarray = (np.square(centres).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)
    return nearest


def fit_eraser(rows: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The guesses and the gaps, both (columns, groups − 1). This is LEACE, with shrinkage."""
    first, *others = (rows[groups == group].mean(axis=0) for group in np.unique(groups))
    gaps = (np.reshape(others, (-1, len(first))) - first).T.astype(float)
    centred = rows - rows.mean(axis=0)
    covariance = (centred.T @ centred).astype(float) / len(rows)
    shrinkage = _SHRINKAGE * (covariance.diagonal().mean() or 1.0)
    guesses = np.linalg.solve(covariance + shrinkage * np.eye(len(covariance)), gaps)
    guesses = guesses @ np.linalg.pinv(gaps.T @ guesses)
    return guesses.astype(np.float32), gaps.astype(np.float32)


def erased(rows: np.ndarray, guesses: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """On the rows that were learned from, every group then has the same mean."""
    left: np.ndarray = rows - (rows @ guesses) @ gaps.T
    return left


def merge_clusters(counts: np.ndarray, centres: np.ndarray, aim: float) -> np.ndarray:
    """Each cluster's topic, so that the topics leak at most `aim`. `counts` is (groups, clusters).

    Each step takes the pair that hides most for the spread that it adds, as Ward measures that.
    """
    topics = np.arange(len(centres))
    while True:
        members = np.eye(topics.max() + 1)[topics]
        joint = counts @ members
        if _leakage(joint) <= aim or not _groups_differ(joint):
            return topics
        sizes = joint.sum(axis=0).clip(1e-9)
        means = (members.T * counts.sum(axis=0)) @ centres / sizes[:, None]
        first, second = _best_pair(joint, means, sizes)
        topics = np.unique(np.where(topics == second, first, topics), return_inverse=True)[1]


def _leakage(counts: np.ndarray) -> float:
    """Of the best attacker on the two groups that differ most, less most of what luck adds."""
    rows = counts.sum(axis=1, keepdims=True)
    shares = counts / rows
    variances = shares * (1 - shares) / rows
    distances = [
        np.sqrt((np.square(shares[a] - shares[b]) - variances[a] - variances[b]).clip(0)).sum() / 2
        for a, b in itertools.combinations(range(len(counts)), 2)
    ]
    return float(0.5 + max(distances) / 2)


def _groups_differ(counts: np.ndarray) -> bool:
    return bool(chi2_contingency(counts[:, counts.any(axis=0)]).pvalue < _BY_CHANCE)


def _best_pair(counts: np.ndarray, means: np.ndarray, sizes: np.ndarray) -> tuple[int, int]:
    shares = counts / counts.sum(axis=1, keepdims=True)
    leans = shares - shares.mean(axis=0)
    a, b = np.triu_indices(len(means), 1)
    gains = (np.abs(leans[:, a]) + np.abs(leans[:, b]) - np.abs(leans[:, a] + leans[:, b])).sum(0)
    spreads = sizes[a] * sizes[b] / (sizes[a] + sizes[b]) * np.square(means[a] - means[b]).sum(1)
    best = np.argmax(gains / spreads.clip(1e-9))
    return int(a[best]), int(b[best])
