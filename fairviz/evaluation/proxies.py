"""Which columns give the protected attribute away."""

import itertools
from dataclasses import dataclass

import numpy as np

from fairviz import progress
from fairviz.evaluation.adversaries import TREES

_SHORTLIST = 4  # by each of two criteria
_MOST_TOGETHER = 5
_MOST_COLUMNS = 60


@dataclass(frozen=True)
class Proxy:
    name: str
    alone: float  # balanced accuracy
    together: float | None  # with the proxies ranked above it


def rank_proxies(
    features: np.ndarray, places: dict[str, slice], groups: np.ndarray, n_scored: int
) -> list[Proxy]:
    """Trees learn from the rows after the first `n_scored`. The strongest team comes first."""
    scored, known, truth = features[:n_scored], features[n_scored:], groups[:n_scored]
    labels, counts = groups[n_scored:], np.bincount(groups[n_scored:])

    def leak(names: list[str]) -> float:
        progress.report(0)
        columns = np.r_[tuple(places[name] for name in names)]
        return _worst_pair(
            TREES.likelihoods(known[:, columns], labels, scored[:, columns], 0), truth
        )

    # Shuffling a column shows its worth in company, as when two columns tell only together.
    predict, shuffle = TREES.fit(known, labels, 0), np.random.default_rng(0).permutation(n_scored)

    def without(name: str) -> float:
        damaged = scored.copy()
        damaged[:, places[name]] = scored[shuffle, places[name]]
        return _worst_pair(predict(damaged) / counts, truth)

    needed = sorted(places, key=without)[:_MOST_COLUMNS]
    alone = {name: leak([name]) for name in needed}
    strongest = sorted(alone, key=lambda name: -alone[name])
    shortlist = list(dict.fromkeys(strongest[:_SHORTLIST] + needed[:_SHORTLIST]))
    team = {max(shortlist, key=lambda name: alone[name]): max(alone.values())}
    while len(team) < min(_MOST_TOGETHER, len(shortlist)):
        gains = {name: leak([*team, name]) for name in shortlist if name not in team}
        # While nothing helps, take the column that the full model misses most.
        best = max(gains, key=gains.__getitem__)
        if gains[best] < max(team.values()) + 0.01:
            best = min(gains, key=needed.index)
        team[best] = gains[best]
    return [Proxy(name, alone[name], team.get(name)) for name in dict.fromkeys([*team, *strongest])]


def _worst_pair(likelihoods: np.ndarray, truth: np.ndarray) -> float:
    def score(a: int, b: int) -> float:
        says_a = likelihoods[:, a] > likelihoods[:, b]
        return float(says_a[truth == a].mean() + 1 - says_a[truth == b].mean()) / 2

    return max(0.5, *itertools.starmap(score, itertools.combinations(range(truth.max() + 1), 2)))
