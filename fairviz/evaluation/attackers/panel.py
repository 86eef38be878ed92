"""Freshly trained classifiers that try to recover the protected attribute."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fairviz.evaluation.attackers.examples import Examples, Predictor
from fairviz.evaluation.attackers.neighbours import fit_neighbours
from fairviz.evaluation.attackers.network import fit_network
from fairviz.evaluation.attackers.readers import fit_picky_reader, fit_reader
from fairviz.evaluation.attackers.trees import fit_boosted_trees
from fairviz.groups import cap_groups

_FAINTEST = 0.1  # variance that is scaled up; a few examples show no spread in some directions

OfCells = Literal["standard", "white", "standard and clues", "best clue"]
OfTexts = Literal["words", "letters", "meaning", "all of a text"]


@dataclass(frozen=True)
class Adversary:
    name: str
    fit: Callable[[Examples, int], Predictor]
    cost: float  # relative, for the progress bar
    sees: OfCells | OfTexts = "standard"
    most_rows: int | None = None

    @property
    def needs_clues(self) -> bool:
        return self.sees in ("standard and clues", "best clue")

    @property
    def needs_texts(self) -> bool:
        return self.sees in get_args(OfTexts)

    def rows_used(self, n_known: int) -> int:
        return min(n_known, self.most_rows or n_known)

    def likelihoods(self, known: Examples, unknown: np.ndarray, seed: int) -> np.ndarray:
        """(unknown rows, groups): how well each group explains a row, whatever its size."""
        if self.most_rows:
            most = self.most_rows // (known.labels.max() + 1)
            known = known.take(cap_groups(known.labels, most, seed))
        return self.fit(known, seed)(unknown) * len(known.labels) / np.bincount(known.labels)


def _fit_logistic(examples: Examples, seed: int) -> Predictor:
    # The rows were whitened together with the scored ones. A column that all but is the group then
    # carries their groups into the other columns, which whitening by the examples alone undoes.
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(examples.rows, rowvar=False)))
    scaling = (axes / np.sqrt(variances.clip(_FAINTEST))).astype(examples.rows.dtype)
    model = LogisticRegression(max_iter=1000, tol=1e-3).fit(
        examples.rows @ scaling, examples.labels
    )
    return lambda rows: model.predict_proba(rows @ scaling)


def _trust_the_shares(examples: Examples, seed: int) -> Predictor:
    usual = np.bincount(examples.labels) / len(examples.labels)
    return lambda shares: shares * usual


def _fit_forest(examples: Examples, seed: int) -> Predictor:
    n_samples = min(len(examples.rows), 8_000)
    forest = RandomForestClassifier(
        min_samples_leaf=5, max_samples=n_samples, n_jobs=-1, random_state=seed
    )
    return forest.fit(examples.rows, examples.labels).predict_proba


def _fit_svm(examples: Examples, seed: int) -> Predictor:
    svm = CalibratedClassifierCV(SVC(class_weight="balanced"), cv=2, ensemble=False)
    return svm.fit(examples.rows, examples.labels).predict_proba


def _fit_tree(examples: Examples, seed: int) -> Predictor:
    leaf_rows = max(5, len(examples.rows) // 300)
    tree = DecisionTreeClassifier(min_samples_leaf=leaf_rows, random_state=seed)
    return tree.fit(examples.rows, examples.labels).predict_proba


LOGISTIC = Adversary("Logistic regression", _fit_logistic, cost=0.1, sees="white")
NETWORK = Adversary("Neural network", fit_network, cost=2)
TREES = Adversary("Boosted trees", fit_boosted_trees, cost=1)
NEIGHBOURS = Adversary("Nearest neighbours", fit_neighbours, cost=0.6, most_rows=50_000)
# A code can bury what makes rows alike under a few loud directions, which whitening undoes.
WHITENED_NEIGHBOURS = replace(NEIGHBOURS, sees="white")
READER = Adversary("Reading the cells", fit_boosted_trees, cost=1, sees="standard and clues")
LOOKUP = Adversary(READER.name, _trust_the_shares, cost=0.01, sees="best clue")
STANDARD = (LOGISTIC, NETWORK, TREES, NEIGHBOURS, WHITENED_NEIGHBOURS, READER, LOOKUP)
WORD_READERS = (
    Adversary("Words and word pairs", fit_reader, cost=0.2, sees="words"),
    Adversary("The most telling words", fit_picky_reader, cost=0.1, sees="words"),
)
# Where there is free text, these join any panel that has `READER`.
TEXT_READERS = (
    *WORD_READERS,
    Adversary("Letter sequences", fit_reader, cost=0.5, sees="letters"),
    Adversary("Meaning of the text", fit_reader, cost=0.1, sees="meaning"),
    Adversary("All of the text together", fit_reader, cost=1, sees="all of a text"),
)
# With logistic regression, these are the noise-module paper's four classifiers.
CLASSICAL = (
    Adversary("Random forest", _fit_forest, cost=3, most_rows=30_000),
    Adversary("RBF SVM", _fit_svm, cost=2, most_rows=5_000),
    Adversary("Decision tree", _fit_tree, cost=0.5),
)
THOROUGH = (*STANDARD, *CLASSICAL)
