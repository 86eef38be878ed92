"""The attacker that sees one column, and keeps a table of counts. It takes no time."""

import numpy as np

from fairviz.groups import Groups


def counted_likelihoods(cells: np.ndarray, groups: Groups, halves: list[np.ndarray]) -> np.ndarray:
    """(rows, groups), each half of the rows from the other's counts. `cells` are from 0."""
    likelihoods = np.zeros((len(cells), groups.n_groups))
    for known, scored in (halves, halves[::-1]):
        counts = np.full((cells.max() + 1, groups.n_groups), 1e-3)
        np.add.at(counts, (cells[known], groups.index[known]), 1)
        likelihoods[scored] = (counts / counts.sum(axis=0))[cells[scored]]
    return likelihoods
