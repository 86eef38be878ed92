"""The leak at every strength of a censor that changes some rows and leaves the others.

Each row has two versions. The attackers answer on both, so their score at any strength is a sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairviz.evaluation.contests import ContestCurve
from fairviz.evaluation.report import AuditReport
from fairviz.groups import Groups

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


@dataclass(frozen=True)
class LeakCurve:
    """At each of `STRENGTHS`, or at the only one of a censor that has no others."""

    start: AuditReport  # at the first
    hits: np.ndarray  # (strengths, contests, 2)
    accuracies: np.ndarray  # (strengths, contests); NaN where a contest has none
    gains: np.ndarray  # (strengths,), each as `AuditReport.gain`

    @classmethod
    def of(cls, contests: Sequence[ContestCurve], scored: Groups, gains: np.ndarray) -> "LeakCurve":
        n_rows = len(scored.index)
        empty = AuditReport([], n_rows, float(scored.counts.max() / n_rows), float(gains[0]))
        hits, accuracies = np.empty((len(gains), 0, 2)), np.empty((len(gains), 0))
        return cls(empty, hits, accuracies, gains).including(contests)

    def including(self, contests: Sequence[ContestCurve]) -> "LeakCurve":
        hits = np.stack([each.hits for each in contests], axis=1)
        accuracies = np.stack([each.accuracies for each in contests], axis=1)
        return LeakCurve(
            self.start.including(each.contest for each in contests),
            np.hstack([self.hits, hits]).astype(np.int32),
            np.hstack([self.accuracies, accuracies]).astype(np.float32),
            self.gains,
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
        for step in range(len(hits) - 2, 0, -1):
            is_lucky = scores[step] < scores[step + 1]
            hits[step, is_lucky] = hits[step + 1, is_lucky]
            scores[step, is_lucky] = scores[step + 1, is_lucky]
        return replace(self, hits=hits)

    def report(self, strength: float) -> AuditReport:
        step = step_of(strength)
        figures = zip(self.start.contests, self.hits[step], self.accuracies[step], strict=True)
        contests = [
            replace(c, hits=hits.tolist(), accuracy=None if np.isnan(right) else float(right))
            for c, hits, right in figures
        ]
        return replace(self.start, contests=contests, gain=float(self.gains[step]))
