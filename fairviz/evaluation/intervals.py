"""Confidence bounds on balanced accuracy."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

ERROR_RATE = 0.05


def balanced_accuracy(hits: Sequence[float], rows: Sequence[float]) -> float:
    return (hits[0] / rows[0] + hits[1] / rows[1]) / 2


def bounds(hits: Sequence[float], rows: Sequence[float], error_rate: float) -> tuple[float, float]:
    """One-sided lower and upper bounds, from Wilson's interval on each group's recall.

    The two recalls' margins add in squares (Newcombe's method).
    """
    z = NormalDist().inv_cdf(1 - error_rate)
    below, above = [], []
    for hit, total in zip(hits, rows, strict=True):
        recall = hit / total
        centre = (hit + z**2 / 2) / (total + z**2)
        margin = z * math.sqrt(hit * (1 - recall) + z**2 / 4) / (total + z**2)
        below.append(recall - (centre - margin))
        above.append(centre + margin - recall)
    # A score under chance is bad luck, not evidence: a coin would have reached 0.5.
    score = max(0.5, balanced_accuracy(hits, rows))
    return max(0.5, score - math.hypot(*below) / 2), min(1.0, score + math.hypot(*above) / 2)


def design_effect(surprises: np.ndarray, units: np.ndarray) -> float:
    """How many rows count as one, given each row's share of a score's error and its unit."""
    independent = np.square(surprises).sum()
    together = np.square(np.bincount(units, surprises)).sum()
    return max(1.0, float(together / independent)) if independent else 1.0


def standard_error(group_rows: Sequence[float]) -> float:
    """Of a balanced accuracy near chance, between the two smallest groups."""
    return math.sqrt(sum(1 / rows for rows in sorted(group_rows)[:2])) / 4


def lowest_provable(group_rows: Sequence[float]) -> float:
    """The upper bound that a code with no leak at all can expect from this many rows."""
    rows = sorted(group_rows)[:2]
    # The best of several adversaries scores about one standard error above chance by luck.
    luck = standard_error(rows)
    return bounds([min(1.0, 0.5 + luck) * n for n in rows], rows, ERROR_RATE)[1]
