"""What a run measured, as it is stored: each fit's figures, at one strength or at all of them."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from fairviz.data.dataset import AS_IT_IS, MASKED, TOPIC, Kind
from fairviz.evaluation.curve import STRENGTHS, LeakCurve, Versions
from fairviz.evaluation.regression import Regression
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import TaskFigures, usefulness
from fairviz.groups import Groups

if TYPE_CHECKING:
    from fairviz.data.prepared import Prepared

Aim = Literal["task", "detail"]  # what makes a censored result useful

RESULT, LEFT_ALONE = "Result", "Left alone"  # labels; the second of one that changes nothing
# How far a result may fall short of the repair and still be about as useful.
QUALITY_AS_GOOD, CELLS_AS_GOOD = 0.01, 0.1

LIMITS = [half_points / 200 for half_points in range(100, 201)]
TASK_STRENGTHS = (0.0, 0.6, 1.0)  # task models learn at these, and are blended in between


_AS_GOOD = 0.005  # of leakage; no more rows are changed for less


@dataclass(frozen=True)
class DataSummary:
    fingerprint: str
    title: str
    kind: Kind
    attribute: str
    group_names: list[str]
    group_rows: dict[str, list[int]]  # for training, validation and test
    n_columns: int
    target: str | None
    outcome_names: list[str]
    favourable: str | None
    text_columns: list[str]
    notes: list[str]
    id_column: str | None = None
    carried: list[str] = field(default_factory=list)
    image_shape: tuple[int, ...] = ()
    is_shuffled: bool = False
    small_groups: dict[str, int] = field(default_factory=dict)  # censored, but not judged

    @classmethod
    def of(cls, data: "Prepared", is_shuffled: bool) -> "DataSummary":
        dataset, parts = data.dataset, vars(data.split)
        return cls(
            fingerprint=data.fingerprint,
            title=dataset.title,
            kind=dataset.kind,
            attribute=dataset.attribute,
            group_names=data.groups.names,
            group_rows={k: data.groups.take(rows).counts.tolist() for k, rows in parts.items()},
            n_columns=data.features.shape[1],
            target=None if dataset.target is None else str(dataset.target.name),
            outcome_names=data.outcome_names,
            favourable=dataset.favourable,
            text_columns=dataset.text_columns,
            notes=dataset.notes,
            id_column=None if dataset.ids is None else str(dataset.ids.name),
            carried=list(dataset.carried),
            image_shape=dataset.image_shape,
            is_shuffled=is_shuffled,
            small_groups=data.small_groups,
        )

    @property
    def possible_favourables(self) -> list[str]:
        """The outcomes that people might want. Nobody is approved among images."""
        return [] if self.kind == "images" else self.outcome_names

    def rows(self, part: str) -> int:
        return sum(self.group_rows[part])


@dataclass(frozen=True)
class Changes:
    """What a censor did to a table's cells."""

    columns: dict[str, float]  # the share that changed, of each column that is still there
    rows: float  # the share with any changed cell
    dropped: list[str]
    coarsened: dict[str, str] = field(default_factory=dict)  # what was done to a whole column
    groups: dict[str, float] = field(default_factory=dict)  # the share of each one's cells

    @classmethod
    def of(
        cls, differs: pd.DataFrame, dropped: list[str], coarsened: dict[str, str], groups: Groups
    ) -> "Changes":
        by_row = differs.to_numpy(bool).sum(axis=1) / max(1, differs.shape[1])
        shares = pd.Series(by_row).groupby(groups.index).mean()
        by_group = {groups.names[number]: share for number, share in shares.items()}
        return cls(
            differs.mean().to_dict(), float(np.mean(by_row > 0)), dropped, coarsened, by_group
        )

    @property
    def cells(self) -> float:
        return sum(self.columns.values()) / max(1, len(self.columns))

    @property
    def cells_left(self) -> float:
        """The share of the original cells that can still be read."""
        return (1 - self.cells) * len(self.columns) / max(1, len(self.columns) + len(self.dropped))

    @property
    def cells_left_or_coarser(self) -> float:
        """The same, where a cell of a column that was made coarser counts as read."""
        shares = {
            name: share * (name not in self.coarsened) for name, share in self.columns.items()
        }
        return replace(self, columns=shares).cells_left


