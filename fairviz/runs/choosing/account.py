"""What is said wherever a verdict is given: the leak before and after, and what it cost."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from fairviz.evaluation import wording
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdicts import MET
from fairviz.runs.results import DataSummary, Figures, Point
from fairviz.runs.store import Run

LITTLE_LEFT = "but little is left"  # where there is no room for `losses`

_LITTLE_DETAIL = 0.25  # of the variance
# A target counts as lost when this little is left of what a model gained over guessing.
_LITTLE_ACCURACY, _LITTLE_RANKING = 0.25, 0.5
_REAL_ACCURACY, _REAL_RANKING = 0.01, 0.05  # smaller gains may be luck to begin with


@dataclass(frozen=True)
class Account:
    report: AuditReport  # the audit that the verdict rests on
    data: DataSummary
    before: Figures
    after: Figures

    @classmethod
    def of(cls, run: Run, point: Point, report: AuditReport | None = None) -> "Account":
        return cls(report or point.test.audit, run.data(), run.baseline(), point.test)

    @property
    def headline(self) -> str:
        return wording.headline(self.report, self.data.attribute)

    @property
    def attribute_lines(self) -> list[str]:
        return wording.attribute_lines(self.report)

    @property
    def cost(self) -> str:
        sentences = [f"Before censoring, the attacker got {self.before.audit.leakage * 100:.0f}."]
        if self.before.task and self.after.task:
            then, now = (round(f.accuracy * 100) for f in (self.before.task, self.after.task))
            change = "as before" if now == then else f"{'down' if now < then else 'up'} from {then}"
            sentences.append(f"{self._target} is predicted right {now} times in 100, {change}.")
        if self.after.kept is not None:
            sentences.append(f"{_share(self.after.kept)} of the data's detail is kept.")
        return " ".join(sentences)

    @property
    def room(self) -> str:
        """How unequal decisions on these rows can be, going by the verdict's own upper bound."""
        gap = math.ceil(round((2 * self.report.lowest_met - 1) * 100, 6))
        return f"That leaves room for a gap of up to {gap} points in approval rates."

    @property
    def advice(self) -> str | None:
        if self.report.verdict in (None, MET):
            return None
        nearest = wording.limit_in_100(self.report.lowest_met)
        return f"The strictest limit that this result meets is {nearest}."

    @property
    def losses(self) -> list[str]:
        """Warnings that the data, or the target, did not survive."""
        warnings = []
        if self.after.kept is not None and self.after.kept < _LITTLE_DETAIL:
            warnings.append(
                f"Most of the data is lost: only {_share(self.after.kept)} of its detail is left, "
                "so the censored rows say little about the original ones."
            )
        if loss := self._target_loss():
            warnings.append(
                f"The outcome is lost: {loss}. A looser limit or more rows may keep it."
            )
        return warnings

    def to_dict(self) -> dict[str, Any]:
        figures = {"leakage_uncensored": self.before.audit.leakage, "kept": self.after.kept}
        if not (self.before.task and self.after.task):
            return self.report.to_dict() | figures
        figures["task_accuracy"] = self.after.task.accuracy
        figures["task_accuracy_uncensored"] = self.before.task.accuracy
        return self.report.to_dict() | figures | {"task": asdict(self.after.task)}

    def _target_loss(self) -> str | None:
        before, after = self.before.task, self.after.task
        if not (before and after):
            return None
        gained, left = before.accuracy - before.majority, after.accuracy - after.majority
        if gained > _REAL_ACCURACY and left < _LITTLE_ACCURACY * gained:
            return (
                f"{self.data.target} is predicted {'no' if left <= 0 else 'hardly'} better than by "
                f"always giving the commonest answer, which gets {after.majority * 100:.0f} in 100"
            )
        gained, left = (before.auc or 0.5) - 0.5, (after.auc or 0.5) - 0.5
        if gained > _REAL_RANKING and left < _LITTLE_RANKING * gained:
            return (
                f"the quality of ranking by {self.data.target} (AUC) falls from {before.auc:.2f} "
                f"to {after.auc:.2f}, where chance gets 0.50"
            )
        return None

    @property
    def _target(self) -> str:
        name = self.data.target or ""
        return name[:1].upper() + name[1:]


def _share(kept: float) -> str:
    return f"{max(0.0, kept):.{1 if kept < 0.1 else 0}%}"
