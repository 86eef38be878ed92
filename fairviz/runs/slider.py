"""One fit's figures at every limit, stored so that moving the slider needs no model."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fairviz.evaluation.curve import STRENGTHS, LeakCurve, Versions
from fairviz.evaluation.task import TaskFigures
from fairviz.runs.results import LEFT_ALONE, RESULT, Changes, Figures, Point

LIMITS = [half_points / 200 for half_points in range(100, 201)]
TASK_STRENGTHS = (0.0, 0.6, 1.0)  # task models learn at these, and are blended in between


@dataclass(frozen=True)
class FigureCurve:
    """The figures of one part of the rows, at each of `STRENGTHS`."""

    leaks: LeakCurve
    kept: list[float]
    tasks: list[TaskFigures | None]
    changes: list[Changes | None]

    def at(self, step: int) -> Figures:
        audit = self.leaks.report(STRENGTHS[step])
        return Figures(audit, self.kept[step], self.tasks[step], self.changes[step])


@dataclass(frozen=True)
class Slider:
    steps: list[int]  # the strength for each of `LIMITS`, chosen without the test rows
    validation: FigureCurve
    test: FigureCurve
    starts_untouched: bool  # strength 0 is the data as it was

    def step_for(self, limit: float) -> int:
        return self.steps[math.floor(round(200 * limit, 6)) - 100]

    def position(self, point: Point, step: int, limit: float | None = None) -> Point:
        """The stored point, at another strength."""
        return replace(
            point,
            label=LEFT_ALONE if self.starts_untouched and not step else RESULT,
            validation=self.validation.at(step),
            test=self.test.at(step),
            parameters=point.parameters | ({"threshold": limit} if limit else {}),
            step=step,
        )


def blended_scores(scores: np.ndarray, levels: np.ndarray, strength: float) -> np.ndarray:
    """`scores` is (task models, versions, rows, outcomes)."""
    weights = [np.interp(strength, TASK_STRENGTHS, own) for own in np.eye(len(TASK_STRENGTHS))]
    before, after = np.tensordot(np.array(weights, np.float32), scores, 1)
    return Versions(before, after, levels).at(strength)


def arrays_at(stored: dict[str, np.ndarray], step: int) -> dict[str, np.ndarray]:
    """A slider's arrays, which hold both versions of each row, like those of any other point."""
    strength, arrays = STRENGTHS[step], {}
    for name in stored.keys() & {"codes", "restored"}:
        before, after = stored[name]
        arrays[name] = Versions(before, after, stored["levels"][: len(before)]).at(strength)
    for name in stored.keys() & {"scores", "scores again"}:
        levels = stored[name.replace("scores", "levels")]
        arrays[name] = blended_scores(stored[name], levels, strength)
    return arrays
