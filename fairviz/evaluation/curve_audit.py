"""Audits of every strength at once, by attackers trained at a few."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fairviz import progress
from fairviz.evaluation.attackers import views
from fairviz.evaluation.attackers.panel import (
    LOGISTIC,
    LOOKUP,
    NETWORK,
    READER,
    STANDARD,
    TREES,
    Adversary,
)
from fairviz.evaluation.audit import (
    best_score,
    cross_fit,
    halved,
    has_few_rows,
    known_folds,
    report_of,
)
from fairviz.evaluation.contests import Contest, contests_by_step
from fairviz.evaluation.curve import STRENGTHS, LeakCurve, Versions
from fairviz.evaluation.guessing import Fold, Guesses, guess
from fairviz.evaluation.judgement import DOUBLINGS
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.report import AuditReport
from fairviz.groups import Groups

# What is left at a strength is mostly in the rows not yet changed, which any attacker knows. The
# whole panel is needed only near the end, for what the censor itself missed.
_MIDDLE, _NEAR_THE_END = 0.6, 0.88
_TREES = (TREES, READER, LOOKUP)
_STEERING = {0.0: (LOGISTIC, *_TREES), _MIDDLE: _TREES, _NEAR_THE_END: STANDARD}
_MANY_ROWS = 8_000  # from here on, two folds will do


@dataclass(frozen=True)
class BothVersions:
    reading: Reading  # of every row as it is before, and then of every row as it is after
    levels: np.ndarray

    @classmethod
    def of(cls, codes: Versions) -> "BothVersions":
        return cls(Reading(np.vstack([codes.before, codes.after])), codes.levels)


@dataclass(frozen=True)
class StrengthAudit:
    reports: list[AuditReport]  # at each of `STRENGTHS`
    unchanged: AuditReport  # at strength 0 on all rows alike, for a censor that then does nothing


@dataclass(frozen=True)
class _Attack:
    strength: float  # of the release that the adversaries learn from
    plan: list[Fold]
    adversaries: Sequence[Adversary]

    @property
    def cost(self) -> float:
        n_rows = sum(len(fold.learn) for fold in self.plan)
        return n_rows * sum(adversary.cost for adversary in self.adversaries)


@dataclass(frozen=True)
class _Answers:
    """One attack's, on both versions of the rows that it scores."""

    rows: np.ndarray
    guesses: list[tuple[Guesses, Versions]]
    groups: Groups
    n_held_out: int
    used_known: bool

    @cached_property
    def contests(self) -> list[list[Contest]]:
        """At each strength: the held-out rows, and apart from them any that trained the censor."""
        found = []
        for is_known, part, scored in self._parts:
            for guesses, both in self.guesses:
                contest = partial(
                    Contest,
                    guesses.adversary,
                    guesses.learned_from,
                    self.used_known,
                    clue=guesses.clue,
                    on_training_rows=is_known,
                    scored_rows=len(scored.index) if is_known else None,
                )
                own = both.take(part)
                firsts = np.searchsorted(STRENGTHS, own.levels, side="right")
                found.append(
                    contests_by_step(contest, own.before, own.after, firsts, len(STRENGTHS), scored)
                )
        return [list(itertools.chain(*own)) for own in zip(*found, strict=True)]

    def pooled_contests(self) -> list[Contest]:
        scored = self.groups.take(self.rows)
        return [
            c for g, both in self.guesses for c in g.contests(both.before, scored, False, False)
        ]

    @property
    def _parts(self) -> list[tuple[bool, slice, Groups]]:
        n_first = int((self.rows < self.n_held_out).sum())
        parts = {False: slice(n_first), True: slice(n_first, None)}
        scored = ((known, part, self.groups.take(self.rows[part])) for known, part in parts.items())
        return [each for each in scored if len(each[2].index)]


def cross_fitted_curve(versions: BothVersions, groups: Groups, seed: int) -> LeakCurve:
    """To steer by. Every row is scored."""
    n_rows = len(groups.index)
    plan = cross_fit(groups, n_rows, 2 if n_rows >= _MANY_ROWS else 4, seed)
    attacks = [_Attack(strength, plan, panel) for strength, panel in _STEERING.items()]
    return _curve(_answers(versions, groups, n_rows, attacks, seed))


