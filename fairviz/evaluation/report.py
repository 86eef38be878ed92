"""What an audit found, and the verdict that follows."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from fairviz.errors import InputError
from fairviz.evaluation.certificate import parity_bound
from fairviz.evaluation.intervals import ERROR_RATE, balanced_accuracy, bounds, standard_error

MET, NOT_MET, INCONCLUSIVE = "met", "not met", "inconclusive"


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0.5 <= threshold <= 1):
        raise InputError(
            f"Got threshold={threshold!r}; expected a number from 0.5 (a coin toss) to 1."
        )


@dataclass(frozen=True)
class Contest:
    """One adversary telling two groups apart."""

    adversary: str
    learned_from: int  # rows
    used_known: bool  # also learned from the codes of the censor's training rows
    accuracy: float  # plain accuracy over all groups, as the papers report it
    attribute: str
    groups: list[str]
    hits: list[int]
    rows: list[int]
    design_effect: float = 1.0  # above 1 where rows of one person stand or fall together

    def bounds(self, error_rate: float) -> tuple[float, float]:
        hits, rows = ([n / self.design_effect for n in counts] for counts in (self.hits, self.rows))
        return bounds(hits, rows, error_rate)

    @property
    def score(self) -> float:
        return max(0.5, balanced_accuracy(self.hits, self.rows))


@dataclass(frozen=True, repr=False)
class AuditReport:
    """How well the best adversary recovers the protected attribute.

    `leakage` is a balanced accuracy, where 0.5 is chance, between the 95% bounds `lower` and
    `upper`. `verdict` is "met", "not met", "inconclusive", or None without a threshold.
    """

    contests: list[Contest]
    rows: int  # scored
    majority: float  # plain accuracy of always guessing the largest group
    gain: float = 0.0  # leakage added by the second half of the rows, where rows are few
    threshold: float | None = None
    choices: int = 1  # how many codes this one could have been picked from
    cells: list[list[int]] | None = None  # rows in each (group, cell), for a certificate

    def at(self, threshold: float | None, choices: int = 1) -> "AuditReport":
        """The same evidence, judged against another threshold."""
        check_threshold(threshold)
        return replace(self, threshold=threshold, choices=choices)

    @cached_property
    def best(self) -> Contest:
        return max(self.contests, key=lambda contest: contest.score)

    @property
    def leakage(self) -> float:
        return self.best.score

    @cached_property
    def lower(self) -> float:
        # Halved again because each cross-fitted row is both taught and scored, which makes
        # lucky scores more common than independent rows would.
        rate = ERROR_RATE / self.choices / len(self.contests) / 2
        return max(c.bounds(rate)[0] for c in self.contests)

    @cached_property
    def upper(self) -> float:
        return max(c.bounds(ERROR_RATE / self.choices)[1] for c in self.contests)

    @property
    def certificate(self) -> float | None:
        """For certified cells, a bound on the parity gap of every model built on them."""
        return parity_bound(np.array(self.cells), ERROR_RATE / self.choices) if self.cells else None

    @property
    def adversary_rows(self) -> int:
        return max(contest.learned_from for contest in self.contests)

    @property
    def lowest_met(self) -> float:
        """The lowest threshold whose verdict is "met"."""
        is_improving = self.gain > standard_error(self.best.rows)
        # Adversaries that were still improving are credited with two more doublings of rows.
        tried = min(1.0, self.upper + (2 * self.gain if is_improving else 0))
        return max(tried, (1 + (self.certificate or 0)) / 2)

    @property
    def verdict(self) -> str | None:
        if self.threshold is None:
            return None
        if self.lowest_met <= self.threshold:
            return MET
        return NOT_MET if self.lower > self.threshold else INCONCLUSIVE

    @property
    def rows_needed(self) -> int | None:
        """Roughly how many scored rows would settle an inconclusive verdict."""
        if self.threshold is None or self.verdict != INCONCLUSIVE:
            return None
        if self.upper <= self.threshold:
            factor = 4.0
        else:
            bound = self.upper if self.leakage <= self.threshold else self.lower
            distance = max(abs(self.leakage - self.threshold), 0.002)
            factor = max(1.5, ((bound - self.leakage) / distance) ** 2)
        return int(float(f"{self.rows * factor:.2g}"))

    def by_adversary(self) -> dict[str, "AuditReport"]:
        names = dict.fromkeys(contest.adversary for contest in self.contests)
        return {
            name: replace(self, contests=[c for c in self.contests if c.adversary == name])
            for name in names
        }

    @property
    def accuracy(self) -> float:
        """The best plain accuracy. Read it beside `majority`."""
        return max(contest.accuracy for contest in self.contests)

    @property
    def interval(self) -> str:
        return f"{self.leakage:.1%} ({self.lower * 100:.1f} to {self.upper * 100:.1f})"

    @property
    def guarantee(self) -> str | None:
        """The certificate in a plain sentence."""
        if self.certificate is None:
            return None
        gap = math.ceil(self.certificate * 1000) / 10
        return (
            "Certificate: with 95% confidence, any model built on these cells alone approves the "
            f"groups at rates at most {gap:g} points apart. Their error rates may differ by more."
        )

    def summary(self, attribute: str = "the protected attribute") -> str:
        """The result in one plain sentence."""
        found = (
            f"our best attacker guesses {attribute} right {self.leakage * 100:.0f} times in 100, "
            "where a coin gets 50"
        )
        if self.threshold is None:
            return f"O{found[1:]}."
        limit = f"The limit of {self.threshold * 100:.4g} in 100"
        if self.verdict != INCONCLUSIVE:
            return f"{limit} is {self.verdict}: {found}."
        if self.upper > self.threshold:
            doubt = f"the true figure could be {self.lower * 100:.1f} to {self.upper * 100:.1f}"
        elif self.certificate is not None:
            doubt = f"the certificate covers only {self.lowest_met * 100:.1f}"
        else:
            doubt = "the attackers were still improving with more rows"
        return (
            f"{limit} is not proven: {found}, but {doubt}, and it would take about "
            f"{self.rows_needed:,} test rows instead of {self.rows:,} to settle it."
        )

    def to_dict(self) -> dict[str, Any]:
        derived = [
            "leakage",
            "lower",
            "upper",
            "verdict",
            "adversary_rows",
            "rows_needed",
            "lowest_met",
            "accuracy",
            "certificate",
        ]
        return {name: getattr(self, name) for name in derived} | asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "AuditReport":
        fields = {name: stored[name] for name in cls.__dataclass_fields__}
        return replace(cls(**fields), contests=[Contest(**c) for c in stored["contests"]])

    def __repr__(self) -> str:
        return (
            f"AuditReport(leakage={self.leakage:.3f}, lower={self.lower:.3f}, "
            f"upper={self.upper:.3f}, verdict={self.verdict!r}, "
            f"adversary_rows={self.adversary_rows})"
        )
