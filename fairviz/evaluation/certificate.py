"""A bound on what any model at all can do with a code of a few cells."""

import itertools
import math

import numpy as np

from fairviz.evaluation.bounds import ERROR_RATE
from fairviz.groups import Groups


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
