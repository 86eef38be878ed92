"""Where a decision's candidates lie between hiding and usefulness, on the test rows."""

from dataclasses import dataclass

from fairviz.runs.choosing.candidates import Candidate, usefulness
from fairviz.runs.choosing.choice import Choice
from fairviz.runs.results import LEFT_ALONE


@dataclass(frozen=True)
class Place:
    leakage: float
    worth: float
    title: str = ""
    method: str = ""


@dataclass(frozen=True)
class Places:
    measure: str  # what `worth` is
    uncensored: Place
    lines: list[list[Place]]  # of sliders
    dots: list[Place]
    picked: Place | None  # never one that doing nothing beats

    @classmethod
    def of(cls, choice: Choice) -> "Places":
        aim, baseline = choice.aim, choice.question.baseline

        def place(candidate: Candidate) -> Place | None:
            point = candidate.point
            if (worth := usefulness(point.test, aim)) is None:
                return None
            return Place(point.test.audit.leakage, worth, candidate.title, point.method)

        def line(candidate: Candidate) -> list[Place]:
            slider = candidate.run.slider(candidate.point.number)
            test = slider.test
            worths = [task.quality for task in test.tasks if task] if aim == "task" else test.kept
            pairs = list(zip(test.leaks.leaks.tolist(), worths, strict=True))
            used = range(min(slider.steps), max(slider.steps) + 1)
            return [Place(*pairs[step], method=candidate.point.method) for step in used]

        task = "R²" if baseline.task and baseline.task.r2 is not None else "AUC"
        predicting = f"Quality of predicting {choice.data.target} ({task})"
        fixed = [c for c in choice.pool if not c.is_slider and c.point.label != LEFT_ALONE]
        return cls(
            predicting if aim == "task" else "Share of the detail kept",
            Place(baseline.audit.leakage, usefulness(baseline, aim) or 0.0, LEFT_ALONE),
            [line(each) for each in choice.pool if each.is_slider],
            [found for found in map(place, fixed) if found],
            None if choice.account.is_futile else place(choice.chosen),
        )

    @property
    def all(self) -> list[Place]:
        picked = [self.picked] if self.picked else []
        return [self.uncensored, *self.dots, *picked, *(p for line in self.lines for p in line)]
