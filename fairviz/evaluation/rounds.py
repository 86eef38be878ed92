"""One round of attack: adversaries learn at one strength, and are scored at every strength."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.evaluation.attackers.examples import Examples, distinct_rows
from fairviz.evaluation.attackers.lookup import Lookups
from fairviz.evaluation.attackers.panel import READER, TEXT_READERS, Adversary
from fairviz.evaluation.attackers.readers import shown_to_reader, telling_word
from fairviz.evaluation.attackers.scaling import Products, ScaledRows, scale_rows
from fairviz.evaluation.contests import Contest, ContestCurve, contest_curves
from fairviz.evaluation.cross_rows import ID_REMEDY
from fairviz.evaluation.folds import Fold
from fairviz.evaluation.parallel import side_by_side
from fairviz.evaluation.snapshots import Snapshots
from fairviz.groups import Groups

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
class Guesses:
    """One adversary's."""

    adversary: str
    learned_from: int  # rows
    likelihoods: np.ndarray  # (rows, groups), of the folds' scored rows, one fold after another
    clue: str = ""
    remedy: str = ""


@dataclass(frozen=True)
class RoundGuesses:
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


def play(snapshots: Snapshots, rounds: Sequence[Round], seed: int) -> list[RoundGuesses]:
    scaled, found = scale_rows(snapshots.reading), []
    groups = snapshots.groups.take(np.tile(np.arange(snapshots.n_rows), len(snapshots)))
    for number, own in enumerate(rounds):
        plan = [
            Fold(snapshots.lines_at(own.strength, fold.learn), snapshots.lines_of(fold.score))
            for fold in own.plan
        ]
        with progress.span(*progress.share(number, [each.cost for each in rounds])):
            guesses = guess(scaled, groups, plan, own.adversaries, seed)
        lines = np.concatenate([fold.score for fold in plan])
        guesses = [_by_row(each, lines, snapshots) for each in guesses]
        found.append(RoundGuesses(snapshots, own, [*guesses, *_pooled(guesses, snapshots)]))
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


def guess(
    scaled: ScaledRows,
    groups: Groups,
    plan: list[Fold],
    adversaries: Sequence[Adversary],
    seed: int,
) -> list[Guesses]:
    """Those that read the cells take part only if some clue tells something."""
    if scaled.texts and READER in adversaries:
        adversaries = [*TEXT_READERS, *adversaries]
    reads = any(adversary.needs_clues for adversary in adversaries)
    lookups = [
        Lookups.of(scaled.clues, groups, fold.learn, fold.score, seed) if reads else None
        for fold in plan
    ]
    adversaries = [each for each in adversaries if any(lookups) or not each.needs_clues]
    products = []
    for fold in plan:
        # A person's repeats would make chance look significant.
        people = fold.learn[groups.take(fold.learn).first_of_each_unit()]
        products.append(Products.telling(scaled.standard[people], groups.index[people]))

    def answer(position: int, adversary: Adversary) -> np.ndarray:
        fold, known = plan[position], groups.take(plan[position].learn)
        if adversary.needs_clues and lookups[position] is None:
            return np.ones((len(fold.score), groups.n_groups))
        if adversary.needs_texts:
            shown = shown_to_reader(adversary.sees, scaled.texts, scaled.standard)
            examples = Examples(shown[fold.learn], known.index, known.units)
            return adversary.likelihoods(examples, shown[fold.score], seed + position)
        learned, scored = _shown(adversary, scaled, fold, products[position], lookups[position])
        examples = Examples(learned, known.index, known.units)
        distinct, places = distinct_rows(scored)
        return adversary.likelihoods(examples, distinct, seed + position)[places]

    rounds = list(itertools.product(adversaries, range(len(plan))))
    answers = side_by_side(
        [partial(answer, position, adversary) for adversary, position in rounds],
        [adversary.cost for adversary, _ in rounds],
    )
    named = (each for each in lookups if each and each.clue)
    clues: dict[str, tuple[str, ...]] = {
        "best clue": next(((each.clue, each.remedy) for each in named), ())
    }
    if scaled.texts:
        clues["words"] = (telling_word(scaled.texts, groups, plan[0].learn),)
    return [
        Guesses(
            adversary.name,
            adversary.rows_used(len(plan[0].learn)),
            np.vstack(answers[number * len(plan) : (number + 1) * len(plan)]),
            *clues.get(adversary.sees, ()),
        )
        for number, adversary in enumerate(adversaries)
    ]


def _shown(
    adversary: Adversary,
    scaled: ScaledRows,
    fold: Fold,
    products: Products,
    lookups: Lookups | None,
) -> tuple[np.ndarray, np.ndarray]:
    """What it sees of the rows to learn from, and of those to score."""
    if adversary.sees == "white":
        return scaled.white[fold.learn], scaled.white[fold.score]
    if adversary.sees == "best clue":
        assert lookups
        return lookups.learned[:, lookups.best], lookups.scored[:, lookups.best]
    learned, scored = (
        products.added_to(scaled.standard[rows]) for rows in (fold.learn, fold.score)
    )
    if adversary.sees == "standard":
        return learned, scored
    assert lookups
    return _beside(learned, lookups.learned), _beside(scored, lookups.scored)


def _beside(columns: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of two groups, one's share says all."""
    shares = shares[:, :, 1:] if shares.shape[2] == 2 else shares
    return np.hstack([columns, shares.reshape(len(shares), -1)])
