"""A fresh model of a run's target, and its figures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier

from fairviz.data.prepared import Prepared
from fairviz.errors import InputError
from fairviz.evaluation.attackers.examples import Examples, Predictor, distinct_rows
from fairviz.evaluation.task import (
    TaskFigures,
    classical_accuracies,
    fit_amount_model,
    fit_task_model,
    task_figures,
    variance_kept,
)

_MOST_ROWS = 100_000  # to learn from
_BLOCK_ROWS = 150_000


@dataclass(frozen=True)
class TaskRows:
    numbers: np.ndarray
    frame: Callable[[], pd.DataFrame] | None = None  # the same rows, for the user's own model

    def take(self, rows: np.ndarray) -> "TaskRows":
        frame = self.frame
        return TaskRows(self.numbers[rows], frame and (lambda: frame().iloc[rows]))


Scorer = Callable[[TaskRows], np.ndarray]


def fit_scorer(data: Prepared, shown: TaskRows, rows: np.ndarray, estimator: Any = None) -> Scorer:
    """From what is shown of `rows`. It scores each outcome, and the highest score is its answer.

    For an amount, the outcomes are low and high, and the scores say how far below and above the
    line between them the amount is predicted to lie.
    """
    assert data.outcomes is not None
    if estimator is not None:
        return _fit_users_model(estimator, data, shown, rows)
    if data.amounts is None:
        examples = Examples(shown.numbers, data.outcomes[rows], data.groups.take(rows).units)
        classify = fit_task_model(examples, len(data.outcome_names), 0)
        return lambda new: _once_each(classify, new.numbers)
    predict = fit_amount_model(shown.numbers, data.amounts[rows] - line_of(data), 0)
    return lambda new: _sides(data, _once_each(predict, new.numbers))


def _once_each(predict: Predictor, rows: np.ndarray) -> np.ndarray:
    """Block by block, since a model makes several copies of what it is given."""
    blocks = map(distinct_rows, np.array_split(rows, len(rows) // _BLOCK_ROWS + 1))
    return np.concatenate([predict(distinct)[places] for distinct, places in blocks])


def _sides(data: Prepared, above_line: np.ndarray) -> np.ndarray:
    return above_line[:, None] * _signs(data)


def _signs(data: Prepared) -> np.ndarray:
    """Of an amount's two outcomes: -1 for the low one."""
    return np.where(np.arange(2) == high_outcome(data), 1.0, -1.0)


def high_outcome(data: Prepared) -> int:
    assert data.amounts is not None and data.outcomes is not None
    return int(data.outcomes[np.nanargmax(data.amounts)])


def check_task_model(estimator: Any, data: Prepared) -> None:
    if estimator is None:
        return
    if not (isinstance(estimator, BaseEstimator) and hasattr(estimator, "predict")):
        raise InputError(f"Got task_model={estimator!r}; expected a scikit-learn estimator.")
    if data.outcomes is None:
        raise InputError("A task_model needs a target to predict.")
    if is_classifier(estimator) != (data.amounts is None):
        kind, needed = (
            ("classes", "classifier") if data.amounts is None else ("amounts", "regressor")
        )
        raise InputError(f"The target holds {kind}, so task_model must be a {needed}.")


def _fit_users_model(estimator: Any, data: Prepared, shown: TaskRows, rows: np.ndarray) -> Scorer:
    """On the frame or, if it cannot take that, on the numbers."""
    assert data.outcomes is not None and shown.frame is not None
    truth = (data.outcomes if data.amounts is None else data.amounts)[rows]
    try:
        model, takes_frame = clone(estimator).fit(shown.frame(), truth), True
    except (ValueError, TypeError) as refusal:
        try:
            model, takes_frame = clone(estimator).fit(shown.numbers, truth), False
        except (ValueError, TypeError) as error:
            raise InputError(f"The task_model cannot be fitted: {refusal}") from error

    def score(new: TaskRows) -> np.ndarray:
        inputs = new.frame() if takes_frame and new.frame else new.numbers
        if data.amounts is not None:
            return _sides(data, model.predict(inputs) - line_of(data))
        scores = np.full((len(inputs), len(data.outcome_names)), np.finfo(np.float32).min / 4)
        scores[:, model.classes_] = _class_scores(model, inputs)
        return scores

    return score


def _class_scores(model: Any, inputs: Any) -> np.ndarray:
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(inputs))
    if hasattr(model, "decision_function"):
        margins = model.decision_function(inputs)
        return margins if margins.ndim == 2 else np.c_[-margins, margins]
    return np.asarray(model.predict(inputs)[:, None] == model.classes_, float)


def learning_rows(data: Prepared) -> np.ndarray:
    return _labelled(data, data.split.training)[:_MOST_ROWS]


def task_on(data: Prepared, scores: np.ndarray, part: np.ndarray, folds: np.ndarray) -> TaskFigures:
    """`scores` and `folds` are those of the rows in `part`."""
    assert data.outcomes is not None
    figures = task_figures(scores, data.outcomes[part], folds)
    if data.amounts is None:
        return figures
    is_known = data.outcomes[part] >= 0
    predicted = scores[is_known, 1:].astype(float) * _signs(data)[1] + line_of(data)
    return replace(figures, r2=variance_kept(data.amounts[part[is_known], None], predicted))


def with_classifiers(figures: TaskFigures, data: Prepared, numbers: np.ndarray) -> TaskFigures:
    """For a thorough audit. `numbers` are those of the learning rows, and then of the test rows."""
    assert data.outcomes is not None
    learn, outcomes = learning_rows(data), data.outcomes[data.split.test]
    known, scored = np.split(numbers, [len(learn)])
    parts = (known, data.outcomes[learn]), (scored[outcomes >= 0], outcomes[outcomes >= 0])
    return replace(figures, by_classifier=classical_accuracies(*parts))


def _labelled(data: Prepared, rows: np.ndarray) -> np.ndarray:
    assert data.outcomes is not None
    return rows[data.outcomes[rows] >= 0]


def line_of(data: Prepared) -> float:
    """Halfway between the highest low amount and the lowest high one."""
    assert data.amounts is not None
    low, high = (data.amounts[data.outcomes == outcome] for outcome in np.argsort(_signs(data)))
    return float(low.max() + high.min()) / 2
