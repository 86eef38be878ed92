"""Which columns give the group away by themselves, by an attacker that only counts."""

import numpy as np
import pandas as pd

from fairviz.evaluation.contests import guessing_contests
from fairviz.evaluation.report import AuditReport
from fairviz.groups import Groups

_BINS = 10


def counted_likelihoods(cells: np.ndarray, groups: Groups, halves: list[np.ndarray]) -> np.ndarray:
    """(rows, groups), each half of the rows from the other's counts. `cells` are from 0."""
    likelihoods = np.zeros((len(cells), groups.n_groups))
    for known, scored in (halves, halves[::-1]):
        counts = np.full((cells.max() + 1, groups.n_groups), 1e-3)
        np.add.at(counts, (cells[known], groups.index[known]), 1)
        likelihoods[scored] = (counts / counts.sum(axis=0))[cells[scored]]
    return likelihoods


def telling_columns(table: pd.DataFrame, groups: Groups) -> dict[str, AuditReport]:
    """Those that surely tell something, the most telling first."""
    halves, found = groups.split((1, 1), 0), {}
    for name, values in table.items():
        if values.dtype.kind in "iufMm" and values.nunique() > _BINS:
            values = np.ceil(values.rank(pct=True) * _BINS)
        likelihoods = counted_likelihoods(pd.factorize(values)[0] + 1, groups, halves)
        contests = list(guessing_contests("Counts", len(halves[0]), False, likelihoods, groups))
        found[name] = AuditReport(contests, len(table), float(groups.counts.max() / len(table)))
    ranked = sorted(found, key=lambda name: -found[name].leakage)
    return {name: found[name] for name in ranked if found[name].lower > 0.5}
