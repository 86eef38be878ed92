"""What an audit found, and the verdict that follows."""

import html
import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairviz.evaluation import wording
from fairviz.evaluation.bounds import ERROR_RATE, learning_allowance, standard_error
from fairviz.evaluation.certificate import parity_bound
from fairviz.evaluation.contests import Contest
from fairviz.evaluation.verdicts import INCONCLUSIVE, MET, NOT_MET, check_threshold
from fairviz.records import parse

Key = TypeVar("Key", bound=Hashable)

DOUBLINGS = 2  # of the rows, which adversaries that were still improving are credited with
_SMALLEST_DISTANCE = 0.002  # from the threshold, so that the rows needed stay finite


@dataclass(frozen=True, repr=False)
class AuditReport:
    """How well the best adversary recovers the protected attribute. `audit` makes one.

    In a notebook it shows itself as a table.

    Parameters
    ----------
    contests : list of Contest
        Each adversary's right guesses on each two groups.
    rows : int
        How many held-out rows were scored.
    majority : float
        The plain accuracy of always guessing the largest group.
    gain : float
        Leakage added by the second half of the rows, where rows are few.
    threshold : float or None
        What the verdict is on.
    choices : int
        How many codes this one could have been picked from. More widen the bounds.
    cells : list of list of float, or None
        Rows in each group and cell, for a certificate.
    training_gain : float
        `gain`, for any contests on the censor's own rows.

    Attributes
    ----------
    leakage : float
        Balanced accuracy on the two groups that are easiest to tell apart. 0.5 is chance.
    lower, upper : float
        Its 95% bounds.
    verdict : {"met", "not met", "inconclusive"} or None
        None without a threshold.
    lowest_met : float
        The lowest threshold that is met.
    likely_verdict : str or None
        Which way more rows would probably settle an inconclusive verdict.
    rows_needed : int or None
        Roughly how many.
    adversary_rows : int
        How many rows the adversaries learned from.
    accuracy : float
        The best plain accuracy.

    References
    ----------
    .. [1] R. Newcombe, "Interval Estimation for the Difference Between Independent Proportions",
       1998.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["female", "male"], 400)
    >>> height = rng.normal(np.where(sex == "male", 178, 165), 7)
    >>> report = fairviz.audit(height, sex)
    >>> report.lower > 0.7, report.at(0.95).verdict
    (True, 'met')
    """

    contests: list[Contest]
    rows: int
    majority: float
    gain: float = 0.0
    threshold: float | None = None
    choices: int = 1
    cells: list[list[float]] | None = None
    training_gain: float = 0.0

    def at(self, threshold: float | None, choices: int = 1) -> "AuditReport":
        """The same evidence, judged against another threshold."""
        check_threshold(threshold)
        return replace(self, threshold=threshold, choices=choices)

    def including(self, contests: Iterable[Contest]) -> "AuditReport":
        return replace(self, contests=[*self.contests, *contests])

    @cached_property
    def best(self) -> Contest:
        return max(self.contests, key=lambda contest: contest.score)

    @property
    def leakage(self) -> float:
        return self.best.score

    @cached_property
    def lower(self) -> float:
        # Halved because a score counts in either direction, and again because each cross-fitted
        # row is both taught and scored, which makes lucky scores more common.
        rate = ERROR_RATE / self.choices / len(self.contests) / 4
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
    def is_improving(self) -> bool:
        """Whether the adversaries were still gaining from more rows."""
        return any(part._trend for part in self._by_rows())

    def _by_rows(self) -> Iterable["AuditReport"]:
        return self._divided(lambda contest: contest.on_training_rows).values()

    @property
    def _trend(self) -> float:
        """The gain on the best contest's rows, unless it could be luck."""
        gain = self.training_gain if self.best.on_training_rows else self.gain
        return gain if gain > standard_error(self.best.rows) else 0.0

    @cached_property
    def lowest_met(self) -> float:
        """The lowest threshold whose verdict is "met"."""
        if self.certificate is not None:  # it covers what the adversaries failed to learn
            return max(self.upper, (1 + self.certificate) / 2)
        ceilings = (
            pair.upper + max(DOUBLINGS * part._trend, pair._allowance)
            for part in self._by_rows()
            for pair in part._divided(lambda c: (c.attribute, *c.groups)).values()
        )
        return min(1.0, max(ceilings))

    @property
    def _allowance(self) -> float:
        """For a report on one pair of groups."""
        effect = max(contest.design_effect for contest in self.contests)
        first = self.contests[0]
        shares = np.array(first.rows) / (first.scored_rows or self.rows)
        return learning_allowance(shares * self.adversary_rows / effect)

    @property
    def verdict(self) -> str | None:
        if self.threshold is None:
            return None
        if self.lowest_met <= self.threshold:
            return MET
        return NOT_MET if self.lower > self.threshold else INCONCLUSIVE

    @property
    def likely_verdict(self) -> str | None:
        """Which way more rows would probably settle an inconclusive verdict."""
        if self.threshold is None or self.verdict != INCONCLUSIVE:
            return None
        return MET if self._expected <= self.threshold else NOT_MET

    @property
    def _expected(self) -> float:
        return self.leakage + self._trend

    @property
    def rows_needed(self) -> int | None:
        """Roughly how many scored rows would give `likely_verdict`."""
        if self.threshold is None or self.verdict != INCONCLUSIVE:
            return None
        bound = self.lowest_met if self.likely_verdict == MET else self.lower
        distance = max(abs(self._expected - self.threshold), _SMALLEST_DISTANCE)
        factor = max(1.5, ((bound - self._expected) / distance) ** 2)
        return int(float(f"{self.rows * factor:.2g}"))

    def by_adversary(self) -> dict[str, "AuditReport"]:
        return self._divided(lambda contest: contest.adversary)

    def by_attribute(self) -> dict[str, "AuditReport"]:
        """With several protected columns, their intersections and then each alone."""
        return self._divided(lambda contest: contest.attribute)

    def _divided(self, key: Callable[[Contest], Key]) -> dict[Key, "AuditReport"]:
        parts: dict[Key, list[Contest]] = {}
        for contest in self.contests:
            parts.setdefault(key(contest), []).append(contest)
        return {name: replace(self, contests=contests) for name, contests in parts.items()}

    @property
    def accuracy(self) -> float:
        """The best plain accuracy on held-out rows. Read it beside `majority`."""
        held_out = (c.accuracy for c in self.contests if not c.on_training_rows)
        return max((accuracy for accuracy in held_out if accuracy is not None), default=math.nan)

    @property
    def interval(self) -> str:
        return f"{self.leakage:.1%} ({wording.range_in_100(self)})"

    @property
    def guarantee(self) -> str | None:
        """The certificate in a plain sentence."""
        return None if self.certificate is None else wording.guarantee(self.certificate)

    def summary(self, attribute: str = "the protected attribute") -> str:
        """The result in plain words, with a line for each of several protected columns."""
        return "\n".join([wording.headline(self, attribute), *wording.attribute_lines(self)])

    def to_dict(self) -> dict[str, Any]:
        derived = [
            "leakage",
            "lower",
            "upper",
            "verdict",
            "adversary_rows",
            "rows_needed",
            "likely_verdict",
            "lowest_met",
            "accuracy",
            "certificate",
        ]
        attributes = {
            attribute: {name: getattr(part, name) for name in derived[:4]}
            for attribute, part in self.by_attribute().items()
        }
        figures = {name: getattr(self, name) for name in derived} | {"attributes": attributes}
        return figures | asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "AuditReport":
        """The reverse of `to_dict`."""
        return parse(stored, cls)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An old pickle's cached bounds follow old rules.
        vars(self).update({k: v for k, v in state.items() if k in self.__dataclass_fields__})

    def _repr_html_(self) -> str:
        parts = self.by_adversary()
        if len(attributes := self.by_attribute()) > 1:
            parts |= {f"Any attacker, on {name}": part for name, part in attributes.items()}
        figures = {name: (part.leakage, part.lower, part.upper) for name, part in parts.items()}
        table = pd.DataFrame(figures, index=["leakage", "lower", "upper"]).T
        lines = "<br>".join(map(html.escape, self.summary().splitlines()))
        return f"<p>{lines}</p>{table.to_html(float_format='{:.3f}'.format)}"

    def __repr__(self) -> str:
        return (
            f"AuditReport(leakage={self.leakage:.3f}, lower={self.lower:.3f}, "
            f"upper={self.upper:.3f}, verdict={self.verdict!r}, "
            f"adversary_rows={self.adversary_rows})"
        )
