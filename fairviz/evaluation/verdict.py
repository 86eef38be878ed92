"""Where a verdict is decided: from an audit's contests to its bounds, and from those to “met”."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Self, TypeVar

import numpy as np

from fairviz.errors import InputError
from fairviz.evaluation.bounds import ERROR_RATE, learning_allowance, parity_bound, standard_error
from fairviz.evaluation.contests import Contest

MET, NOT_MET, INCONCLUSIVE = "met", "not met", "inconclusive"

Key = TypeVar("Key", bound=Hashable)

DOUBLINGS = 2  # of the rows, which adversaries that were still improving are credited with
_SMALLEST_DISTANCE = 0.002  # from the threshold, so that the rows needed stay finite
_MOST_OF_IT = 0.85


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0.5 <= threshold <= 1):
        raise InputError(
            f"Got threshold={threshold!r}; expected a number from 0.5 (a coin toss) to 1."
        )


@dataclass(frozen=True, repr=False)
class Judgement:
    """The figures of an `AuditReport`, which describes them and puts them into words."""

    contests: list[Contest]
    rows: int
    majority: float
    gain: float = 0.0
    threshold: float | None = None
    choices: int = 1
    cells: list[list[float]] | None = None
    column_sets: int = 1
    needs_certificate: bool = True
    coverage: str = ""

    def at(self, threshold: float | None, choices: int = 1) -> Self:
        """The same evidence, judged against another threshold."""
        check_threshold(threshold)
        return replace(self, threshold=threshold, choices=choices)

    def including(self, contests: Iterable[Contest]) -> Self:
        return replace(self, contests=[*self.contests, *contests])

    @cached_property
    def best(self) -> Contest:
        return max(self.contests, key=lambda contest: contest.score)

    @property
    def leakage(self) -> float:
        return self.best.score

    @property
    def _error_rate(self) -> float:
        return ERROR_RATE / self.choices / self.column_sets

    @cached_property
    def lower(self) -> float:
        # Halved because a score counts in either direction, and again because each cross-fitted
        # row is both taught and scored, which makes lucky scores more common.
        rate = self._error_rate / len(self.contests) / 4
        return max(c.bounds(rate)[0] for c in self.contests)

    @cached_property
    def upper(self) -> float:
        return max(c.bounds(self._error_rate)[1] for c in self.contests)

    @property
    def certificate(self) -> float | None:
        """For certified cells, a bound on the parity gap of every model built on them."""
        return parity_bound(np.array(self.cells), self._error_rate) if self.cells else None

    @property
    def adversary_rows(self) -> int:
        return max(contest.learned_from for contest in self.contests)

    @property
    def is_improving(self) -> bool:
        """Whether the adversaries were still gaining from more rows."""
        return bool(self._trend)

    @property
    def clue(self) -> str | None:
        """That of an attacker that reads the cells, if it finds most of a sure leak."""
        return self._reader.clue if self._reader else None

    @property
    def remedy(self) -> str | None:
        """What the user can do about `clue`, where no change to the cells would help."""
        return (self._reader.remedy or None) if self._reader else None

    @property
    def _reader(self) -> Contest | None:
        reading = max((c for c in self.contests if c.clue), key=lambda c: c.score, default=None)
        if reading is None or self.lower <= 0.5:
            return None
        return reading if reading.score - 0.5 >= _MOST_OF_IT * (self.leakage - 0.5) else None

    @property
    def _trend(self) -> float:
        """The gain, which is measured on all the scored rows, unless it could be luck."""
        scored = np.array(self.best.rows) * self.rows / (self.best.scored_rows or self.rows)
        return self.gain if self.gain > standard_error(scored) else 0.0

    @cached_property
    def lowest_met(self) -> float:
        """The lowest threshold whose verdict is "met"."""
        # A certificate covers what the adversaries failed to learn.
        if self.needs_certificate and self.certificate is not None:
            return max(self.upper, (1 + self.certificate) / 2)
        pairs = self._divided(lambda c: (c.on_training_rows, c.attribute, *c.groups)).values()
        ceilings = (pair.upper + max(DOUBLINGS * self._trend, pair._allowance) for pair in pairs)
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

    def by_adversary(self) -> dict[str, Self]:
        """Each attacker's own result, by its name."""
        return self._divided(lambda contest: contest.adversary)

    def by_attribute(self) -> dict[str, Self]:
        """With several protected columns, their intersections and then each alone."""
        return self._divided(lambda contest: contest.attribute)

    def _divided(self, key: Callable[[Contest], Key]) -> dict[Key, Self]:
        parts: dict[Key, list[Contest]] = {}
        for contest in self.contests:
            parts.setdefault(key(contest), []).append(contest)
        return {name: replace(self, contests=contests) for name, contests in parts.items()}

    @property
    def accuracy(self) -> float:
        """The best plain accuracy. Read it beside `majority`."""
        held_out = (c.accuracy for c in self.contests if not c.on_training_rows)
        return max((accuracy for accuracy in held_out if accuracy is not None), default=math.nan)
