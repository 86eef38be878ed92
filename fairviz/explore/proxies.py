"""Which columns give the protected attribute away."""

from dataclasses import dataclass

import numpy as np

from fairviz import progress
from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.attackers.panel import TREES
from fairviz.evaluation.contests import guessing_contests
from fairviz.evaluation.folds import cross_fit
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.steering import attack_folds
from fairviz.groups import Groups

_FOLDS = 3
_SHORTLIST = 4  # by each of two criteria
_MOST_TOGETHER = 5
_MOST_COLUMNS = 60
_SMALLEST_HELP = 0.01  # of leakage; less is within the luck of the folds


@dataclass(frozen=True)
class Proxy:
    name: str
    alone: AuditReport
    together: AuditReport | None  # with the proxies ranked above it


def rank_proxies(features: np.ndarray, places: dict[str, slice], groups: Groups) -> list[Proxy]:
    """Every row is scored, by trees that learned from the others. The strongest team is first."""
    folds = cross_fit(groups, len(features), _FOLDS, 0)

    def audit(names: list[str]) -> AuditReport:
        progress.report(0)
        columns = np.r_[tuple(places[name] for name in names)]
        return attack_folds(Reading(features[:, columns]), groups, folds, 0, [TREES])

    # Shuffling a column shows its worth in company, as when two columns tell only together.
    known = Examples(features, groups.index, groups.units).take(folds[0].learn)
    predict, scored = TREES.fit(known, 0), folds[0].score
    shuffled = np.random.default_rng(0).permutation(scored)

    def without(name: str) -> float:
        damaged = features[scored]
        damaged[:, places[name]] = features[shuffled, places[name]]
        likelihoods = predict(damaged) / np.bincount(known.labels)
        contests = guessing_contests(TREES.name, 0, False, likelihoods, groups.take(scored))
        return max(contest.score for contest in contests)

    needed = sorted(places, key=without)[:_MOST_COLUMNS]
    alone = {name: audit([name]) for name in needed}
    strongest = sorted(alone, key=lambda name: -alone[name].leakage)
    shortlist = list(dict.fromkeys(strongest[:_SHORTLIST] + needed[:_SHORTLIST]))
    team = {strongest[0]: alone[strongest[0]]}
    while len(team) < min(_MOST_TOGETHER, len(shortlist)):
        joined = {name: audit([*team, name]) for name in shortlist if name not in team}
        best = max(joined, key=lambda name: joined[name].leakage)
        # While nothing helps, take the column that the full model misses most.
        if joined[best].leakage < max(each.leakage for each in team.values()) + _SMALLEST_HELP:
            best = min(joined, key=needed.index)
        team[best] = joined[best]
    return [Proxy(name, alone[name], team.get(name)) for name in dict.fromkeys([*team, *strongest])]
