"""One round of attack: adversaries learn at one strength, and are scored at every strength."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.evaluation.attackers import views
from fairviz.evaluation.attackers.panel import Adversary
from fairviz.evaluation.contests import Contest, ContestCurve, contest_curves
from fairviz.evaluation.cross_rows import ID_REMEDY
from fairviz.evaluation.folds import Fold
from fairviz.evaluation.guessing import Guesses, guess
from fairviz.evaluation.snapshots import Snapshots

_POOLING = "All of a person's rows together"
_SUREST = 1e-3  # so that no one row outvotes a person's others


@dataclass(frozen=True)
class Round:
    plan: list[Fold]
    adversaries: Sequence[Adversary]
    strength: float = 1.0  # of the release that they learn from

    @property
    def rows(self) -> np.ndarray:
        """Those that are scored."""
        return np.concatenate([fold.score for fold in self.plan])

    @property
    def cost(self) -> float:
        n_rows = sum(len(fold.learn) for fold in self.plan)
        return n_rows * sum(adversary.cost for adversary in self.adversaries)


@dataclass(frozen=True)
class Answers:
    """One round's."""

    snapshots: Snapshots
    round: Round
    guesses: list[Guesses]  # with likelihoods of (snapshots, rows, groups)

    def contests(self, rows: np.ndarray | None = None, **facts: Any) -> list[ContestCurve]:
        """On some of its scored rows, or on all. `facts` are fields of each `Contest`."""
        snapshots, rows = self.snapshots, self.round.rows if rows is None else rows
        first_steps = np.searchsorted(snapshots.strengths, snapshots.switches[:, rows], "right")
        scored, n_steps = snapshots.groups.take(rows), len(snapshots.strengths)
        used_known = not np.isin(self.round.plan[0].learn, self.round.rows).all()
        found: list[ContestCurve] = []
        for each in self.guesses:
            contest = partial(
                Contest,
                each.adversary,
                each.learned_from,
                used_known,
                clue=each.clue,
                remedy=each.remedy,
                **facts,
            )
            found += contest_curves(
                contest, each.likelihoods[:, rows], first_steps, n_steps, scored
            )
        return found


def play(snapshots: Snapshots, rounds: Sequence[Round], seed: int) -> list[Answers]:
    view, found = views.view(snapshots.reading), []
    groups = snapshots.groups.take(np.tile(np.arange(snapshots.n_rows), len(snapshots)))
    for number, own in enumerate(rounds):
        plan = [
            Fold(snapshots.lines_at(own.strength, fold.learn), snapshots.lines_of(fold.score))
            for fold in own.plan
        ]
        with progress.span(*progress.share(number, [each.cost for each in rounds])):
            guesses = guess(view, groups, plan, own.adversaries, seed)
        lines = np.concatenate([fold.score for fold in plan])
        guesses = [_by_row(each, lines, snapshots) for each in guesses]
        found.append(Answers(snapshots, own, [*guesses, *_pooled(guesses, snapshots)]))
    return found


def _by_row(guesses: Guesses, lines: np.ndarray, snapshots: Snapshots) -> Guesses:
    """A row that was not scored says nothing."""
    likelihoods = np.ones((len(snapshots.reading), snapshots.groups.n_groups), np.float32)
    likelihoods[lines] = guesses.likelihoods
    return replace(guesses, likelihoods=likelihoods.reshape(len(snapshots), snapshots.n_rows, -1))


def _pooled(guesses: list[Guesses], snapshots: Snapshots) -> Iterator[Guesses]:
    """With an id, a recipient adds up the evidence of all the rows that share it."""
    if (name := snapshots.id_column) is None:
        return
    units, clue = snapshots.groups.units, f"all the rows with the same {name} together"
    for each in guesses:
        logs = np.log(each.likelihoods.clip(_SUREST))
        means = [pd.DataFrame(own).groupby(units).transform("mean") for own in logs]
        yield Guesses(_POOLING, each.learned_from, np.exp(means), clue, ID_REMEDY.format(name))
