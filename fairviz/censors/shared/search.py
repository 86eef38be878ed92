"""Finding the gentlest code that passes the validation audit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from fairviz import progress
from fairviz.censors.bottleneck.code import Code
from fairviz.evaluation.attackers.panel import NEIGHBOURS
from fairviz.evaluation.bounds import learning_allowance, lowest_provable, standard_error
from fairviz.evaluation.report import AuditReport
from fairviz.groups import Groups

_SMALLEST_RISES = (1.15, 1.4, 2.0, 3.0, 4.0)  # after each failure in turn
_ROOM_WORTH_USING = 0.03
_MARGIN = 2.8  # standard errors
_LEAST_ROOM = 0.4  # of the way from chance to the threshold; no attacker scores quite 0.5


@dataclass(frozen=True)
class Goal:
    threshold: float  # the one asked for, or else the lowest that the rows can prove
    aim: float  # the leak to steer for
    counts_neighbours: bool = True

    @classmethod
    def of(cls, threshold: float, validation: Groups, training: Groups) -> "Goal":
        group_rows, known_rows = validation.independent_counts, training.independent_counts
        threshold = max(threshold, lowest_provable(group_rows, known_rows))
        # Further down than these rows need, so that an audit of other rows usually agrees.
        margin = _MARGIN * standard_error(group_rows) + learning_allowance(known_rows) / 2
        return cls(threshold, max(threshold - margin, 0.5 + _LEAST_ROOM * (threshold - 0.5)))

    def counted(self, report: AuditReport) -> AuditReport:
        if self.counts_neighbours:
            return report
        return replace(
            report, contests=[c for c in report.contests if c.adversary != NEIGHBOURS.name]
        )

    def shortfall(self, report: AuditReport) -> float:
        return max(0.0, self.counted(report).lowest_met - self.threshold)

    def excess(self, leakage: float) -> float:
        """How many times further from chance than the aim."""
        return max(leakage - 0.5, 0.005) / (self.aim - 0.5)


def tighten(
    start: Code, audit: Callable[[Code], AuditReport], goal: Goal
) -> tuple[Code, AuditReport]:
    """Raise the noise until the goal is met, or lower it once if there is room."""

    def attempt(number: int, strength: float) -> tuple[Code, AuditReport]:
        with progress.span(1 - 0.4**number, 1 - 0.4 ** (number + 1)):
            code = replace(start, noise=strength * start.noise)
            return code, audit(code)

    strength, tried = 1.0, [attempt(0, 1.0)]
    first = tried[0][1]
    if not goal.shortfall(first) and first.leakage < goal.aim - _ROOM_WORTH_USING:
        gentler = attempt(1, max(0.4, goal.excess(first.leakage)))
        return tried[0] if goal.shortfall(gentler[1]) else gentler
    for rise in _SMALLEST_RISES:
        if not goal.shortfall(tried[-1][1]):
            break
        strength *= min(4.0, max(rise, goal.excess(goal.counted(tried[-1][1]).leakage) ** 1.3))
        tried.append(attempt(len(tried), strength))
    return min(tried, key=lambda result: goal.shortfall(result[1]))


def bisect(leak_at: Callable[[float], float], low: float, high: float, aim: float) -> float:
    """Roughly the lowest strength between two whose leak is at most `aim`."""
    for step in range(5):
        middle = math.sqrt(low * high)
        with progress.span(step / 5, (step + 1) / 5):
            low, high = (middle, high) if leak_at(middle) > aim else (low, middle)
    return high
