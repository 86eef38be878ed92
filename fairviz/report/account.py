"""What is said wherever a verdict is given: the leak before and after, and what it cost."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

from fairviz.censors.registry import DROPPING, METHODS
from fairviz.data.dataset import MASKED, TOPIC
from fairviz.decisions.rates import FOUR_FIFTHS
from fairviz.evaluation import wording
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import MET
from fairviz.evaluation.wording import in_100
from fairviz.pipeline.choice import Choice
from fairviz.pipeline.effects import Effects
from fairviz.report.metrics import (
    AUC,
    DETAIL_KEPT,
    IMPACT_RATIO,
    METRICS,
    Side,
    sides,
    suited_metrics,
    text_note,
)
from fairviz.store.figures import DataSummary, Figures

GOOD_FOR = (
    "A repaired table is good for training and scoring models that must not use {}. Do not "
    "use it to find what affects an outcome or how the groups differ, nor as a record: a "
    "cell is no longer a fact about that person."
)
LITTLE_LEFT = "but little is left"  # where there is no room for `losses`

_LITTLE_DETAIL = 0.25  # of the variance
_FEW_NEIGHBOURS = 0.5


@dataclass(frozen=True)
class Account:
    before: Side
    after: Side
    is_left_alone: bool = False
    hides_next_to_nothing: bool = False
    strictest_met: float | None = None  # of the run's limits, if this one is missed
    strictest_useful: float | None = None  # met with the outcome kept, if this result loses it
    effects: Effects | None = None  # if the table itself is returned
    dropping: Figures | None = None  # what dropping columns gives, if this misses the limit

    @classmethod
    def of(cls, choice: Choice) -> "Account":
        is_missed = choice.report.verdict not in (None, MET) and not choice.file_audit
        useful = choice.question.strictest_useful(choice.terms) if choice.loses_outcome else None
        return cls(
            *sides(choice),
            is_left_alone=choice.chosen.is_left_alone,
            hides_next_to_nothing=choice.hides_next_to_nothing,
            strictest_met=choice.strictest_met if is_missed else None,
            strictest_useful=useful,
            effects=choice.effects,
            dropping=choice.dropping if is_missed else None,
        )

    @property
    def report(self) -> AuditReport:
        """The audit that the verdict rests on."""
        return self.after.figures.audit

    @property
    def data(self) -> DataSummary:
        return self.after.data

    @property
    def verdict_line(self) -> str:
        """All that a page says of the verdict at first sight, besides any `warnings`."""
        line = wording.verdict_line(self.report, self.data.attribute)
        if self._leaves_approvals_uneven:
            ratio = IMPACT_RATIO.number(self.after)
            line += f" Nothing is changed, and the impact ratio stays {ratio}."
        return line

    @property
    def tone(self) -> str | None:
        """The verdict whose colour it takes. Green would say that all is well."""
        is_hollow = self._leaves_approvals_uneven or self.hides_next_to_nothing
        return None if is_hollow and self.report.verdict == MET else self.report.verdict

    @property
    def _leaves_approvals_uneven(self) -> bool:
        ratio = IMPACT_RATIO.value(self.after)
        return self.is_left_alone and ratio is not None and ratio < FOUR_FIFTHS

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
        metrics = (each for each in suited_metrics(self.after) if each is not IMPACT_RATIO)
        return " ".join(filter(None, (each.sentence(self.before, self.after) for each in metrics)))

    @property
    def approvals(self) -> str | None:
        is_known = IMPACT_RATIO.suits(self.after)
        return IMPACT_RATIO.sentence(self.before, self.after) if is_known else None

    @property
    def text_note(self) -> str:
        return text_note(self.after)

    @property
    def is_repaired(self) -> bool:
        """Whether any cell is changed outside the free text."""
        shares = self.after.figures.changes.columns if self.after.figures.changes else {}
        return any(share for name, share in shares.items() if name not in self.data.text_columns)

    @property
    def warnings(self) -> list[str]:
        warnings = [self._futility, *self.losses] if self.hides_next_to_nothing else self.losses
        warnings += filter(None, [self.spoiled_search])
        if self.effects and (flips := self.effects.warning):
            warnings.append(flips)
        return warnings

    @property
    def spoiled_search(self) -> str | None:
        neighbours = self.after.figures.neighbours
        if neighbours is None or neighbours >= _FEW_NEIGHBOURS:
            return None
        return (
            f"Search is spoiled: only {in_100(neighbours)}% of a row's ten nearest neighbours are "
            "still among its ten nearest. A much looser limit may keep more, as may a "
            "linear method (--method leace)."
        )

    @property
    def _futility(self) -> str:
        before = self.before.figures.audit
        figures = f"{in_100(self.report.leakage)} times in 100, from {in_100(before.leakage)}"
        if self.report.lower > before.upper:
            return f"Doing nothing is better: the attacker now guesses right {figures}."
        return f"This hides next to nothing: the attacker still guesses right {figures}."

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
        where = "in approval rates" if self.after.policy else "between the groups in any decision"
        return (
            f"What still leaks leaves room for a gap of up to {gap} points {where}, if somebody "
            "built a model to discriminate."
        )

    @property
    def advice(self) -> str | None:
        if self.strictest_met is None or self.hides_next_to_nothing:
            return None
        return f"The strictest limit that this run meets is {self.strictest_met * 100:.4g}."

    @property
    def offer(self) -> str | None:
        """What dropping columns would cost, and how to ask for it."""
        if not (self.dropping and (changes := self.dropping.changes)):
            return None
        n_dropped = len(changes.dropped)
        deed = f"Dropping {n_dropped} of the {n_dropped + len(changes.columns)} columns instead"
        cost = f"{in_100(changes.cells_left)}% of the cells would be left"
        if (task := self.dropping.task) and (own := self.after.figures.task):
            cost += (
                f", and the {task.quality_name} for {self.data.target} would be "
                f"{task.quality:.3f} against {own.quality:.3f}"
            )
        if self.dropping.audit.verdict != MET:
            return f"{deed} would not prove the limit either: {cost}."
        return (
            f"{deed} would meet the limit, but {cost}. To get that, choose the method "
            f"“{METHODS[DROPPING].title}” (--method {DROPPING})."
        )

    @property
    def lines(self) -> list[str]:
        """All that follows the verdict, where there is only text."""
        return [self.cost, *filter(None, [self.approvals, self.rules_kept]), *self.remarks]

    @property
    def remarks(self) -> list[str]:
        return [*self.warnings, *filter(None, [self.caveat, self.advice, self.offer])]

    @property
    def losses(self) -> list[str]:
        """Warnings that the data, or the target, did not survive."""
        warnings = []
        changes = self.after.figures.changes
        kept, what = (
            (changes.cells_left, "cells") if changes else (self.after.figures.kept, "detail")
        )
        if kept is not None and kept < _LITTLE_DETAIL and (changes or not self.after.figures.texts):
            warnings.append(
                f"Most of the data is lost: only {in_100(kept)}% of its {what} can still be read, "
                "so the censored rows say little about the original ones."
            )
        for text in self.after.figures.texts:
            is_blanked = text.treatment == MASKED and text.words_left < _LITTLE_DETAIL
            if is_blanked or (text.treatment == TOPIC and text.n_topics < 2):
                warnings.append(f"Little is left of “{text.column}”: it is {text.description}.")
        if loss := self._target_loss:
            way = "A looser limit or more rows may keep it."
            if self.strictest_useful and self.strictest_useful > (self.report.threshold or 1):
                way = f"A limit of {self.strictest_useful * 100:.4g} is met and keeps it."
            warnings.append(f"The outcome is lost: {loss}. {way}")
        return warnings

    def to_dict(self) -> dict[str, Any]:
        """For `--json`."""
        after, found = self.after.figures, self.report.to_dict()
        found |= {"clue_uncensored": self.before.figures.audit.clue, DETAIL_KEPT.key: None}
        found["groups_covered"] = self.data.group_names
        found["groups_left_out"] = self.data.small_groups
        for metric in METRICS:
            if (value := metric.value(self.after)) is not None:
                found |= {metric.key: value, f"{metric.key}_uncensored": metric.value(self.before)}
        if after.changes:
            found["changes"] = asdict(after.changes) | {"cells": after.changes.cells}
        if after.texts:
            found["texts"] = [asdict(text) for text in after.texts]
        if self.effects:
            found["rules"] = self.rules
            tables = {"relations": self.effects.relations, "by_group": self.effects.groups}
            for name, table in tables.items():  # pandas writes NaN as null
                found[name] = json.loads(table.to_json(orient="records"))
        if after.task:
            found["task"] = asdict(after.task)
        if policy := self.after.policy:
            found["approvals"] = policy.to_dict()
            found["task"]["parity_gap"] = policy.after.gap.value
            found["task"]["odds_gap"] = policy.error_gaps()[1]
        return found

    @property
    def _target_loss(self) -> str | None:
        before, after, target = self.before.figures.task, self.after.figures.task, self.data.target
        if not (before and after):
            return None
        match after.lost_since(before):
            case "r2":
                return f"{target} is predicted hardly better than by its average"
            case "accuracy":
                how = "no" if after.accuracy <= after.majority else "hardly"
                return (
                    f"{target} is predicted {how} better than by always giving the commonest "
                    f"answer, which gets {in_100(after.majority)} in 100"
                )
            case "auc":
                return (
                    f"the quality of ranking by {target} (AUC) falls from "
                    f"{AUC.number(self.before)} to {AUC.number(self.after)}, where chance gets 0.5"
                )
        return None