@dataclass(frozen=True)
class TextChange:
    """What became of a column of free text that is still given as cells."""

    column: str
    treatment: str  # `AS_IT_IS`, `MASKED` or `TOPIC`
    words_left: float  # the share that can still be read
    n_topics: int = 0

    @property
    def description(self) -> str:
        """Completes “The column is ...”."""
        if self.treatment == TOPIC:
            return f"replaced by its topic, one of {self.n_topics}"
        if self.treatment == MASKED:
            return f"masked, with {self.words_left:.0%} of its words left"
        return "left as it is"

    @property
    def summary(self) -> str:
        """Of one that is changed, for titles and tables."""
        if self.treatment == TOPIC:
            return f"“{self.column}” as {self.n_topics} topic{'' if self.n_topics == 1 else 's'}"
        return f"“{self.column}” with {self.words_left:.0%} of its words"


@dataclass(frozen=True)
class Analysis:
    """How a released table's columns and groups relate to the target."""

    outcomes: list[int]  # those that are predicted; of an amount, its high half
    regression: Regression
    truth: np.ndarray  # (groups, outcomes): means, or NaN for too few people
    line: float | None  # of an amount: what its task scores are counted from


@dataclass(frozen=True, kw_only=True)
class Costs:
    """What the rows are still good for."""

    kept: float | None  # the share of the variance
    task: TaskFigures | None
    changes: Changes | None = None  # if the censor returns the table itself
    neighbours: float | None = None  # of embeddings: the share of each row's nearest that stay

    @property
    def share_left(self) -> float | None:
        return self.changes.cells_left if self.changes else self.kept

    def worth(self, aim: Aim) -> float | None:
        """The one figure that a trade-off is drawn in."""
        return self.task.quality if self.task and aim == "task" else self.share_left

    def falls_short_of(self, other: "Costs") -> bool:
        """Whether it is clearly less useful. A code has no cells, so its detail is compared."""
        if self.task and other.task and self.task.quality < other.task.quality - QUALITY_AS_GOOD:
            return True
        own, others = (each.share_left if self.changes else each.kept for each in (self, other))
        return (own or 0.0) < (others or 0.0) - CELLS_AS_GOOD

    def usefulness(self, aim: Aim) -> float:
        quality = self.task.quality if self.task and aim == "task" else None
        return usefulness(quality, self.share_left or 0.0)


@dataclass(frozen=True, kw_only=True)
class Figures(Costs):
    audit: AuditReport
    texts: list[TextChange] = field(default_factory=list)  # none if they are given as embeddings

    @property
    def changed_texts(self) -> list[TextChange]:
        return [text for text in self.texts if text.treatment != AS_IT_IS]

    @property
    def words_left(self) -> float:
        return sum(text.words_left for text in self.texts) / max(1, len(self.texts))

    @classmethod
    def of(cls, audit: AuditReport, costs: Costs) -> "Figures":
        return cls(audit=audit, **vars(costs))


@dataclass(frozen=True)
class Fit:
    """One fitted censor of a run, such as a stage."""

    number: int
    method: str
    label: str
    validation: Costs | None  # which a pick went by, in runs that scored only their test rows
    test: Figures  # at full strength, if it has a slider
    parameters: dict[str, Any] = field(default_factory=dict)  # of the censor
    has_slider: bool = False
    rules: list[str] = field(default_factory=list)  # that the rows obey, and a repair keeps

    @property
    def texts(self) -> list[TextChange]:
        return self.test.texts


@dataclass(frozen=True, kw_only=True)
class CostCurve:
    """At each of `STRENGTHS`."""

    kept: list[float | None]
    tasks: list[TaskFigures | None]
    changes: list[Changes | None]
    neighbours: list[float] = field(default_factory=list)  # only of embeddings

    def at(self, step: int) -> Costs:
        return Costs(
            kept=self.kept[step],
            task=self.tasks[step],
            changes=self.changes[step],
            neighbours=self.neighbours[step] if self.neighbours else None,
        )


@dataclass(frozen=True, kw_only=True)
class FigureCurve(CostCurve):
    leaks: LeakCurve


@dataclass(frozen=True)
class Slider:
    """A step is a place among `STRENGTHS`."""

    test: FigureCurve
    starts_untouched: bool  # strength 0 is the data as it was
    untouched: Figures | None = None  # those of strength 0, if they were measured apart
    steps: list[int] = field(default_factory=list)  # older runs fixed one for each limit
    validation: CostCurve | None = None  # what an older run's pick goes by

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
