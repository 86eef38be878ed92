"""The fitted censors that a choice can pick from, and the rule that picks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairviz.censors.registry import METHODS
from fairviz.evaluation.curve import STRENGTHS
from fairviz.model.keys import key_check
from fairviz.store.figures import LEFT_ALONE, RESULT, Aim, Figures, Fit, Slider, arrays_at
from fairviz.store.record import Record
from fairviz.store.spec import DEFAULT_THRESHOLD

if TYPE_CHECKING:
    from fairviz.model.model import Model


@dataclass(frozen=True)
class Candidate:
    """A fit, at one position of its slider if it has one."""

    run: Record
    fit: Fit
    step: int | None = None  # its strength's place among `STRENGTHS`
    limit: float | None = None  # that it is asked to meet

    @property
    def key(self) -> str:
        return f"{self.run.id}.{self.fit.number}"

    @property
    def name(self) -> str:
        """For files that are made from it."""
        return str(self.fit.number) if self.step is None else f"{self.fit.number}@{self.step}"

    @property
    def slider(self) -> Slider:
        return self.run.slider(self.fit.number)

    @property
    def strength(self) -> float:
        return 1.0 if self.step is None else float(STRENGTHS[self.step])

    @property
    def is_left_alone(self) -> bool:
        if self.step is None:
            return self.fit.label == LEFT_ALONE
        return self.step == 0 and self.slider.starts_untouched

    @property
    def title(self) -> str:
        if self.is_left_alone:
            return LEFT_ALONE
        parts = [METHODS[self.fit.method].title]
        if self.step is not None:
            parts.append(f"at {self.strength:.0%} strength")
        elif self.fit.label != RESULT:
            parts.append(self.fit.label.lower())
        if self.fit.test.changes:  # of texts alone, the method and the label say it
            parts += [text.summary for text in self.fit.test.changed_texts]
        return ", ".join(parts)

    @cached_property
    def figures(self) -> Figures:
        if self.step is None:
            return self.fit.test
        return replace(self.slider.figures(self.step), texts=self.fit.texts)

    @property
    def parameters(self) -> dict[str, Any]:
        is_moved = self.limit and self.step is not None
        return self.fit.parameters | ({"threshold": self.limit} if is_moved else {})

    def at(self, limit: float | None, choices: int, baseline: Figures) -> "Candidate":
        """A slider moved to this limit, or to leaving the data alone if nothing does better."""
        if not self.fit.has_slider:
            return replace(self, limit=limit)
        limit = limit or DEFAULT_THRESHOLD
        moved = replace(self, step=self.slider.step_for(limit, choices), limit=limit)
        if self.slider.starts_untouched and hides_nothing(moved.figures, baseline):
            return moved if moved.lowest_met(choices) <= limit else replace(moved, step=0)
        return moved

    def lowest_met(self, choices: int) -> float:
        return self.figures.audit.at(None, choices).lowest_met

    def usefulness(self, aim: Aim) -> float:
        if self.run.scores_every_row:
            return self.figures.usefulness(aim)
        # An older run judged only its test rows, so a pick must not go by them.
        costs = self.fit.validation
        if self.step is not None and self.slider.validation:
            costs = self.slider.validation.at(self.step)
        return -math.inf if costs is None else costs.usefulness(aim)

    def model(self) -> "Model":
        data = self.run.data()
        was_checked = self.run.holds_release and self.run.spec.form.is_shuffled is None
        model = self.run.model(self.fit.number).with_layout(
            threshold=self.limit,
            key_check=key_check(self.run.key()),
            id_column=data.id_column,
            keeps_names=was_checked and not data.is_shuffled,
        )
        if self.step is None:
            return model
        return model.at_strength(self.strength, self.parameters["threshold"])

    def arrays(self) -> dict[str, np.ndarray]:
        """The task model's scores, and the first test rows' codes and rebuilt features."""
        stored = self.run.arrays(f"points/{self.fit.number}")
        if self.step is None:
            return stored
        if self.is_left_alone:
            return self.run.arrays("baseline") | {"restored": self.run.arrays("test")["original"]}
        return arrays_at(stored, self.step)

    def sample(self) -> pd.DataFrame:
        """The first test rows, as a censor that returns the table releases them."""
        run, name = self.run, f"points/{self.fit.number}"
        if self.step is None:
            return run.sample(name)
        if self.is_left_alone:
            return run.sample()
        after = run.sample(name)
        before = run.sample(f"{name}-before" if run.has(f"{name}-before.parquet") else "sample")
        is_changed = run.arrays(name)["levels"][: len(after)] < self.strength
        return pd.concat([after[is_changed], before[list(after)][~is_changed]]).sort_index()

    def topics(self) -> pd.DataFrame | None:
        """Every row's topic, for each column of free text that was replaced by it."""
        name = f"points/{self.fit.number}-topics"
        return self.run.sample(name) if self.run.has(f"{name}.parquet") else None


def candidates(runs: Iterable[Record]) -> list[Candidate]:
    return [Candidate(run, fit) for run in runs for fit in run.fits()]


def hides_nothing(figures: Figures, baseline: Figures) -> bool:
    return figures.audit.leakage >= baseline.audit.leakage


def pick(pool: Sequence[Candidate], threshold: float, aim: Aim, choices: int) -> Candidate:
    """The most useful that meets the threshold, or that seems to, or else the nearest.

    Readable words come first. The bounds are widened for the number of choices, so it is sound to
    go by the verdicts.
    """
    meeting = [each for each in pool if each.lowest_met(choices) <= threshold]
    meeting = meeting or [each for each in pool if each.figures.audit.leakage <= threshold]
    if not meeting:
        return min(_unbeaten(pool, aim), key=lambda each: each.lowest_met(choices))
    first = max((each.is_left_alone, each.fit.test.words_left) for each in meeting)
    meeting = [each for each in meeting if (each.is_left_alone, each.fit.test.words_left) == first]
    return max(_unbeaten(meeting, aim), key=lambda each: each.usefulness(aim))


def _unbeaten(pool: Sequence[Candidate], aim: Aim) -> list[Candidate]:
    """Less any that another beats on both leak and cost."""
    places = [(each.figures.audit.leakage, each.figures.worth(aim) or 0.0) for each in pool]
    pairs = zip(pool, frontier(places), strict=True)
    return [each for each, is_best in pairs if is_best or not each.run.scores_every_row]


def frontier(places: Sequence[tuple[float, float]]) -> list[bool]:
    """For each (leakage, usefulness), whether no other is as good on both and better on one."""
    return [
        not any(a <= leak and b >= use and (a, b) != (leak, use) for a, b in places)
        for leak, use in places
    ]
