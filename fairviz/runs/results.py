"""What a run measured, as it is stored."""

from dataclasses import asdict, dataclass
from typing import Any

from fairviz.data.dataset import Kind
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.utility import TaskFigures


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

    def rows(self, part: str) -> int:
        return sum(self.group_rows[part])


@dataclass(frozen=True)
class Figures:
    """Of one code, on one part of the rows."""

    audit: AuditReport
    kept: float | None
    task: TaskFigures | None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"audit": self.audit.to_dict()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Figures":
        task = stored["task"] and TaskFigures(**stored["task"])
        return cls(AuditReport.from_dict(stored["audit"]), stored["kept"], task)


@dataclass(frozen=True)
class Point:
    """One fitted censor of a run, such as a stage."""

    number: int
    method: str
    label: str
    validation: Figures
    test: Figures

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"validation": self.validation.to_dict(), "test": self.test.to_dict()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Point":
        parts = {part: Figures.from_dict(stored[part]) for part in ("validation", "test")}
        return cls(**stored | parts)
