"""Finding the least noise with which a code passes the validation audit."""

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
        gentler = attempt(1, max(_LARGEST_FALL, goal.excess(first.leakage)))
        return tried[0] if goal.shortfall(gentler[1]) else gentler
    for rise in _SMALLEST_RISES:
        if not goal.shortfall(tried[-1][1]):
            break
        strength *= min(
            _LARGEST_RISE, max(rise, goal.excess(goal.counted(tried[-1][1]).leakage) ** _RISE_POWER)
        )
        tried.append(attempt(len(tried), strength))
    return min(tried, key=lambda result: goal.shortfall(result[1]))
