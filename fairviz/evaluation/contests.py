"""Scoring an attacker's guesses, for every two groups of every protected column."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fairviz.evaluation.bounds import balanced_accuracy, bounds, design_effect
from fairviz.groups import Groups

DECISIONS = "The task model's decisions"

_STEPS_PER_PROBE = 10  # a design effect changes slowly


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
    remedy: str = ""  # what the user can do about that clue, if no censor can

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


@dataclass(frozen=True)
class ContestCurve:
    """One contest at each step, such as at each strength."""

    contest: Contest  # at the first step, with the greatest design effect of any
    hits: np.ndarray  # (steps, 2)
    accuracies: np.ndarray  # (steps,); NaN if it has none

    @classmethod
    def of(cls, steps: Sequence[Contest]) -> "ContestCurve":
        first = replace(steps[0], design_effect=max(each.design_effect for each in steps))
        accuracies = np.array([each.accuracy for each in steps], float)
        return cls(first, np.array([each.hits for each in steps]), accuracies)

    @property
    def scores(self) -> np.ndarray:
        scores: np.ndarray = 0.5 + np.abs((self.hits / self.contest.rows).mean(axis=1) - 0.5)
        return scores


def guessing_contests(
    adversary: str, learned_from: int, used_known: bool, likelihoods: np.ndarray, scored: Groups
) -> list[Contest]:
    """`likelihoods` is (rows, groups). Of two groups, the likelier is the guess."""
    contest = partial(Contest, adversary, learned_from, used_known)
    no_switches = np.empty((0, len(likelihoods)), int)
    curves = contest_curves(contest, likelihoods[None], no_switches, 1, scored)
    return [each.contest for each in curves]


def contest_curves(
    contest: Callable[..., Contest],
    likelihoods: np.ndarray,
    first_steps: np.ndarray,
    n_steps: int,
    scored: Groups,
) -> Iterator[ContestCurve]:
    """As running sums. `contest` knows the adversary.

    `likelihoods` is (snapshots, rows, groups). `first_steps` says, for each snapshot after the
    first, at which step each row enters it.
    """

    def counts(is_hit: np.ndarray) -> np.ndarray:
        moves = np.diff(is_hit.astype(np.int8), axis=0)
        changes = np.bincount(first_steps.ravel(), moves.ravel(), n_steps)[:n_steps]
        totals: np.ndarray = (is_hit[0].sum() + changes.cumsum()).astype(int)
        return totals

    everyone = np.arange(len(scored.index))
    accuracies = counts(_is_right(likelihoods, scored)) / len(everyone)
    probed = range(0, 1 if scored.units is None else n_steps, _STEPS_PER_PROBE)
    snapshots = [(first_steps <= step).sum(axis=0) for step in probed]
    for attribute, truth, a, b, says_a in _guesses(likelihoods, scored):
        hits = np.c_[counts(says_a & (truth.index == a)), counts(~says_a & (truth.index == b))]
        tallies = [_tally(says_a[snapshot, everyone], truth, a, b) for snapshot in snapshots]
        names, _, rows, _ = tallies[0]
        effect = max(each[-1] for each in tallies)
        first = contest(float(accuracies[0]), attribute, names, hits[0].tolist(), rows, effect)
        yield ContestCurve(first, hits, accuracies)


def _is_right(likelihoods: np.ndarray, scored: Groups) -> np.ndarray:
    is_right: np.ndarray = (likelihoods * scored.counts).argmax(axis=-1) == scored.index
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
            yield attribute, truth, a, b, likelihood[..., a] > likelihood[..., b]


def decision_contests(scores: np.ndarray, scored: Groups, learned_from: int) -> Iterator[Contest]:
    """A task model as an attacker: whoever it approves is guessed to be of one group.

    `scores` is (rows, outcomes). The outcome and the cut are those with the widest gap between
    the two groups, so no approval rate can show a wider one.
    """
    columns = scores.T[-1:] if scores.shape[1] == 2 else scores.T  # of two, one says all
    ranks = [np.unique(column, return_inverse=True)[1] for column in columns]
    for attribute, truth in scored.by_attribute.items():
        for a, b in itertools.combinations(range(len(truth.counts)), 2):
            weights = (truth.index == a) / truth.counts[a] - (truth.index == b) / truth.counts[b]
            splits = (_widest_split(each, weights) for each in ranks)
            tally = _tally(max(splits, key=weights.dot), truth, a, b)
            yield Contest(DECISIONS, learned_from, True, None, attribute, *tally)


def _widest_split(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rows on one side of a cut that hold the most weight."""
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
