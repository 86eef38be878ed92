"""The fitted censors that a decision can pick from, and the rule that picks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from fairviz.censors.registry import METHODS
from fairviz.evaluation.curve import STRENGTHS
from fairviz.runs.results import LEFT_ALONE, RESULT, Figures, Point
from fairviz.runs.spec import Aim
from fairviz.runs.store import Run


@dataclass(frozen=True)
class Candidate:
    run: Run
    point: Point

    @property
    def key(self) -> str:
        return f"{self.run.id}.{self.point.number}"

    @property
    def is_slider(self) -> bool:
        return self.point.step is not None

    @property
    def title(self) -> str:
        point = self.point
        if point.label == LEFT_ALONE:
            return LEFT_ALONE
        label = "" if point.label == RESULT else f", {point.label.lower()}"
        strength = "" if point.step is None else f", at {STRENGTHS[point.step]:.0%} strength"
        return METHODS[point.method].title + label + strength

    def at(self, limit: float, baseline: Figures) -> "Candidate":
        """A slider moved to this limit, or to leaving the data alone if that hides as much."""
        if not self.is_slider:
            return self
        slider = self.run.slider(self.point.number)
        point = slider.position(self.point, slider.step_for(limit), limit)
        if slider.starts_untouched and hides_nothing(point.test, baseline):
            point = slider.position(self.point, 0, limit)
        return replace(self, point=point)

    def lowest_met(self, choices: int) -> float:
        """On the validation rows."""
        if self.point.validation is None:
            return 1.0
        return self.point.validation.audit.at(None, choices).lowest_met


def candidates(runs: Iterable[Run]) -> list[Candidate]:
    return [Candidate(run, point) for run in runs for point in run.points()]


def usefulness(figures: Figures, aim: Aim) -> float | None:
    if aim == "task":
        return figures.task.quality if figures.task else None
    return figures.kept


def hides_nothing(figures: Figures, baseline: Figures) -> bool:
    return figures.audit.leakage >= baseline.audit.leakage


def pick(pool: Sequence[Candidate], threshold: float, aim: Aim, choices: int) -> Candidate:
    """The most useful that meets the threshold on validation rows, or else the nearest."""

    def worth(candidate: Candidate) -> tuple[bool, float]:
        validation = candidate.point.validation
        value = usefulness(validation, aim) if validation else None
        return candidate.point.label == LEFT_ALONE, -1.0 if value is None else value

    meeting = [each for each in pool if each.lowest_met(choices) <= threshold]
    return max(meeting, key=worth) if meeting else min(pool, key=lambda c: c.lowest_met(choices))


def frontier(places: Sequence[tuple[float, float]]) -> list[bool]:
    """For each (leakage, usefulness), whether no other is as good on both and better on one."""
    return [
        not any(a <= leak and b >= use and (a, b) != (leak, use) for a, b in places)
        for leak, use in places
    ]
