"""A threshold, the censor picked for it, and what that costs, in a stakeholder's words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import approval_chances
from fairviz.runs.choosing.account import Account
from fairviz.runs.choosing.trade_off import Candidate
from fairviz.runs.results import DataSummary
from fairviz.runs.spec import Aim
from fairviz.runs.store import Run


@dataclass(frozen=True)
class Decision:
    run: Run
    pool: list[Candidate]
    chosen: Candidate
    threshold: float
    aim: Aim
    outcome: int | None = None  # the favourable one
    rate: float = 0.5  # the share of people approved

    @cached_property
    def data(self) -> DataSummary:
        return self.run.data()

    @cached_property
    def report(self) -> AuditReport:
        return self.chosen.test_report(self.threshold)

    @cached_property
    def account(self) -> Account:
        return Account(self.report, self.data, self.run.baseline(), self.chosen.point.test)

    @cached_property
    def _test(self) -> dict[str, np.ndarray]:
        return self.run.arrays("test")

    @cached_property
    def _scores(self) -> dict[str, np.ndarray]:
        return self.chosen.run.arrays(f"points/{self.chosen.point.number}")

    def usual_rate(self, outcome: int) -> float:
        outcomes = self._test["outcomes"]
        return float(np.mean(outcomes[outcomes >= 0] == outcome))

    @property
    def policy(self) -> str:
        return (
            f"Suppose that the {self.rate * 100:.0f} people in 100 most likely to be "
            f"“{self.data.outcome_names[self.outcome or 0]}” are approved."
        )

    def approvals(self) -> pd.DataFrame:
        """Each group's approval rate and the errors, before and after."""
        groups, outcomes = self._test["groups"], self._test["outcomes"]
        sides = {
            "Uncensored": (self.run.arrays("baseline")["scores"], self.run.baseline().task),
            "Censored": (self._scores["scores"], self.chosen.point.test.task),
        }
        measures = [f"Approved among “{name}”" for name in self.data.group_names]
        measures += [
            "Lowest rate over highest",
            "Wrong among those approved",
            "Quality of the ranking (AUC)",
        ]
        table = {"Measure": measures}
        for side, (scores, task) in sides.items():
            chances = approval_chances(scores[:, self.outcome], self.rate)
            rates = np.bincount(groups, chances) / np.bincount(groups)
            judged = chances * (outcomes >= 0)
            wrong = judged @ (outcomes != self.outcome) / max(judged.sum(), 1e-9)
            auc = f"{task.auc:.3f}" if task and task.auc else "n/a"
            ratio = f"{rates.min() / rates.max():.2f}"
            table[side] = [*(f"{rate:.1%}" for rate in rates), ratio, f"{wrong:.1%}", auc]
        return pd.DataFrame(table)

    @property
    def stability(self) -> str | None:
        flips = self.flips()
        if flips is None:
            return None
        if column := self.chosen.run.data().id_column:
            return (
                f"The random changes follow from “{column}”, so a row always gets the same answer."
            )
        return (
            f"The changes are random: {flips:.1%} of people would get the opposite decision from a "
            "second release of their row. A column that names each person prevents that."
        )

    def flips(self) -> float | None:
        """The share of people whose decision differs between two releases of a noisy code."""
        if "scores again" not in self._scores:
            return None
        first, second = (
            approval_chances(self._scores[name][:, self.outcome], self.rate)
            for name in ("scores", "scores again")
        )
        return float(np.abs(first - second).mean())
