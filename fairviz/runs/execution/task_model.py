"""A fresh model of a run's target, and its figures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairviz.data.prepared import Prepared
from fairviz.evaluation.attackers.examples import Examples, Predictor
from fairviz.evaluation.task import (
    TaskFigures,
    classical_accuracies,
    fit_amount_model,
    fit_task_model,
    task_figures,
    variance_kept,
)

_MOST_ROWS = 100_000  # to learn from


def fit_scorer(data: Prepared, codes: np.ndarray, rows: np.ndarray) -> Predictor:
    """From the codes of `rows`. It scores each outcome, and the highest score is its answer.

    For an amount, the outcomes are low and high, and the scores say how far below and above the
    line between them the amount is predicted to lie.
    """
    assert data.outcomes is not None
    examples = Examples(codes, data.outcomes[rows], data.groups.take(rows).units)
    known = np.flatnonzero(examples.labels >= 0)[:_MOST_ROWS]
    if data.amounts is None:
        return fit_task_model(examples.take(known), len(data.outcome_names), 0)
    predict = fit_amount_model(codes[known], data.amounts[rows[known]] - _line(data), 0)
    return lambda new: predict(new)[:, None] * np.array([-1.0, 1.0])


def task_scores(
    data: Prepared, codes: np.ndarray, releases: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """The scores of each release, by a model that learns from the training rows' codes."""
    if data.outcomes is None:
        return []
    rows = learning_rows(data)
    score = fit_scorer(data, codes[rows], rows)
    return [score(release) for release in releases]


def learning_rows(data: Prepared) -> np.ndarray:
    return _labelled(data, data.split.training)[:_MOST_ROWS]


def task_on(data: Prepared, scores: np.ndarray, part: np.ndarray) -> TaskFigures:
    """`scores` are those of `part`."""
    assert data.outcomes is not None
    scored, answers = _labelled(data, part), scores[data.outcomes[part] >= 0]
    figures = task_figures(answers, data.outcomes[scored], data.groups.index[scored])
    if data.amounts is None:
        return figures
    predicted = answers[:, 1:].astype(float) + _line(data)
    return replace(figures, r2=variance_kept(data.amounts[scored, None], predicted))


def with_classifiers(
    figures: TaskFigures, data: Prepared, codes: np.ndarray, part: np.ndarray
) -> TaskFigures:
    """For a thorough audit."""
    assert data.outcomes is not None
    known, scored = _labelled(data, data.split.training), _labelled(data, part)
    parts = [(codes[rows], data.outcomes[rows]) for rows in (known, scored)]
    return replace(figures, by_classifier=classical_accuracies(*parts))


def _labelled(data: Prepared, rows: np.ndarray) -> np.ndarray:
    assert data.outcomes is not None
    return rows[data.outcomes[rows] >= 0]


def _line(data: Prepared) -> float:
    """Halfway between the highest low amount and the lowest high one."""
    assert data.amounts is not None
    return (
        float(data.amounts[data.outcomes == 0].max() + data.amounts[data.outcomes == 1].min()) / 2
    )