def brief_curve(versions: BothVersions, groups: Groups, n_scored: int, seed: int) -> LeakCurve:
    """To steer by. The first rows are scored, by adversaries that learn from the rest."""
    plan = [_from_known(groups, n_scored)]
    attacks = [_Attack(0.0, plan, (NETWORK,)), _Attack(_NEAR_THE_END, plan, STANDARD)]
    return _curve(_answers(versions, groups, n_scored, attacks, seed))


def attack_strengths(
    versions: BothVersions,
    groups: Groups,
    n_scored: int,
    seed: int,
    adversaries: Sequence[Adversary],
    *,
    is_sampled: bool,
) -> StrengthAudit:
    """For a verdict at every strength. The rows after the first are the censor's own."""
    held_out = _from_known(groups, n_scored)
    everyone, is_small = (
        [held_out, *known_folds(groups, n_scored, seed)],
        has_few_rows(held_out, groups),
    )
    attacks = [
        _Attack(0.0, everyone if is_small else [held_out], adversaries),
        _Attack(_NEAR_THE_END, everyone, adversaries),
        _Attack(_NEAR_THE_END, cross_fit(groups, n_scored, 3, seed), adversaries),
        _Attack(_MIDDLE, [held_out], _TREES),
    ]
    half = [halved(held_out, groups, seed)]
    halves = [replace(each, plan=half) for each in attacks[:2] if is_small or is_sampled]
    answers = _answers(versions, groups, n_scored, attacks + halves, seed)
    answers, with_half = answers[: len(attacks)], answers[len(attacks) :]

    reports = []
    for step in range(len(STRENGTHS)):
        progress.report(1)
        contests = [each.contests[step] for each in answers]
        gain = _gain(contests, [each.contests[step] for each in with_half])
        report = report_of(list(itertools.chain(*contests)), groups, n_scored)
        reports.append(replace(report, gain=gain))

    scored = groups.take(answers[0].rows)
    unchanged = report_of(answers[0].pooled_contests(), scored, len(scored.index))
    gain = _gain([answers[0].contests[0]], [each.contests[0] for each in with_half[:1]])
    if not replace(reports[0], gain=gain).is_improving:
        gain = 0.0
    # It was seen on fewer rows, and cannot be more than all that was found.
    return StrengthAudit(reports, replace(unchanged, gain=min(gain, unchanged.leakage - 0.5)))


def _gain(contests: list[list[Contest]], with_half: list[list[Contest]]) -> float:
    """On the held-out rows. The first attacks were made again, with half of the rows."""
    if not with_half:
        return 0.0
    whole = np.array([best_score([c for c in own if not c.on_training_rows]) for own in contests])
    repeated, half = whole[: len(with_half)], np.array(list(map(best_score, with_half)))
    # An attack that is behind the best must first catch up with it.
    reach = repeated + DOUBLINGS * (repeated - half)
    return float((reach.max() - whole.max()) / DOUBLINGS)


def _from_known(groups: Groups, n_scored: int) -> Fold:
    return Fold(np.arange(n_scored, len(groups.index)), np.arange(n_scored))


def _answers(
    versions: BothVersions, groups: Groups, n_held_out: int, attacks: list[_Attack], seed: int
) -> list[_Answers]:
    n_rows, twice = len(groups.index), groups.followed_by(groups)
    view, found = views.view(versions.reading), []
    for number, attack in enumerate(attacks):
        is_changed = versions.levels < attack.strength
        plan = [
            Fold(
                fold.learn + n_rows * is_changed[fold.learn], np.r_[fold.score, fold.score + n_rows]
            )
            for fold in attack.plan
        ]
        with progress.span(*progress.share(number, [each.cost for each in attacks])):
            guesses = guess(view, twice, plan, attack.adversaries, seed)
        asked = np.concatenate([fold.score for fold in plan])
        rows, is_after = asked[asked < n_rows], asked >= n_rows
        pairs = [
            (
                each,
                Versions(
                    each.likelihoods[~is_after], each.likelihoods[is_after], versions.levels[rows]
                ),
            )
            for each in guesses
        ]
        used_known = bool(attack.plan[0].learn.max() >= n_held_out)
        found.append(_Answers(rows, pairs, groups, n_held_out, used_known))
    return found


def _curve(answers: list[_Answers]) -> LeakCurve:
    groups, n_scored = answers[0].groups, answers[0].n_held_out
    steps = zip(*(each.contests for each in answers), strict=True)
    contests = (list(itertools.chain(*own)) for own in steps)
    return LeakCurve.of([report_of(each, groups, n_scored) for each in contests])
