"""Thresholds, and the three verdicts on one."""

from numbers import Real

from fairviz.errors import InputError

MET, NOT_MET, INCONCLUSIVE = "met", "not met", "inconclusive"


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0.5 <= threshold <= 1):
        raise InputError(
            f"Got threshold={threshold!r}; expected a number from 0.5 (a coin toss) to 1."
        )
