"""What a run measured, as it is stored."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairviz.data.dataset import Kind
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import TaskFigures

if TYPE_CHECKING:
    from fairviz.data.prepared import Prepared


RESULT, LEFT_ALONE = "Result", "Left alone"  # labels; the second of one that changes nothing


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
    image_shape: tuple[int, ...] = (28, 28, 1)  # at first, all images were digits

    @classmethod
    def of(cls, data: "Prepared") -> "DataSummary":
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
        )

    def rows(self, part: str) -> int:
        return sum(self.group_rows[part])


@dataclass(frozen=True)
class Changes:
    """What a censor did to a table's cells."""

    columns: dict[str, float]  # the share that changed, of each column that is still there
    rows: float  # the share with any changed cell
    dropped: list[str]

    @classmethod
    def of(cls, differs: pd.DataFrame, dropped: list[str]) -> "Changes":
        return cls(differs.mean().to_dict(), float(differs.any(axis=1).mean()), dropped)

    @property
    def cells(self) -> float:
        return sum(self.columns.values()) / max(1, len(self.columns))

    @property
    def cells_left(self) -> float:
        """The share of the original cells that can still be read."""
        return (1 - self.cells) * len(self.columns) / max(1, len(self.columns) + len(self.dropped))


def cells_differ(before: pd.Series, after: pd.Series) -> np.ndarray:
    old, new = (values.to_numpy(object, na_value=None) for values in (before, after))
    differs: np.ndarray = old != new
    return differs


@dataclass(frozen=True)
class Figures:
    """Of one code, on one part of the rows."""

    audit: AuditReport
    kept: float | None
    task: TaskFigures | None
    changes: Changes | None = None  # if the censor returns the table itself


@dataclass(frozen=True)
class Point:
    """One fitted censor of a run, such as a stage."""

    number: int
    method: str
    label: str
    validation: Figures | None
    test: Figures
    parameters: dict[str, Any] = field(default_factory=dict)  # of the censor
    is_the_release: bool = False  # `test` was measured on the very table that is downloaded
    step: int | None = None  # of its strength, if it is a position of a slider

    @property
    def name(self) -> str:
        """For files that are made from it."""
        return str(self.number) if self.step is None else f"{self.number}@{self.step}"
