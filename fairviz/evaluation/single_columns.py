"""Which columns give the group away by themselves, by an attacker that only counts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.encoding import texts_of
from fairviz.evaluation.bounds import ERROR_RATE
from fairviz.evaluation.contests import guessing_contests
from fairviz.evaluation.report import ColumnLeak
from fairviz.evaluation.verdict import Judgement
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


def telling_columns(
    table: pd.DataFrame, groups: Groups, texts: Sequence[str] = ()
) -> list[ColumnLeak]:
    """Those that surely tell something, the most telling first. `texts` are read word by word."""
    halves, found = groups.split((1, 1), 0), []
    majority = float(groups.counts.max() / len(table))
    for name, values in table.items():
        progress.report(0)
        if name in texts:
            likelihoods = _word_likelihoods(texts_of(values), groups, halves)
        elif _chance_of_luck(cells := _cells(values), groups) < ERROR_RATE / table.shape[1]:
            likelihoods = counted_likelihoods(cells, groups, halves)
        else:
            continue  # or among hundreds of columns, some would seem to tell
        contests = guessing_contests("Counts", len(halves[0]), False, likelihoods, groups)
        judged = Judgement(contests, len(table), majority)
        if judged.lower > 0.5:
            found.append(ColumnLeak(name, judged.leakage, judged.lower, judged.upper))
    return sorted(found, key=lambda each: -each.leakage)


def _cells(values: pd.Series) -> np.ndarray:
    if values.dtype.kind in "iufMm" and values.nunique() > _BINS:
        values = np.ceil(values.rank(pct=True) * _BINS)
    cells: np.ndarray = pd.factorize(values)[0] + 1
    return cells


def _chance_of_luck(cells: np.ndarray, groups: Groups) -> float:
    """That cells which have nothing to do with the groups would be spread so unevenly."""
    from scipy.stats import chi2_contingency, contingency  # slow to load

    return float(chi2_contingency(contingency.crosstab(cells, groups.index).count).pvalue)


def _word_likelihoods(texts: list[str], groups: Groups, halves: list[np.ndarray]) -> np.ndarray:
    """As `counted_likelihoods`, with a text's words taken to be independent (naive Bayes)."""
    from sklearn.feature_extraction.text import HashingVectorizer  # slow to load

    reader = HashingVectorizer(n_features=2**18, binary=True, norm=None, alternate_sign=False)
    words, members = reader.transform(texts), np.eye(groups.n_groups)[groups.index]
    logs = np.zeros(members.shape)
    for known, scored in (halves, halves[::-1]):
        seen = np.flatnonzero(words[known].getnnz(axis=0))
        counts = words[known][:, seen].T @ members[known] + 1
        logs[scored] = words[scored][:, seen] @ np.log(counts / counts.sum(axis=0))
    likelihoods: np.ndarray = np.exp(logs - logs.max(axis=1, keepdims=True))
    return likelihoods
