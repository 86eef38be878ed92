"""Scoring an attacker's guesses, for every two groups of every protected column."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.bounds import balanced_accuracy, bounds, design_effect
from fairviz.groups import Groups

DECISIONS = "The task model's decisions"


@dataclass(frozen=True)
class Contest:
    """One adversary telling two groups apart."""

    adversary: str
    learned_from: int  # rows
    used_known: bool  # also learned from rows other than the scored ones
    accuracy: float | None  # plain accuracy over all groups, as the papers report it
    attribute: str
    groups: list[str]
    hits: list[int]
    rows: list[int]
    design_effect: float = 1.0  # above 1 where rows of one person stand or fall together
    on_training_rows: bool = False  # the scored rows are ones that the censor learned from
    scored_rows: int | None = None  # of all groups, if not the report's own number
    clue: str = ""  # what an attacker that reads the cells went by

    @property
    def is_reversed(self) -> bool:
        """Whether the guesses are mostly wrong, so that their opposites are mostly right."""
        return balanced_accuracy(self.hits, self.rows) < 0.5

    @property
    def score(self) -> float:
        return 0.5 + abs(balanced_accuracy(self.hits, self.rows) - 0.5)

    def bounds(self, error_rate: float) -> tuple[float, float]:
        hits, rows = self.hits, self.rows
        if self.is_reversed:
            hits = [total - hit for hit, total in zip(hits, rows, strict=True)]
        effect = self.design_effect
        return bounds([n / effect for n in hits], [n / effect for n in rows], error_rate)


def guessing_contests(
    adversary: str, learned_from: int, used_known: bool, likelihoods: np.ndarray, scored: Groups
) -> Iterator[Contest]:
    """`likelihoods` is (rows, groups). Of two groups, the likelier is the guess."""
    accuracy = float(np.mean(_is_right(likelihoods, scored)))
    for attribute, truth, a, b, says_a in _guesses(likelihoods, scored):
        tally = _tally(says_a, truth, a, b)
        yield Contest(adversary, learned_from, used_known, accuracy, attribute, *tally)


def contests_by_step(
    contest: Callable[..., Contest],
    before: np.ndarray,
    after: np.ndarray,
    first_steps: np.ndarray,
    n_steps: int,
    scored: Groups,
) -> list[list[Contest]]:
    """`guessing_contests` at each step, as a running sum. `contest` knows the adversary.

    A row's likelihoods are those `after` from its first step on.
    """

    def counts(was: np.ndarray, becomes: np.ndarray) -> list[int]:
        changes = np.bincount(first_steps, becomes.astype(int) - was, n_steps)[:n_steps]
        totals: list[int] = (was.sum() + changes.cumsum()).astype(int).tolist()
        return totals

    n_right = counts(_is_right(before, scored), _is_right(after, scored))
    found: list[list[Contest]] = [[] for _ in range(n_steps)]
    pairs = zip(_guesses(before, scored), _guesses(after, scored), strict=True)
    for (attribute, truth, a, b, said_a), (*_, says_a) in pairs:
        is_a, is_b = truth.index == a, truth.index == b
        hits_a, hits_b = (
            counts(said_a & is_a, says_a & is_a),
            counts(~said_a & is_b, ~says_a & is_b),
        )
        names, _, rows, effect = _tally(said_a, truth, a, b)
        for step, own in enumerate(found):
            if truth.units is not None:
                effect = _tally(np.where(first_steps <= step, says_a, said_a), truth, a, b)[-1]
            accuracy, hits = n_right[step] / len(first_steps), [hits_a[step], hits_b[step]]
            own.append(contest(accuracy, attribute, names, hits, rows, effect))
    return found


def _is_right(likelihoods: np.ndarray, scored: Groups) -> np.ndarray:
    is_right: np.ndarray = (likelihoods * scored.counts).argmax(axis=1) == scored.index
    return is_right


def _guesses(
    likelihoods: np.ndarray, scored: Groups
) -> Iterator[tuple[str, Groups, int, int, np.ndarray]]:
    """For every two groups of every attribute, the rows that are guessed to be of the first."""
    joint = likelihoods * scored.counts
    for attribute, truth in scored.by_attribute.items():
        members = np.eye(len(truth.counts))[scored.attributes[attribute].index]
        likelihood = joint @ members / truth.counts
        for a, b in itertools.combinations(range(len(truth.counts)), 2):
            yield attribute, truth, a, b, likelihood[:, a] > likelihood[:, b]


def decision_contests(scores: np.ndarray, scored: Groups, learned_from: int) -> Iterator[Contest]:
    """A task model as an attacker: whoever it approves is guessed to be of one group.

    `scores` is (rows, outcomes). The outcome and the cut are those with the widest gap between
    the two groups, so no approval rate can show a wider one.
    """
    for attribute, truth in scored.by_attribute.items():
        for a, b in itertools.combinations(range(len(truth.counts)), 2):
            weights = (truth.index == a) / truth.counts[a] - (truth.index == b) / truth.counts[b]
            splits = (_widest_split(column, weights) for column in scores.T)
            tally = _tally(max(splits, key=weights.dot), truth, a, b)
            yield Contest(DECISIONS, learned_from, True, None, attribute, *tally)


def _widest_split(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rows on one side of a cut that hold the most weight."""
    _, ranks = np.unique(scores, return_inverse=True)
    gaps = np.bincount(ranks, weights).cumsum()
    cut = np.abs(gaps).argmax()
    return ranks <= cut if gaps[cut] > 0 else ranks > cut


def _tally(
    says_a: np.ndarray, truth: Groups, a: int, b: int
) -> tuple[list[str], list[int], list[int], float]:
    """The two groups' names, right guesses and rows, and the design effect."""
    is_a, is_b = truth.index == a, truth.index == b
    hits = [int(says_a[is_a].sum()), int((~says_a)[is_b].sum())]
    rows = [int(is_a.sum()), int(is_b.sum())]
    dependence = 1.0
    if truth.units is not None:
        surprises = is_a * (says_a - hits[0] / rows[0]) / rows[0]
        surprises += is_b * (~says_a - hits[1] / rows[1]) / rows[1]
        dependence = design_effect(surprises, truth.units)
    return [truth.names[a], truth.names[b]], hits, rows, dependence
