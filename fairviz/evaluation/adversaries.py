"""Freshly trained classifiers that try to recover the protected attribute."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fairviz.evaluation.neighbours import fit_neighbours
from fairviz.evaluation.network import fit_network
from fairviz.groups import cap_groups, deal

Predictor = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Adversary:
    name: str
    fit: Callable[[np.ndarray, np.ndarray, int], Predictor]
    cost: float  # relative, for the progress bar
    linear: bool = False
    most_rows: int | None = None

    def likelihoods(
        self, known: np.ndarray, groups: np.ndarray, unknown: np.ndarray, seed: int
    ) -> np.ndarray:
        """(unknown rows, groups): how well each group explains a row, whatever its size."""
        if self.most_rows:
            rows = cap_groups(groups, self.most_rows // (groups.max() + 1), seed)
            known, groups = known[rows], groups[rows]
        return self.fit(known, groups, seed)(unknown) * len(groups) / np.bincount(groups)


def _fit_logistic(rows: np.ndarray, labels: np.ndarray, seed: int) -> Predictor:
    return LogisticRegression(max_iter=1000, tol=1e-3).fit(rows, labels).predict_proba


def fit_boosted_trees(rows: np.ndarray, labels: np.ndarray, seed: int) -> Predictor:
    learning, stopping = deal(labels, (0.88, 0.12), seed)
    model = HistGradientBoostingClassifier(
        max_iter=200,
        max_bins=255 if rows.shape[1] <= 128 else 31,
        max_leaf_nodes=int(np.clip(len(rows) // 400, 6, 31)),
        l2_regularization=1.0,
        early_stopping=len(stopping) > 0,
        n_iter_no_change=8,
        tol=1e-4,
        random_state=seed,
    )
    if not len(stopping):
        return model.fit(rows, labels).predict_proba
    model.fit(rows[learning], labels[learning], X_val=rows[stopping], y_val=labels[stopping])
    return model.predict_proba


def _fit_forest(rows: np.ndarray, labels: np.ndarray, seed: int) -> Predictor:
    forest = RandomForestClassifier(
        min_samples_leaf=5, max_samples=min(len(rows), 8_000), n_jobs=-1, random_state=seed
    )
    return forest.fit(rows, labels).predict_proba


def _fit_svm(rows: np.ndarray, labels: np.ndarray, seed: int) -> Predictor:
    svm = CalibratedClassifierCV(SVC(class_weight="balanced"), cv=2, ensemble=False)
    return svm.fit(rows, labels).predict_proba


def _fit_tree(rows: np.ndarray, labels: np.ndarray, seed: int) -> Predictor:
    tree = DecisionTreeClassifier(min_samples_leaf=max(5, len(rows) // 300), random_state=seed)
    return tree.fit(rows, labels).predict_proba


LOGISTIC = Adversary("Logistic regression", _fit_logistic, cost=0.1, linear=True)
NETWORK = Adversary("Neural network", fit_network, cost=2)
TREES = Adversary("Boosted trees", fit_boosted_trees, cost=1)
NEIGHBOURS = Adversary("Nearest neighbours", fit_neighbours, cost=0.6, most_rows=50_000)
STANDARD = (
    LOGISTIC,
    NETWORK,
    TREES,
    NEIGHBOURS,
)
# With logistic regression, these are the noise-module paper's four classifiers.
CLASSICAL = (
    Adversary("Random forest", _fit_forest, cost=3, most_rows=30_000),
    Adversary("RBF SVM", _fit_svm, cost=2, most_rows=5_000),
    Adversary("Decision tree", _fit_tree, cost=0.5),
)
THOROUGH = (*STANDARD, *CLASSICAL)
