"""What a censor's search aims for on the validation rows, and bisection towards it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from fairviz import progress
from fairviz.evaluation.attackers.panel import NEIGHBOURS
from fairviz.evaluation.bounds import learning_allowance, lowest_provable, standard_error
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import MET
from fairviz.evaluation.wording import VERDICT_WORDS, limit_in_100
from fairviz.groups import Groups

_BISECTIONS = 5
_LEAST_LEAK = 0.005  # above chance; a lower score is luck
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
        margin = margin_of(validation, training)
        return cls(threshold, max(threshold - margin, 0.5 + _LEAST_ROOM * (threshold - 0.5)))

    def counted(self, report: AuditReport) -> AuditReport:
        if self.counts_neighbours:
            return report
        others = [c for c in report.contests if c.adversary != NEIGHBOURS.name]
        gain = report.gain if report.best in others else 0.0  # it is the best attacker's
        return replace(report, contests=others, gain=gain)

    def shortfall(self, report: AuditReport) -> float:
        return max(0.0, self.counted(report).lowest_met - self.threshold)

    def excess(self, leakage: float) -> float:
        """How many times further from chance than the aim."""
        return max(leakage - 0.5, _LEAST_LEAK) / (self.aim - 0.5)


def margin_of(validation: Groups, training: Groups) -> float:
    """Further below a threshold than these rows need, so that other rows usually agree."""
    error = standard_error(validation.independent_counts)
    return _MARGIN * error + learning_allowance(training.independent_counts) / 2


def bisect(leak_at: Callable[[float], float], low: float, high: float, aim: float) -> float:
    """Roughly the lowest strength between two whose leak is at most `aim`."""
    for step in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        with progress.span(step / _BISECTIONS, (step + 1) / _BISECTIONS):
            low, high = (middle, high) if leak_at(middle) > aim else (low, middle)
    return high


def nearest_threshold(report: AuditReport) -> str:
    return f"{float(limit_in_100(report.lowest_met)) / 100:g}"


def warn_of_miss(report: AuditReport | None) -> None:
    if report and report.verdict and report.verdict != MET:
        progress.warn(
            f"The threshold of {report.threshold:g} is {VERDICT_WORDS[report.verdict]} on the "
            f"{report.rows:,} rows that were used to choose, where the best attacker reaches "
            f"{report.leakage:.3f}. The nearest that they support is {nearest_threshold(report)}."
        )
