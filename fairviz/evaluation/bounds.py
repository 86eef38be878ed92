"""Confidence bounds on balanced accuracy, and the certificate that bounds every model at once."""

import itertools
import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from fairviz.groups import Groups

ERROR_RATE = 0.05
# In standard errors of the rows learned from. `benchmarks.verdicts` checks that it is enough.
_UNLEARNED = 1.75
_LUCK = 1.4  # standard errors by which the best of several adversaries beats chance on no leak

GroupRows = Sequence[float] | np.ndarray


def balanced_accuracy(hits: Sequence[float], rows: Sequence[float]) -> float:
    return (hits[0] / rows[0] + hits[1] / rows[1]) / 2


def wilson(hits: float, rows: float, error_rate: float) -> tuple[float, float]:
    """One-sided lower and upper bounds on a share."""
    z = NormalDist().inv_cdf(1 - error_rate)
    centre = (hits + z**2 / 2) / (rows + z**2)
    margin = z * math.sqrt(hits * (1 - hits / rows) + z**2 / 4) / (rows + z**2)
    return centre - margin, centre + margin


def bounds(hits: Sequence[float], rows: Sequence[float], error_rate: float) -> tuple[float, float]:
    """One-sided lower and upper bounds, from Wilson's interval on each group's recall.

    The two recalls' margins add in squares (Newcombe's method).
    """
    below, above = [], []
    for hit, total in zip(hits, rows, strict=True):
        lower, upper = wilson(hit, total, error_rate)
        below.append(hit / total - lower)
        above.append(upper - hit / total)
    score = balanced_accuracy(hits, rows)
    return max(0.5, score - math.hypot(*below) / 2), min(1.0, score + math.hypot(*above) / 2)


def design_effect(surprises: np.ndarray, units: np.ndarray) -> float:
    """How many rows count as one, given each row's share of a score's error and its unit."""
    independent = np.square(surprises).sum()
    together = np.square(np.bincount(units, surprises)).sum()
    return max(1.0, float(together / independent)) if independent else 1.0


def standard_error(group_rows: GroupRows) -> float:
    """Of a balanced accuracy near chance, between the two smallest groups."""
    return math.sqrt(sum(1 / rows for rows in sorted(group_rows)[:2])) / 4


def learning_allowance(group_rows: GroupRows) -> float:
    """How much of a leak can go unfound by adversaries that learn from this many rows."""
    return _UNLEARNED * standard_error(group_rows)


def lowest_provable(scored_rows: GroupRows, known_rows: GroupRows) -> float:
    """The lowest threshold that a code with no leak at all can expect to meet."""
    rows = sorted(scored_rows)[:2]
    lucky = min(1.0, 0.5 + _LUCK * standard_error(rows))
    upper = bounds([lucky * n for n in rows], rows, ERROR_RATE)[1]
    return min(1.0, upper + learning_allowance(known_rows))


def sampling_margin(rows_a: float, rows_b: float, error_rate: float = ERROR_RATE) -> float:
    return math.sqrt((1 / rows_a + 1 / rows_b) * math.log(1 / error_rate) / 2)


def lowest_certifiable(group_rows: np.ndarray) -> float:
    """The threshold that cells with no leak at all can expect to be certified for."""
    # Chance alone makes the groups' cells differ by about half the margin.
    return min(1.0, 0.5 + 1.5 * sampling_margin(*sorted(group_rows)[:2]) / 2)


def parity_bound(counts: np.ndarray, error_rate: float = ERROR_RATE) -> float:
    """An upper bound on the largest total-variation distance between two rows of (groups, cells).

    The pair of groups and the set of cells that attain the true distance are fixed before any
    row is drawn. So Hoeffding's inequality is needed once, however many cells or groups there are.
    """
    rows = counts.sum(axis=1)
    if not rows.all():
        return 1.0
    shares = counts / rows[:, None]
    bounds = (
        np.abs(shares[a] - shares[b]).sum() / 2 + sampling_margin(rows[a], rows[b], error_rate)
        for a, b in itertools.combinations(range(len(counts)), 2)
    )
    return min(1.0, float(max(bounds)))


def cell_counts(cells: np.ndarray, groups: Groups, n_cells: int) -> np.ndarray:
    """(groups, cells), scaled to the number of independent rows that each group is worth.

    Hoeffding's inequality for a weighted mean of units needs just that number.
    """
    pairs = groups.index * n_cells + cells
    counts = np.bincount(pairs, minlength=groups.n_groups * n_cells).reshape(-1, n_cells)
    if groups.units is None:
        return counts
    return counts * (groups.independent_counts / groups.counts.clip(1))[:, None]
