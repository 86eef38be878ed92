import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.task import fit_task_model, task_figures, variance_kept
from tests.samples import planted


def test_the_task_figures_agree_with_scikit_learn():
    X, _, y = planted(n_groups=3)
    scores = fit_task_model(Examples(X[:1000], y[:1000]), 2, 0)(X[1000:])
    figures = task_figures(scores, y[1000:], np.zeros(len(scores), int))
    assert figures.auc == pytest.approx(roc_auc_score(y[1000:], scores[:, 1]))
    assert figures.accuracy > 0.85 > figures.majority


def test_a_collapsed_code_keeps_nothing():
    X, _, _ = planted()
    assert variance_kept(X, X) == 1
    assert variance_kept(X, np.tile(X.mean(axis=0), (len(X), 1))) == pytest.approx(0)
