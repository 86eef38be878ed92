"""Judging a paper's claim by a rerun's figures."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from fairviz.papers.reruns import LEAKAGE, Criterion, Rerun, Score

HELD, DID_NOT_HOLD = "held", "did not hold"
TOO_CLOSE, UNTESTED = "is too close to call", "was not tested"
UNEVEN = "had no fair test"
RULES = (
    "A difference counts if it is over twice its standard error, from the rows and the "
    "seeds. “Near chance” means within 3 points of it, on rows enough for a margin of 4 points."
)
_NEAR, _WIDEST_MARGIN = 0.03, 0.04


@dataclass(frozen=True)
class Finding:
    outcome: str  # by the paper's own measure
    evidence: str
    audited: str | None = None  # the outcome by ours, where that measures the same thing
    measures: tuple[str, str] = ("the paper's measure", "our audit")

    @property
    def is_agreed(self) -> bool:
        return self.audited in (None, self.outcome)

    @property
    def verdict(self) -> str:
        if self.is_agreed:
            return f"It {self.outcome}"
        theirs, ours = self.measures
        return f"By {theirs} it {self.outcome}, and by {ours} it {self.audited}"


@dataclass(frozen=True)
class Claim:
    text: str
    judge: Callable[..., Finding]  # takes a rerun, the measure and the labels
    measure: Criterion
    labels: tuple[str, ...]

    def finding(self, rerun: Rerun) -> Finding:
        if missing := [label for label in self.labels if label not in rerun.results]:
            return Finding(UNTESTED, f"there is no run of {missing[0]} yet")
        return self.judge(rerun, self.measure, *self.labels)


def hide(rerun: Rerun, measure: Criterion, *labels: str) -> Finding:
    """Each of these leaves an attacker near chance."""
    label, accuracy, majority = _best(rerun, measure, labels)
    _, leakage, coin = _best(rerun, LEAKAGE, labels)
    evidence = (
        f"after “{label}” the attribute is guessed right {accuracy.value:.1%} of the time against "
        f"a majority of {majority:.1%}, and our audit gets {leakage.value:.1%} against a coin's 50%"
    )
    return Finding(_is_near(accuracy, majority), evidence, _is_near(leakage, coin))


def hides_more(rerun: Rerun, measure: Criterion, label: str, *others: str) -> Finding:
    """The first leaks less than each of the others."""
    other, safest = _lowest(rerun, measure, others), _lowest(rerun, LEAKAGE, others)
    own, rival = (measure.mean(rerun.figures(each)) for each in (label, other))
    own_leak, rival_leak = (LEAKAGE.mean(rerun.figures(each)) for each in (label, safest))
    evidence = (
        f"the attribute is guessed right {own.value:.1%} of the time after “{label}” and "
        f"{rival.value:.1%} after “{other}”, and our audit gets {own_leak.value:.1%} against "
        f"{rival_leak.value:.1%}"
    )
    if safest != other:
        evidence += f" after “{safest}”"
    return Finding(_exceeds(rival, own), evidence, _exceeds(rival_leak, own_leak))


def keeps_more(rerun: Rerun, measure: Criterion, label: str, other: str) -> Finding:
    """Keeping more by hiding less settles nothing."""
    own, rival = (measure.mean(rerun.figures(each)) for each in (label, other))
    own_leak, rival_leak = (LEAKAGE.mean(rerun.figures(each)) for each in (label, other))
    evidence = (
        f"{label} keeps {own.value:.1%} of the detail and {other} {rival.value:.1%}, while our "
        f"audit gets {own_leak.value:.1%} and {rival_leak.value:.1%}"
    )
    outcome = _exceeds(own, rival)
    leak_gap = own_leak.value - rival_leak.value
    winner, extra_leak = (label, leak_gap) if outcome == HELD else (other, -leak_gap)
    if outcome != TOO_CLOSE and extra_leak > _NEAR:
        return Finding(UNEVEN, f"{evidence}, so {winner} keeps more but also hides less")
    return Finding(outcome, evidence)


def predicts_better(rerun: Rerun, measure: Criterion, label: str, other: str) -> Finding:
    own, rival = (measure.mean(rerun.figures(each)) for each in (label, other))
    evidence = (
        f"the target is predicted right {own.value:.1%} of the time after “{label}”, and "
        f"{rival.value:.1%} after “{other}”"
    )
    return Finding(_exceeds(own, rival), evidence)


def are_useful(rerun: Rerun, measure: Criterion, *labels: str) -> Finding:
    """Each of these predicts the target better than the commonest answer does."""
    label, accuracy, majority = _best(rerun, measure, (_lowest(rerun, measure, labels),))
    return Finding(_exceeds(accuracy, Score(majority)), _of_target(label, accuracy, majority))


def are_useless(rerun: Rerun, measure: Criterion, *labels: str) -> Finding:
    label, accuracy, majority = _best(rerun, measure, labels)
    return Finding(_is_near(accuracy, majority), _of_target(label, accuracy, majority))


def _of_target(label: str, accuracy: Score, majority: float) -> str:
    return (
        f"after “{label}” the target is predicted right {accuracy.value:.1%} of the time, against "
        f"a majority of {majority:.1%}"
    )


def _lowest(rerun: Rerun, measure: Criterion, labels: tuple[str, ...]) -> str:
    return min(labels, key=lambda each: measure.mean(rerun.figures(each)).value)


def _best(rerun: Rerun, measure: Criterion, labels: tuple[str, ...]) -> tuple[str, Score, float]:
    """The label that scores highest, its score, and that of chance."""
    label = max(labels, key=lambda each: measure.mean(rerun.figures(each)).value)
    seeds = rerun.figures(label)
    return label, measure.mean(seeds), measure.chance(seeds[0])


def _exceeds(first: Score, second: Score) -> str:
    lead, margin = first.value - second.value, 2 * math.hypot(first.error, second.error)
    if abs(lead) <= margin:
        return TOO_CLOSE
    return HELD if lead > 0 else DID_NOT_HOLD


def _is_near(score: Score, chance: float) -> str:
    excess, margin = score.value - chance - _NEAR, 2 * score.error
    if excess > margin:
        return DID_NOT_HOLD
    return HELD if excess <= 0 and margin <= _WIDEST_MARGIN else TOO_CLOSE
