"""Training the adversaries on some rows, and having them guess the groups of others."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fairviz.evaluation.attackers.examples import Examples, distinct_rows
from fairviz.evaluation.attackers.lookup import Lookups
from fairviz.evaluation.attackers.panel import READER, TEXT_READERS, Adversary
from fairviz.evaluation.attackers.readers import shown_to_reader, telling_word
from fairviz.evaluation.attackers.views import Products, View
from fairviz.evaluation.folds import Fold
from fairviz.evaluation.parallel import side_by_side
from fairviz.groups import Groups


@dataclass(frozen=True)
class Guesses:
    """One adversary's."""

    adversary: str
    learned_from: int  # rows
    likelihoods: np.ndarray  # (rows, groups), of the folds' scored rows, one fold after another
    clue: str = ""
    remedy: str = ""


def guess(
    view: View, groups: Groups, plan: list[Fold], adversaries: Sequence[Adversary], seed: int
) -> list[Guesses]:
    """Those that read the cells take part only if some clue tells something."""
    if view.texts and READER in adversaries:
        adversaries = [*TEXT_READERS, *adversaries]
    reads = any(adversary.needs_clues for adversary in adversaries)
    lookups = [
        Lookups.of(view.clues, groups, fold.learn, fold.score, seed) if reads else None
        for fold in plan
    ]
    adversaries = [each for each in adversaries if any(lookups) or not each.needs_clues]
    products = []
    for fold in plan:
        # A person's repeats would make chance look significant.
        people = fold.learn[groups.take(fold.learn).first_of_each_unit()]
        products.append(Products.telling(view.standard[people], groups.index[people]))

    def answer(position: int, adversary: Adversary) -> np.ndarray:
        fold, known = plan[position], groups.take(plan[position].learn)
        if adversary.needs_clues and lookups[position] is None:
            return np.ones((len(fold.score), groups.n_groups))
        if adversary.needs_texts:
            shown = shown_to_reader(adversary.sees, view.texts, view.standard)
            examples = Examples(shown[fold.learn], known.index, known.units)
            return adversary.likelihoods(examples, shown[fold.score], seed + position)
        learned, scored = _shown(adversary, view, fold, products[position], lookups[position])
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
    if view.texts:
        clues["words"] = (telling_word(view.texts, groups, plan[0].learn),)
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
    adversary: Adversary, view: View, fold: Fold, products: Products, lookups: Lookups | None
) -> tuple[np.ndarray, np.ndarray]:
    """What it sees of the rows to learn from, and of those to score."""
    if adversary.sees == "white":
        return view.white[fold.learn], view.white[fold.score]
    if adversary.sees == "best clue":
        assert lookups
        return lookups.learned[:, lookups.best], lookups.scored[:, lookups.best]
    learned, scored = (products.added_to(view.standard[rows]) for rows in (fold.learn, fold.score))
    if adversary.sees == "standard":
        return learned, scored
    assert lookups
    return _beside(learned, lookups.learned), _beside(scored, lookups.scored)


def _beside(columns: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of two groups, one's share says all."""
    shares = shares[:, :, 1:] if shares.shape[2] == 2 else shares
    return np.hstack([columns, shares.reshape(len(shares), -1)])
