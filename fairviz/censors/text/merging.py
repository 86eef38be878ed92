"""Merging clusters that lean towards different groups, until together they say little."""

import itertools

import numpy as np
from scipy.stats import chi2_contingency

_BY_CHANCE = 0.02  # groups that differ no more than this often by luck give nothing to merge by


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
