"""Who would be approved by a model built on the data, before and after censoring."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairviz.decisions.findings import gap_text, rate_text, ratio_text
from fairviz.decisions.rates import Rates, groups_to_compare
from fairviz.errors import InputError
from fairviz.evaluation.task import approval_chances, usual_rate
from fairviz.groups import Groups
from fairviz.pipeline.candidates import Candidate
from fairviz.store.figures import DataSummary
from fairviz.store.record import Record

_LOWEST_RATE, _HIGHEST_RATE = 0.01, 0.99


def check_rate(rate: float | None, favourable: str | None) -> None:
    if rate is not None and not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
        raise InputError(
            f"Got the rate {rate:g}; expected the share of people approved, from "
            f"{_LOWEST_RATE} to {_HIGHEST_RATE}."
        )
    if rate is not None and favourable is None:
        raise InputError("A rate needs the outcome that people want (--favourable).")


def _possible(rate: float) -> float:
    return min(_HIGHEST_RATE, max(_LOWEST_RATE, rate))


@dataclass(frozen=True)
class Policy:
    """Approve the share `rate` of the rows that are likeliest to have `outcome`."""

    run: Record
    chosen: Candidate
    data: DataSummary
    outcome: int
    rate: float

    @classmethod
    def of(
        cls, run: Record, chosen: Candidate, outcome: int | None = None, rate: float | None = None
    ) -> "Policy | None":
        """By default the run's favourable outcome, at the rate at which it occurs.

        None unless somebody has said which outcome that is.
        """
        data = run.data()
        names = data.possible_favourables
        if outcome is None or outcome not in range(len(names)):
            if data.favourable not in names:
                return None
            outcome = names.index(data.favourable)
        if rate is None:
            rate = usual_rate(run.arrays("test")["outcomes"], outcome)
        return cls(run, chosen, data, outcome, _possible(rate))

    def by_prediction(self) -> "Policy":
        """Approve as many as the model predicts to have the outcome, as its `predict` would."""
        is_predicted = self._scores["scores"][self._rows].argmax(axis=1) == self.outcome
        return replace(self, rate=_possible(float(is_predicted.mean())))

    @property
    def favourable(self) -> str:
        return self.data.outcome_names[self.outcome]

    @property
    def sentence(self) -> str:
        return (
            f"Suppose that the {self.rate * 100:.3g} people in 100 whose “{self.data.target}” is "
            f"most likely to be “{self.favourable}” are approved."
        )

    def to_dict(self) -> dict[str, Any]:
        sides = {
            side: {"impact_ratio": asdict(rates.ratio), "groups": list(map(asdict, rates.groups))}
            for side, rates in (("before", self.before), ("after", self.after))
        }
        return {"favourable": self.favourable, "rate": self.rate} | sides

    @cached_property
    def _scores(self) -> dict[str, np.ndarray]:
        return self.chosen.arrays()

    @cached_property
    def _rows(self) -> slice:
        """Those that are scored. If they are only the test rows, they come first."""
        return slice(min(len(self._scores["scores"]), len(self.run.arrays("test")["groups"])))

    @cached_property
    def _groups(self) -> Groups:
        return self.run.test_groups().take(self._rows)

    @property
    def _outcomes(self) -> np.ndarray:
        return self.run.arrays("test")["outcomes"][self._rows]

    def _chances(self, scores: np.ndarray) -> np.ndarray:
        return approval_chances(scores[:, self.outcome], self.rate)

    @cached_property
    def _approved_before(self) -> np.ndarray:
        return self._chances(self.run.arrays("baseline")["scores"][self._rows])

    @cached_property
    def _approved_after(self) -> np.ndarray:
        return self._chances(self._scores["scores"][self._rows])

    @cached_property
    def before(self) -> Rates:
        return Rates.of(self._approved_before, self._groups)

    @cached_property
    def after(self) -> Rates:
        return Rates.of(self._approved_after, self._groups)

    def error_gaps(self) -> tuple[float | None, float | None]:
        """Before and after: the widest gap in approvals among people with the same true outcome."""
        return self._error_gap(self._approved_before), self._error_gap(self._approved_after)

    def _error_gap(self, chances: np.ndarray) -> float | None:
        """None if either outcome lacks two groups to compare, since the gap there could be any."""
        outcomes, groups = self._outcomes, self._groups
        parts = (outcomes == self.outcome, (outcomes >= 0) & (outcomes != self.outcome))
        is_large = groups_to_compare(groups.counts)
        rates = [Rates.of(chances[rows], groups.take(rows), is_large) for rows in parts]
        return max(r.gap.value for r in rates) if all(r.has_gap for r in rates) else None

    def wrong_shares(self) -> tuple[float, float]:
        """Before and after: the share of those approved who lack the favourable outcome."""
        return self._wrong_share(self._approved_before), self._wrong_share(self._approved_after)

    def _wrong_share(self, chances: np.ndarray) -> float:
        outcomes = self._outcomes
        judged = chances * (outcomes >= 0)
        return float(judged @ (outcomes != self.outcome) / max(judged.sum(), 1e-9))

    def gains(self) -> dict[str, float]:
        """The share of each group that is approved after censoring, and was not before."""
        gained, groups = (self._approved_after - self._approved_before).clip(0), self._groups
        shares = np.bincount(groups.index, gained, groups.n_groups) / groups.counts.clip(1)
        return dict(zip(groups.names, shares.tolist(), strict=True))

    def table(self) -> pd.DataFrame:
        measures = [
            f"Approved among “{group.name}”{'' if group.is_compared else ' (too few to compare)'}"
            for group in self.after.groups
        ]
        measures += ["Gap", "Impact ratio: lowest over highest", "Wrong among those approved"]
        measures += ["Gap in the groups' error rates (equalised odds)"]
        table = {"Measure": measures}
        sides = ("Uncensored", "Censored"), (self.before, self.after)
        figures = zip(*sides, self.wrong_shares(), self.error_gaps(), strict=True)
        for side, rates, wrong, odds in figures:
            table[side] = [*map(rate_text, rates.groups), gap_text(rates.gap)]
            table[side] += [ratio_text(rates.ratio), f"{wrong:.1%}"]
            table[side] += ["cannot be measured" if odds is None else f"{odds * 100:.1f} points"]
        return pd.DataFrame(table)

    @property
    def flips(self) -> float | None:
        """The share of people whose decision differs between two releases of a noisy censor."""
        if "scores again" not in self._scores:
            return None
        again = self._chances(self._scores["scores again"])
        first = self._chances(self._scores["scores"][: len(again)])
        return float(np.abs(first - again).mean())

    @property
    def stability(self) -> str | None:
        if not (flips := self.flips):
            return None
        if column := self.chosen.run.data().id_column:
            return (
                f"The random changes follow from “{column}”, so a row always gets the same answer."
            )
        return (
            f"The changes are random: with another key, {flips:.1%} of people would get the "
            "opposite decision. Name an id column, and each person gets the same answer every time."
        )
