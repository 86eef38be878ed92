"""Where a decision's candidates lie between hiding and usefulness."""

from dataclasses import dataclass, replace

from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.choice import Choice
from fairviz.store.figures import LEFT_ALONE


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
            figures = candidate.figures
            if (worth := figures.worth(aim)) is None:
                return None
            return Place(figures.audit.leakage, worth, candidate.title, candidate.fit.method)

        def line(candidate: Candidate) -> list[Place]:
            ends = (candidate.slider.step_for(limit, choice.choices) for limit in (1.0, 0.5))
            steps = range(next(ends), next(ends) + 1)
            return [found for step in steps if (found := place(replace(candidate, step=step)))]

        task = baseline.task.quality_name if baseline.task else ""
        predicting = f"Quality of predicting {choice.data.target} ({task})"
        fixed = [c for c in choice.pool if not (c.fit.has_slider or c.is_left_alone)]
        return cls(
            predicting if aim == "task" else "Share of the data that is kept",
            Place(baseline.audit.leakage, baseline.worth(aim) or 0.0, LEFT_ALONE),
            [line(each) for each in choice.pool if each.fit.has_slider],
            [found for found in map(place, fixed) if found],
            None if choice.is_futile(choice.chosen) else place(choice.chosen),
        )

    @property
    def all(self) -> list[Place]:
        picked = [self.picked] if self.picked else []
        return [self.uncensored, *self.dots, *picked, *(p for line in self.lines for p in line)]
