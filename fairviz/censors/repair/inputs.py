"""Which columns a repair reads, so that a change in any other changes nothing else."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import chi2

from fairviz.censors.repair.screening import coarse_tokens, dependence
from fairviz.censors.repair.training_table import TrainingTable

_BY_CHANCE = 0.002  # that a column which says nothing is taken for an input


def needed_inputs(data: TrainingTable) -> list[int]:
    """The repaired columns, and those that help to predict them, the groups or the target."""
    repaired, others, people = data.telling, data.harmless, data.groups.first_of_each_unit()
    schema, tokens = data.schema.take(others), data.tokens[people][:, others]
    questions, is_needed = list(_things_to_predict(data)), np.zeros(len(others), bool)
    for labels in questions:
        statistic, freedom = dependence(schema, tokens, labels[people])
        is_needed |= chi2.sf(statistic, freedom) < _BY_CHANCE / len(questions)
    inputs = sorted(
        [*repaired, *(n for n, needed in zip(others, is_needed, strict=True) if needed)]
    )
    if data.screen.leak(inputs) < data.screen.leak(data.all_columns) - data.luck:
        return data.all_columns  # some say something only together
    return inputs


def _things_to_predict(data: TrainingTable) -> Iterator[np.ndarray]:
    groups = data.groups
    yield groups.index
    if data.target:
        yield data.target.classes + 1
    for number in data.telling:
        cells = coarse_tokens(data.schema.columns[number], data.tokens[:, number])
        yield cells
        yield cells * groups.n_groups + groups.index
