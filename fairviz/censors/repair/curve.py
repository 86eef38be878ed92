"""The leak at every strength of a repair, from attackers trained at a few.

Each row has two versions, as it was and repaired. The attackers answer on both, so their score
at any strength is a sum.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression

from fairviz import progress
from fairviz.evaluation.attackers import views
from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.attackers.panel import LOGISTIC, STANDARD, TREES, Adversary
from fairviz.evaluation.audit import cross_fit
from fairviz.evaluation.contests import Contest, guessing_contests
from fairviz.evaluation.report import AuditReport
from fairviz.groups import Groups

STRENGTHS = np.linspace(0, 1, 101)
# What is left at a strength is mostly in the rows not yet repaired, which any attacker knows. The
# whole panel is needed only near the end, for what the repair itself missed.
_ANCHORS: dict[float, tuple[Adversary, ...]] = {
    0.0: (LOGISTIC, TREES),
    0.6: (TREES,),
    0.88: STANDARD,
}
_MANY_ROWS = 8_000  # from here on, two folds will do


@dataclass(frozen=True)
class LeakCurve:
    start: AuditReport  # at strength 0
    hits: np.ndarray  # (strengths, contests, 2)
    accuracies: np.ndarray  # (strengths, contests)

    @classmethod
    def measure(
        cls, before: np.ndarray, after: np.ndarray, levels: np.ndarray, groups: Groups, seed: int
    ) -> "LeakCurve":
        """`before` and `after` are the rows' two versions, as numbers."""
        contests: list[list[Contest]] = [[] for _ in STRENGTHS]
        for name, learned_from, answers in _answers(before, after, levels, groups, seed):
            for found, strength in zip(contests, STRENGTHS, strict=True):
                released = np.where((levels < strength)[:, None], answers[1], answers[0])
                found += guessing_contests(name, learned_from, False, released, groups)
        effects = np.max([[c.design_effect for c in found] for found in contests], axis=0)
        first = [
            replace(c, design_effect=float(e)) for c, e in zip(contests[0], effects, strict=True)
        ]
        return cls(
            AuditReport(first, len(levels), float(groups.counts.max() / len(levels))),
            np.array([[c.hits for c in found] for found in contests], np.int32),
            np.array([[c.accuracy for c in found] for found in contests], np.float32),
        )

    @property
    def leaks(self) -> np.ndarray:
        recalls = self.hits / [contest.rows for contest in self.start.contests]
        return 0.5 + np.abs(recalls.mean(axis=2) - 0.5).max(axis=1)

    def weakest(self, aim: float) -> float:
        """The least strength that reaches `aim`, or else the greatest."""
        # Made to fall throughout, so that a lucky dip cannot pass.
        leaks = isotonic_regression(self.leaks, increasing=False).x
        return float(STRENGTHS[leaks <= aim].min(initial=1.0))

    def report(self, strength: float) -> AuditReport:
        step = int(np.abs(STRENGTHS - strength).argmin())
        figures = zip(self.start.contests, self.hits[step], self.accuracies[step], strict=True)
        contests = [replace(c, hits=hits.tolist(), accuracy=float(a)) for c, hits, a in figures]
        return replace(self.start, contests=contests)


def _answers(
    before: np.ndarray, after: np.ndarray, levels: np.ndarray, groups: Groups, seed: int
) -> Iterator[tuple[str, int, np.ndarray]]:
    """Each attacker's name, the rows it learned from, and its (versions, rows, groups) answers."""
    n_rows, view = len(levels), views.view(np.vstack([before, after]))
    folds = cross_fit(groups, n_rows, 2 if n_rows >= _MANY_ROWS else 4, seed)
    attacks = [(strength, each) for strength, panel in _ANCHORS.items() for each in panel]
    for number, (strength, adversary) in enumerate(attacks):
        columns = view.white if adversary.whitened else view.standard
        answers = np.empty((2 * n_rows, len(groups.levels)))
        for fold in folds:
            known = groups.take(fold.learn)
            released = fold.learn + n_rows * (levels[fold.learn] < strength)
            examples, scored = Examples(columns[released], known.index, known.units), fold.score
            both = np.r_[scored, scored + n_rows]
            with progress.span(*progress.share(number, [each.cost for _, each in attacks])):
                answers[both] = adversary.likelihoods(examples, columns[both], seed)
        yield adversary.name, len(folds[0].learn), answers.reshape(2, n_rows, -1)
