"""What is said wherever a verdict is given: the leak before and after, and what it cost."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

from fairviz.censors.registry import DROPPING, METHODS
from fairviz.evaluation import wording
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import TaskFigures
from fairviz.evaluation.verdict import MET
from fairviz.evaluation.wording import in_100
from fairviz.pipeline.approvals import Policy
from fairviz.pipeline.effects import Effects
from fairviz.store.figures import MASKED, TOPIC, Changes, DataSummary, Figures

GOOD_FOR = (
    "A repaired table is good for training and scoring models that must not use {}. Do not "
    "use it to find what affects an outcome or how the groups differ, nor as a record: a "
    "cell is no longer a fact about that person."
)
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
    is_futile: bool = False  # doing nothing beats it
    strictest_met: float | None = None  # of the run's limits, if this one is missed
    effects: Effects | None = None  # if the table itself is returned
    policy: Policy | None = None  # if the favourable outcome is known
    strictest_useful: float | None = None  # met with the outcome kept, if this result loses it
    dropping: Figures | None = None  # what dropping columns gives, if this misses the limit

    @property
    def verdict_line(self) -> str:
        """All that a page says of the verdict at first sight, besides any `warnings`."""
        return wording.verdict_line(self.report, self.data.attribute)

    @property
    def verdict_details(self) -> list[str]:
        """What is folded under `verdict_line`."""
        evidence = wording.verdict_details(self.report, self.data.attribute)
        return [*evidence, *filter(None, [self.report.guarantee, self.cost, self.caveat])]

    @property
    def headline(self) -> str:
        """The verdict in full, where there is only text."""
        return wording.headline(self.report, self.data.attribute)

    @property
    def attribute_lines(self) -> list[str]:
        return wording.attribute_lines(self.report)

    @property
    def cost(self) -> str:
        before = self.before.audit
        clue = f", and its best clue was “{before.clue}”" if before.clue else ""
        sentences = [f"Before censoring, the attacker got {in_100(before.leakage)}{clue}."]
        if self.before.task and self.after.task:
            sentences.append(self._task_cost(self.before.task, self.after.task))
        if self.after.changes:
            sentences.append(_what_changed(self.after.changes, self.data.text_columns))
            if self.data.text_columns and not self.after.texts:
                sentences.append(self.text_note)
        elif self.after.kept is not None and not self.after.texts:
            sentences.append(f"{_share(self.after.kept)} of the data's detail is kept.")
        sentences += [f"“{text.column}” is {text.description}." for text in self.after.texts]
        return " ".join(sentences)

    @property
    def text_note(self) -> str:
        """What was done to free text, which is never folded away. Empty if nothing was."""
        if self.after.changes and self.data.text_columns and not self.after.texts:
            return "Free text is released as censored numbers."
        return " ".join(f"“{t.column}” is {t.description}." for t in self.after.changed_texts)

    @property
    def is_repaired(self) -> bool:
        """Whether any cell is changed outside the free text."""
        shares = self.after.changes.columns if self.after.changes else {}
        return any(share for name, share in shares.items() if name not in self.data.text_columns)

    @property
    def has_outcome(self) -> bool:
        """The digit decides the group, so hiding one is meant to cost accuracy."""
        return self.after.task is not None and self.data.kind != "images"

    @property
    def main_figure(self) -> tuple[float, float | None]:
        """Before and after: accuracy, R² for an amount, or with no outcome the detail kept."""
        before, after = self.before.task, self.after.task
        if not (self.has_outcome and before and after):
            return 1.0, self.after.share_left
        if before.r2 is not None:
            return before.r2, after.r2
        return before.accuracy, after.accuracy

    @property
    def warnings(self) -> list[str]:
        futility = "Doing nothing is better: this hides no more than leaving the data alone does."
        warnings = [futility, *self.losses] if self.is_futile else self.losses
        if self.effects and (flips := self.effects.warning):
            warnings.append(flips)
        return warnings

    @property
    def rules(self) -> list[str]:
        """Those that were found in the rows, and that the repair keeps."""
        return self.effects.chosen.fit.rules if self.effects else []

    @property
    def rules_kept(self) -> str | None:
        return f"Rules that were found and kept: {'; '.join(self.rules)}." if self.rules else None

    @property
    def caveat(self) -> str | None:
        return GOOD_FOR.format(self.data.attribute) if self.is_repaired else None

    @property
    def room(self) -> str:
        """How unequal decisions on these rows can be, going by the verdict's own upper bound."""
        gap = math.ceil(round((2 * self.report.lowest_met - 1) * 100, 6))
        where = "in approval rates" if self.policy else "between the groups in any decision"
        return (
            f"What still leaks leaves room for a gap of up to {gap} points {where}, if somebody "
            "built a model to discriminate."
        )

    @property
    def advice(self) -> str | None:
        if self.strictest_met is None:
            return None
        return f"The strictest limit that this run meets is {self.strictest_met * 100:.4g}."

    @property
    def offer(self) -> str | None:
        """What dropping columns would cost, and how to ask for it."""
        if not (self.dropping and (changes := self.dropping.changes)):
            return None
        n_dropped = len(changes.dropped)
        deed = f"Dropping {n_dropped} of the {n_dropped + len(changes.columns)} columns instead"
        cost = f"{_share(changes.cells_left)} of the cells would be left"
        if (task := self.dropping.task) and (own := self.after.task):
            measure = "AUC" if task.r2 is None else "R²"
            cost += (
                f", and the {measure} for {self.data.target} would be {task.quality:.3f} against "
                f"{own.quality:.3f}"
            )
        if self.dropping.audit.verdict != MET:
            return f"{deed} would not prove the limit either: {cost}."
        return (
            f"{deed} would meet the limit, but {cost}. To get that, choose the method "
            f"“{METHODS[DROPPING].title}” (--method {DROPPING}, or method='{DROPPING}')."
        )

    @property
    def lines(self) -> list[str]:
        """All that follows the verdict, where there is only text."""
        approvals = self.policy.summary if self.policy else None
        return [self.cost, *filter(None, [approvals, self.rules_kept]), *self.remarks]

    @property
    def remarks(self) -> list[str]:
        return [*self.warnings, *filter(None, [self.caveat, self.advice, self.offer])]

    @property
    def losses(self) -> list[str]:
        """Warnings that the data, or the target, did not survive."""
        warnings = []
        changes = self.after.changes
        kept, what = (changes.cells_left, "cells") if changes else (self.after.kept, "detail")
        if kept is not None and kept < _LITTLE_DETAIL and (changes or not self.after.texts):
            warnings.append(
                f"Most of the data is lost: only {_share(kept)} of its {what} can still be read, "
                "so the censored rows say little about the original ones."
            )
        for text in self.after.texts:
            is_blanked = text.treatment == MASKED and text.words_left < _LITTLE_DETAIL
            if is_blanked or (text.treatment == TOPIC and text.n_topics < 2):
                warnings.append(f"Little is left of “{text.column}”: it is {text.description}.")
        if loss := self.target_loss:
            way = "A looser limit or more rows may keep it."
            if self.strictest_useful and self.strictest_useful > (self.report.threshold or 1):
                way = f"A limit of {self.strictest_useful * 100:.4g} is met and keeps it."
            warnings.append(f"The outcome is lost: {loss}. {way}")
        return warnings

    def to_dict(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "leakage_uncensored": self.before.audit.leakage,
            "clue_uncensored": self.before.audit.clue,
            "kept": self.after.kept,
        }
        if changes := self.after.changes:
            figures["changes"] = asdict(changes) | {"cells": changes.cells}
        if self.after.texts:
            figures["texts"] = [asdict(text) for text in self.after.texts]
        if self.effects:
            figures["rules"] = self.rules
            tables = {"relations": self.effects.relations, "by_group": self.effects.groups}
            for name, table in tables.items():  # pandas writes NaN as null
                figures[name] = json.loads(table.to_json(orient="records"))
        if not (self.before.task and self.after.task):
            return self.report.to_dict() | figures
        if self.after.task.r2 is not None:
            figures |= {"task_r2": self.after.task.r2, "task_r2_uncensored": self.before.task.r2}
        figures["task_accuracy"] = self.after.task.accuracy
        figures["task_accuracy_uncensored"] = self.before.task.accuracy
        figures["task"] = asdict(self.after.task)
        if policy := self.policy:
            figures["approvals"] = policy.to_dict()
            figures["task"]["parity_gap"] = policy.parity_gaps()[1]
            figures["task"]["odds_gap"] = policy.error_gaps()[1]
        return self.report.to_dict() | figures

    def _task_cost(self, before: TaskFigures, after: TaskFigures) -> str:
        if before.r2 is not None and after.r2 is not None:
            then, now = in_100(before.r2), in_100(after.r2)
            found = f"A model explains {now}% of the variation in {self.data.target} (R²)"
        else:
            then, now = in_100(before.accuracy), in_100(after.accuracy)
            found = f"{self._target} is predicted right {now} times in 100"
        direction = "down" if float(now) < float(then) else "up"
        change = "as before" if now == then else f"{direction} from {then}"
        return f"{found}, {change}."

    @property
    def target_loss(self) -> str | None:
        before, after = self.before.task, self.after.task
        if not (before and after):
            return None
        if before.r2 is not None and after.r2 is not None:
            is_lost = before.r2 > _REAL_RANKING and after.r2 < _LITTLE_ACCURACY * before.r2
            return (
                f"{self.data.target} is predicted hardly better than by its average"
                if is_lost
                else None
            )
        gained, left = before.accuracy - before.majority, after.accuracy - after.majority
        if gained > _REAL_ACCURACY and left < _LITTLE_ACCURACY * gained:
            return (
                f"{self.data.target} is predicted {'no' if left <= 0 else 'hardly'} better than by "
                f"always giving the commonest answer, which gets {in_100(after.majority)} in 100"
            )
        gained, left = (before.auc or 0.5) - 0.5, (after.auc or 0.5) - 0.5
        if gained > _REAL_RANKING and left < _LITTLE_RANKING * gained:
            return (
                f"the quality of ranking by {self.data.target} (AUC) falls from {before.auc:.3f} "
                f"to {after.auc:.3f}, where chance gets 0.5"
            )
        return None

    @property
    def _target(self) -> str:
        name = self.data.target or ""
        return name[:1].upper() + name[1:]


def _what_changed(changes: Changes, text_columns: list[str]) -> str:
    sentences = [
        "No cell is changed outside the free text." if text_columns else "No cell is changed."
    ]
    if changes.cells:
        cells, rows = _share(changes.cells), _share(changes.rows)
        sentences = [f"{cells} of the cells are changed, in {rows} of the rows."]
    elif not (changes.dropped or text_columns):
        return "The table is left as it is: nothing is changed."
    sentences += [f"“{name}” is {how}." for name, how in changes.coarsened.items()]
    if changes.dropped:
        count, names = len(changes.dropped), ", ".join(f"“{name}”" for name in changes.dropped)
        sentences.append(f"Dropped, of {count + len(changes.columns)} columns: {names}.")
    return " ".join(sentences)


def _share(kept: float) -> str:
    return f"{in_100(kept)}%"
