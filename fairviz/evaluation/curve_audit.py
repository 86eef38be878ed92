"""Audits of every strength at once, by attackers trained at a few."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairviz import progress
from fairviz.evaluation.attackers import views
from fairviz.evaluation.attackers.panel import LOGISTIC, NETWORK, STANDARD, TREES, Adversary
from fairviz.evaluation.audit import Fold, best_score, cross_fit, guess, halved, has_few_rows
from fairviz.evaluation.contests import Contest, guessing_contests
from fairviz.evaluation.curve import STRENGTHS, LeakCurve, Versions
from fairviz.evaluation.report import DOUBLINGS, AuditReport
from fairviz.groups import Groups

# What is left at a strength is mostly in the rows not yet changed, which any attacker knows. The
# whole panel is needed only near the end, for what the censor itself missed.
_MIDDLE, _NEAR_THE_END = 0.6, 0.88
_ENDS = (0.0, _NEAR_THE_END)
_STEERING = {0.0: (LOGISTIC, TREES), _MIDDLE: (TREES,), _NEAR_THE_END: STANDARD}
_MANY_ROWS = 8_000  # from here on, two folds will do


@dataclass(frozen=True)
class _Attack:
    strength: float  # of the release that the adversaries learn from
    plan: list[Fold]
    adversaries: Sequence[Adversary]

    @property
    def cost(self) -> float:
        n_rows = sum(len(fold.learn) for fold in self.plan)
        return n_rows * sum(adversary.cost for adversary in self.adversaries)


def cross_fitted_curve(versions: Versions, groups: Groups, seed: int) -> LeakCurve:
    """To steer by. Every row is scored."""
    n_rows = len(groups.index)
    plan = cross_fit(groups, n_rows, 2 if n_rows >= _MANY_ROWS else 4, seed)
    attacks = [_Attack(strength, plan, panel) for strength, panel in _STEERING.items()]
    return LeakCurve.of(_reports(_contests(versions, groups, attacks, seed), groups, n_rows))


def brief_curve(versions: Versions, groups: Groups, n_scored: int, seed: int) -> LeakCurve:
    """To steer by. The first rows are scored, by adversaries that learn from the rest."""
    plan = [_from_known(groups, n_scored)]
    attacks = [_Attack(0.0, plan, (NETWORK,)), _Attack(_NEAR_THE_END, plan, STANDARD)]
    return LeakCurve.of(_reports(_contests(versions, groups, attacks, seed), groups, n_scored))


def audit_strengths(
    versions: Versions,
    groups: Groups,
    n_scored: int,
    seed: int,
    adversaries: Sequence[Adversary],
    *,
    is_sampled: bool,
) -> list[AuditReport]:
    """For a verdict at each of `STRENGTHS`. The arguments are those of `audit.measure`."""
    known = _from_known(groups, n_scored)
    attacks = [
        _Attack(_MIDDLE, [known], (TREES,)),
        _Attack(_NEAR_THE_END, cross_fit(groups, n_scored, 3, seed), adversaries),
        *(_Attack(strength, [known], adversaries) for strength in _ENDS),
    ]
    if not (is_sampled or has_few_rows(known, groups)):
        return _reports(_contests(versions, groups, attacks, seed), groups, n_scored)

    halves = [_Attack(strength, [halved(known, groups, seed)], adversaries) for strength in _ENDS]
    found = _contests(versions, groups, attacks + halves, seed)
    whole, half = _best_scores(found[: len(attacks)]), _best_scores(found[len(attacks) :])
    reports = _reports(found[: len(attacks)], groups, n_scored)
    # An attack that is behind the best must first catch up with it.
    reach = whole[-len(_ENDS) :] + DOUBLINGS * (whole[-len(_ENDS) :] - half)
    gains = (reach.max(axis=0) - whole.max(axis=0)) / DOUBLINGS
    return [replace(each, gain=float(gain)) for each, gain in zip(reports, gains, strict=True)]


def _best_scores(found: list[list[list[Contest]]]) -> np.ndarray:
    """(attacks, strengths)."""
    return np.array([[best_score(contests) for contests in each] for each in found])


def _from_known(groups: Groups, n_scored: int) -> Fold:
    return Fold(np.arange(n_scored, len(groups.index)), np.arange(n_scored))


def _contests(
    versions: Versions, groups: Groups, attacks: list[_Attack], seed: int
) -> list[list[list[Contest]]]:
    """For each attack, and within it for each strength."""
    n_rows, twice = len(groups.index), groups.followed_by(groups)
    view, found = views.view(np.vstack([versions.before, versions.after])), []
    for number, attack in enumerate(attacks):
        is_changed = versions.levels < attack.strength
        plan = [
            Fold(f.learn + n_rows * is_changed[f.learn], np.r_[f.score, f.score + n_rows])
            for f in attack.plan
        ]
        with progress.span(*progress.share(number, [each.cost for each in attacks])):
            likelihoods = guess(view, twice, plan, attack.adversaries, seed)
        n_scored, learned = sum(len(fold.score) for fold in attack.plan), attack.plan[0].learn
        scored, used_known = groups.take(slice(n_scored)), bool(learned.max() >= n_scored)
        contests: list[list[Contest]] = [[] for _ in STRENGTHS]
        for adversary, answers in zip(attack.adversaries, likelihoods, strict=True):
            both = Versions(answers[:n_scored], answers[n_rows:], versions.levels[:n_scored])
            facts = adversary.name, adversary.rows_used(len(learned)), used_known
            for own, strength in zip(contests, STRENGTHS, strict=True):
                own += guessing_contests(*facts, both.at(strength), scored)
        found.append(contests)
    return found


def _reports(found: list[list[list[Contest]]], groups: Groups, n_scored: int) -> list[AuditReport]:
    majority = float(groups.take(slice(n_scored)).counts.max() / n_scored)
    return [
        AuditReport([contest for part in parts for contest in part], n_scored, majority)
        for parts in zip(*found, strict=True)
    ]
