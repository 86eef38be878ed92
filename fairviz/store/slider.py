"""One fit's figures at every limit, stored so that moving the slider needs no model."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fairviz.evaluation.curve import STRENGTHS, LeakCurve, Versions
from fairviz.evaluation.task import TaskFigures
from fairviz.store.figures import Changes, Costs, Figures

LIMITS = [half_points / 200 for half_points in range(100, 201)]
TASK_STRENGTHS = (0.0, 0.6, 1.0)  # task models learn at these, and are blended in between


_AS_GOOD = 0.005  # of leakage; no more rows are changed for less


@dataclass(frozen=True, kw_only=True)
class CostCurve:
    """At each of `STRENGTHS`."""

    kept: list[float | None]
    tasks: list[TaskFigures | None]
    changes: list[Changes | None]

    def at(self, step: int) -> Costs:
        return Costs(kept=self.kept[step], task=self.tasks[step], changes=self.changes[step])


@dataclass(frozen=True, kw_only=True)
class FigureCurve(CostCurve):
    leaks: LeakCurve


@dataclass(frozen=True)
class Slider:
    """A step is a place among `STRENGTHS`."""

    test: FigureCurve
    starts_untouched: bool  # strength 0 is the data as it was
    untouched: Figures | None = None  # those of strength 0, if they were measured apart
    steps: list[int] = field(default_factory=list)  # in format 2, the one for each of `LIMITS`
    validation: CostCurve | None = None  # in formats 2 and 3, what a pick went by

    def figures(self, step: int) -> Figures:
        if self.untouched and not step:
            return self.untouched
        return Figures.of(self.test.leaks.report(STRENGTHS[step]), self.test.at(step))

    def step_for(self, limit: float, choices: int = 1) -> int:
        """The least that proves the limit, or else the least that comes as near as any.

        A step counts only if every greater one proves the limit too. That is a test in a fixed
        order, so it is sound to choose on the judged rows, and a looser limit is never lost.
        """
        lowest = self._lowest_met(choices)
        reach = np.maximum.accumulate(lowest[::-1])[::-1]
        if self.starts_untouched:  # doing nothing is judged by itself
            reach[0] = lowest[0]
        if self.steps:  # a file that was handed over stays the same file
            stored = self.steps[math.floor(round(200 * limit, 6)) - 100]
            if reach[stored] <= limit or reach.min() > limit:
                return stored
        if reach.min() <= limit:
            return int(np.argmax(reach <= limit))
        # A step that is met only by luck, where a greater one is not, must not be the answer.
        return int(np.argmax((reach <= reach.min() + _AS_GOOD) & (lowest > limit)))

    def _lowest_met(self, choices: int) -> np.ndarray:
        if choices not in self._known:
            reports = (self.figures(step).audit for step in range(len(STRENGTHS)))
            self._known[choices] = np.array([each.at(None, choices).lowest_met for each in reports])
        return self._known[choices]

    @cached_property
    def _known(self) -> dict[int, np.ndarray]:
        return {}


def blended_scores(scores: np.ndarray, levels: np.ndarray, strength: float) -> np.ndarray:
    """`scores` is (task models, versions, rows, outcomes)."""
    weights = [np.interp(strength, TASK_STRENGTHS, own) for own in np.eye(len(TASK_STRENGTHS))]
    before, after = np.tensordot(np.array(weights, np.float32), scores, 1)
    return Versions(before, after, levels).at(strength)


def arrays_at(stored: dict[str, np.ndarray], step: int) -> dict[str, np.ndarray]:
    """A slider's arrays, which hold both versions of each row, like those of any other fit."""
    strength, arrays = STRENGTHS[step], {}
    for name in stored.keys() & {"codes", "restored"}:
        before, after = stored[name]
        arrays[name] = Versions(before, after, stored["levels"][: len(before)]).at(strength)
    for name in stored.keys() & {"scores", "scores again"}:
        levels = stored[name.replace("scores", "levels")]
        arrays[name] = blended_scores(stored[name], levels, strength)
    return arrays
