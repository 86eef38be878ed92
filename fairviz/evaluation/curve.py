"""The leak at every strength of a censor that changes some rows and leaves the others.

Each row has two versions. The attackers answer on both, so their score at any strength is a sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairviz.evaluation.judgement import DOUBLINGS
from fairviz.evaluation.report import AuditReport

STRENGTHS = np.linspace(0, 1, 101)


def step_of(strength: float) -> int:
    """Its place among `STRENGTHS`."""
    return int(np.abs(STRENGTHS - strength).argmin())


@dataclass(frozen=True)
class Versions:
    """A row is released as `after` at any strength above its level, and else as `before`."""

    before: np.ndarray  # (rows, columns)
    after: np.ndarray
    levels: np.ndarray  # (rows,), from 0 to 1

    def at(self, strength: float) -> np.ndarray:
        return np.where((self.levels < strength)[:, None], self.after, self.before)

    def take(self, rows: np.ndarray | slice) -> "Versions":
        return Versions(self.before[rows], self.after[rows], self.levels[rows])


@dataclass(frozen=True)
class LeakCurve:
    start: AuditReport  # at strength 0
    hits: np.ndarray  # (strengths, contests, 2)
    accuracies: np.ndarray  # (strengths, contests); NaN where a contest has none
    gains: np.ndarray  # (strengths,), each as `AuditReport.gain`

    @classmethod
    def of(cls, reports: Sequence[AuditReport]) -> "LeakCurve":
        """From the same contests at each of `STRENGTHS`."""
        effects = np.max([[c.design_effect for c in each.contests] for each in reports], axis=0)
        pairs = zip(reports[0].contests, effects, strict=True)
        return cls(
            replace(reports[0], contests=[replace(c, design_effect=float(e)) for c, e in pairs]),
            np.array([[c.hits for c in each.contests] for each in reports], np.int32),
            np.array([[c.accuracy for c in each.contests] for each in reports], np.float32),
            np.array([each.gain for each in reports]),
        )

    @property
    def _scores(self) -> np.ndarray:
        """(strengths, contests)."""
        recalls = self.hits / [contest.rows for contest in self.start.contests]
        return 0.5 + np.abs(recalls.mean(axis=2) - 0.5)

    @property
    def leaks(self) -> np.ndarray:
        return self._scores.max(axis=1)

    def weakest(self, aim: float) -> float:
        """The least strength that reaches `aim`, or else the greatest."""
        from scipy.optimize import isotonic_regression  # slow to import, and pages never need it

        # Made to fall throughout, so that a lucky dip cannot pass.
        leaks = isotonic_regression(self.leaks, increasing=False).x
        return float(STRENGTHS[leaks <= aim].min(initial=1.0))

    def in_fixed_order(self) -> "LeakCurve":
        """Each strength above 0 gets each contest's worst result at any greater one.

        A limit is then met only where all greater strengths meet it too. That is a test in a
        fixed order, which needs no correction for the many strengths that can be looked at.
        """
        hits, scores = self.hits.copy(), self._scores
        for step in range(len(STRENGTHS) - 2, 0, -1):
            is_lucky = scores[step] < scores[step + 1]
            hits[step, is_lucky] = hits[step + 1, is_lucky]
            scores[step, is_lucky] = scores[step + 1, is_lucky]
        leaks = scores.max(axis=1)
        # Likewise any gain at a greater strength that could carry its attacker past this one's.
        overtakes = np.triu(leaks + DOUBLINGS * self.gains > leaks[:, None])
        gains = (overtakes * self.gains).max(axis=1)
        return replace(self, hits=hits, gains=np.r_[self.gains[0], gains[1:]])

    def report(self, strength: float) -> AuditReport:
        step = step_of(strength)
        figures = zip(self.start.contests, self.hits[step], self.accuracies[step], strict=True)
        contests = [
            replace(c, hits=hits.tolist(), accuracy=None if np.isnan(right) else float(right))
            for c, hits, right in figures
        ]
        return replace(self.start, contests=contests, gain=float(self.gains[step]))
