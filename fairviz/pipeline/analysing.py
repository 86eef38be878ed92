"""The analysis that a recipient might run on a released table, beside the same on the original."""

import numpy as np
import pandas as pd

from fairviz.data.floats import holds_numbers
from fairviz.data.prepared import Prepared
from fairviz.evaluation.regression import Regression, common_labels, regress
from fairviz.groups import FEWEST_PEOPLE
from fairviz.model.release import Release
from fairviz.pipeline.task_model import high_outcome, line_of
from fairviz.store.figures import Analysis

_MOST_ROWS = 20_000
_MOST_CLASSES = 6


def analyse(release: Release, data: Prepared, strengths: np.ndarray) -> Analysis | None:
    """None without a target, or where the table itself is not returned."""
    if release.original is None or data.outcomes is None or data.dataset.kind == "text":
        return None
    rows = data.split.all[data.outcomes[data.split.all] >= 0][:_MOST_ROWS]
    people = _people(data)[rows]
    if data.amounts is not None:
        outcomes = [high_outcome(data)]
    elif len(data.outcome_names) == 2:
        outcomes = [1]
    else:
        outcomes = sorted(map(int, common_labels(data.outcomes[rows], people)[:_MOST_CLASSES]))
    if not outcomes:
        return None
    truth = data.outcomes[:, None] == outcomes if data.amounts is None else data.amounts[:, None]

    costed = data.costed_rows[data.outcomes[data.costed_rows] >= 0]
    means = pd.DataFrame(truth[costed]).groupby(data.groups.index[costed]).mean()
    sizes = pd.Series(_people(data)[costed]).groupby(data.groups.index[costed]).nunique()
    return Analysis(
        outcomes,
        _regression(release, data, rows, truth[rows], strengths),
        means[sizes >= FEWEST_PEOPLE].reindex(range(data.groups.n_groups)).to_numpy(float),
        None if data.amounts is None else line_of(data),
    )


def _regression(
    release: Release, data: Prepared, rows: np.ndarray, targets: np.ndarray, strengths: np.ndarray
) -> Regression:
    assert release.original is not None
    carried = _carried(data).iloc[rows].reset_index(drop=True)
    versions = release.original.drop(columns=list(release.texts)), release.before, release.after
    tables = [
        pd.concat([table.iloc[rows].reset_index(drop=True), carried], axis=1) for table in versions
    ]
    first_steps = np.searchsorted(strengths, release.levels[rows], side="right")
    # A carried label can be anything, such as a customer's name, so it is only held fixed.
    unnamed = [name for name, values in carried.items() if not holds_numbers(values)]
    return regress(tables, targets, first_steps, len(strengths), _people(data)[rows], unnamed)


def _carried(data: Prepared) -> pd.DataFrame:
    """Those that a recipient would put in a regression."""
    dataset = data.dataset
    others = [column.name for column in (dataset.target, dataset.ids) if column is not None]
    table = dataset.carried_values.drop(columns=others + dataset.carried_texts, errors="ignore")
    return table.reindex(dataset.features.index)


def _people(data: Prepared) -> np.ndarray:
    """Each row's person, as a number."""
    if data.dataset.ids is not None:
        return pd.factorize(data.dataset.ids)[0]
    people = data.groups.people
    return np.arange(len(data.features)) if people is None else people
