"""Finding the least noise with which a code passes the validation audit."""

import math
from collections.abc import Callable
from dataclasses import replace

from fairviz import progress
from fairviz.censors.bottleneck.code import Code
from fairviz.censors.shared.search import Goal
from fairviz.evaluation.report import AuditReport

_SMALLEST_RISES = (1.15, 1.4, 2.0, 3.0, 4.0)  # after each failure in turn
_LARGEST_RISE, _LARGEST_FALL = 4.0, 0.4
_RISE_POWER = 1.3  # of the excess, since a leak falls more slowly than the noise rises
_ROOM_WORTH_USING = 0.03
_WIDEST_GAP = 1.5  # the ratio of a noise that passes to one that fails; closer, luck would decide


def tighten(
    start: Code, audit: Callable[[Code], AuditReport], goal: Goal
) -> tuple[Code, AuditReport]:
    """Raise the noise until the goal is met, or lower it if there is room. Then bisect back."""
    reports: dict[float, AuditReport] = {}  # by how many times the noise of `start`

    def scaled(strength: float) -> Code:
        return replace(start, noise=strength * start.noise)

    def passes(strength: float) -> bool:
        if strength not in reports:
            with progress.span(1 - 0.4 ** len(reports), 1 - 0.4 ** (len(reports) + 1)):
                reports[strength] = audit(scaled(strength))
        return not goal.shortfall(reports[strength])

    def leak(strength: float) -> float:
        return goal.counted(reports[strength]).leakage

    low = high = 1.0
    if passes(high) and reports[high].leakage < goal.aim - _ROOM_WORTH_USING:
        low = max(_LARGEST_FALL, goal.excess(reports[high].leakage))
        if passes(low):
            high = low
    for smallest in _SMALLEST_RISES:
        if passes(high):
            break
        rise = min(_LARGEST_RISE, max(smallest, goal.excess(leak(high)) ** _RISE_POWER))
        low, high = high, high * rise
    if not passes(high):
        high = min(reports, key=lambda strength: goal.shortfall(reports[strength]))
        return scaled(high), reports[high]

    while high > _WIDEST_GAP * low and leak(high) < goal.aim:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if passes(middle) else (middle, high)
    return scaled(high), reports[high]
