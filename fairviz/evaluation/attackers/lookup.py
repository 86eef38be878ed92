"""The attacker that reads cells: it looks each clue up among the rows whose group it knows."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from fairviz.evaluation.clues import Clue
from fairviz.groups import FEWEST_PEOPLE, Groups

_FALSE_CLUES, _LARGEST_P = 0.3, 0.01  # the first is how many may pass by chance
_SURE_P = 1e-6
_MOST_COLUMNS = 96  # that the clues add
_PRIOR_ROWS = 2.0
_FOLDS = 5
_NEARLY_AS_GOOD, _MOST_OF_IT = 0.97, 0.8  # of a clue's lead over chance
_WORTH_NAMING = 0.03  # that lead
_THIN_ROWS = (3, 60)  # of a label whose lean the rows are too few to learn
_LIKELY_P = 0.05


@dataclass(frozen=True)
class Lookups:
    """Each telling clue's share of each group, as if the groups were of one size."""

    learned: np.ndarray  # (rows, clues, groups), each row's from the counts of other rows
    scored: np.ndarray
    best: int  # the clue that does best alone
    clue: str  # that one in words, if it is worth naming
    remedy: str

    @classmethod
    def of(
        cls, clues: Sequence[Clue], groups: Groups, learn: np.ndarray, score: np.ndarray, seed: int
    ) -> "Lookups | None":
        """None if no clue tells anything. Idle ones would only blunt the trees."""
        known = groups.take(learn)
        telling = telling_clues([clue.take(learn) for clue in clues], known)
        chosen = [clues[n] for n in sorted(telling[: max(2, _MOST_COLUMNS // groups.n_groups)])]
        if not chosen:
            return None
        folds = known.split([1] * _FOLDS, seed)
        learned = [cross_fitted_shares(clue.take(learn), known, folds) for clue in chosen]
        scored = [_shares(_counts(c.take(learn), known), known)[c.labels[score]] for c in chosen]
        leads = np.array([_lead(shares, known) for shares in learned])
        best = int(leads.argmax())
        plainest = int(np.argmax(leads >= _NEARLY_AS_GOOD * leads[best]))
        text = _in_words(chosen[plainest].take(learn), known, leads[plainest])
        shares = np.stack(learned, axis=1), np.stack(scored, axis=1)
        return cls(*shares, best, text, chosen[plainest].remedy)


def best_lookup(clues: Sequence[Clue], groups: Groups) -> float:
    """The leakage of the best clue alone, or 0.5 if none surely tells."""
    folds = groups.split([1] * _FOLDS, 0)
    sure = (clues[number] for number in telling_clues(clues, groups, _SURE_P))
    return 0.5 + max(
        (_lead(cross_fitted_shares(c, groups, folds), groups) for c in sure), default=0
    )


def informed_lookup(clues: Sequence[Clue], groups: Groups) -> float:
    """About the leakage of an attacker who knew how each rare label leans, as from a census.

    A few rows for each postcode cannot show which way each one leans. Together they do show how
    far, as an excess of χ², and the root of that bounds the distance between the groups.
    """
    rows, leak = groups.first_of_each_unit(), 0.5
    people = groups.take(rows)
    for clue in (each for each in clues if each.is_exact):
        counts = _counts(clue.take(rows), people)
        for pair in itertools.combinations(range(groups.n_groups), 2):
            leak = max(leak, 0.5 + _unlearned_lead(counts[:, pair]))
    return min(1.0, leak)


def _unlearned_lead(counts: np.ndarray) -> float:
    """From the (labels, 2) counts of two groups. It is 0 if the excess could well be luck."""
    sizes = counts.sum(axis=1)
    thin = counts[(_THIN_ROWS[0] <= sizes) & (sizes <= _THIN_ROWS[1])]
    statistic, freedom = chi_squared(thin)
    if chdtrc(freedom, statistic) > _LIKELY_P:
        return 0.0
    first, second = thin.sum(axis=0)
    lead = np.sqrt((statistic - freedom) * (1 / first + 1 / second)) / 4
    return float(lead * thin.sum() / sizes.sum())


def telling_clues(
    clues: Sequence[Clue], groups: Groups, largest_p: float = _LARGEST_P
) -> list[int]:
    """The numbers of those that follow the groups by more than chance, the strongest first."""
    rows = groups.first_of_each_unit()  # a person's repeats would make chance look significant
    excess, people = {}, groups.take(rows)
    for number, clue in enumerate(clues):
        statistic, freedom = chi_squared(_counts(clue.take(rows), people))
        if chdtrc(freedom, statistic) < min(largest_p, _FALSE_CLUES / len(clues)):
            excess[number] = statistic - freedom
    return sorted(excess, key=lambda number: -excess[number])


def chi_squared(counts: np.ndarray) -> tuple[float, int]:
    """Of a table of counts, with its degrees of freedom. A label of one row shows nothing."""
    counts = counts[counts.sum(axis=1) > 1]
    counts = counts[:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return 0.0, 1
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(((counts - expected) ** 2 / expected).sum()), freedom


def cross_fitted_shares(clue: Clue, groups: Groups, folds: list[np.ndarray]) -> np.ndarray:
    """(rows, groups), each fold's from the counts of the others."""
    counts, shares = _counts(clue, groups), np.empty((len(clue.labels), groups.n_groups), "f4")
    for rows in folds:
        others = counts - _counts(clue.take(rows), groups.take(rows))
        shares[rows] = _shares(others, groups)[clue.labels[rows]]
    return shares


def _counts(clue: Clue, groups: Groups) -> np.ndarray:
    """(labels, groups)."""
    pairs = clue.labels.astype(np.int64) * groups.n_groups + groups.index
    return np.bincount(pairs, minlength=len(clue.names) * groups.n_groups).reshape(
        -1, groups.n_groups
    )


def _shares(counts: np.ndarray, groups: Groups) -> np.ndarray:
    usual = (groups.counts / groups.counts.sum()).clip(1e-9)
    likelihoods = (counts + _PRIOR_ROWS * usual) / usual
    shares: np.ndarray = (likelihoods / likelihoods.sum(axis=1, keepdims=True)).astype("f4")
    return shares


def _lead(shares: np.ndarray, groups: Groups) -> float:
    """Balanced accuracy beyond 0.5, on the two groups that these shares tell apart best."""
    # wins[a, b] is the share of group a's rows that look more like a than like b.
    wins = np.zeros((groups.n_groups, groups.n_groups))
    for group in np.flatnonzero(groups.counts):
        own = shares[groups.index == group]
        wins[group] = (np.sign(own[:, [group]] - own).mean(axis=0) + 1) / 2
    return float((wins + wins.T).max() / 2 - 0.5)


def _in_words(clue: Clue, groups: Groups, lead: float) -> str:
    """With one label if that does most of the work, and enough people have it."""
    if lead < _WORTH_NAMING:
        return ""
    people = groups.first_of_each_unit()
    counts = _counts(clue.take(people), groups.take(people))
    shares = counts / counts.sum(axis=0).clip(1)
    leads = np.ptp(shares, axis=1) / 2 * (counts.sum(axis=1) >= FEWEST_PEOPLE)
    # Of two labels that are each other's opposite, the rarer says more.
    label = min(np.flatnonzero(leads >= leads.max() - 1e-9), key=lambda n: counts[n].sum())
    return clue.text(int(label)) if leads[label] >= _MOST_OF_IT * lead else clue.subject
