"""scikit-learn's checks, for the censors that take and return a table."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import fairviz
from fairviz.censors.repair import base, predictor, repairer, table_repair, training_table
from fairviz.evaluation.attackers.panel import NEIGHBOURS
from fairviz.evaluation.steering import attack_briefly, brief_curve

pytestmark = [pytest.mark.filterwarnings("ignore::fairviz.ThresholdWarning"), pytest.mark.plumbing]

ROWS = 60


class SuppliesGroups:
    """The checks know nothing of groups, and their tables are too small, so rows are repeated."""

    def fit(self, X, y=None):
        table = base._as_table(X)
        again = np.resize(np.arange(len(table)), ROWS if len(table) else 0)
        ranks = table.iloc[again, 0].astype(str).rank(method="first").to_numpy()
        y = None if y is None else np.asarray(y)[again]
        return super().fit(table.iloc[again], y, sensitive_features=ranks > ROWS / 2)


class CheckedTableRepair(SuppliesGroups, fairviz.TableRepair):
    pass


class CheckedDropProxies(SuppliesGroups, fairviz.DropProxies):
    pass


CENSORS = [CheckedTableRepair(0.9, epochs=1, noise_seed=0), CheckedDropProxies(0.9)]


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    """The checks fit a hundred times, and are about the interface."""

    def attack(reading, groups, n_scored, seed):
        return attack_briefly(reading, groups, ROWS // 2, seed, [NEIGHBOURS])

    def curve(snapshots, seed):
        return brief_curve(snapshots, ROWS // 2, seed)

    monkeypatch.setattr(predictor, "_MOST_STEPS", 1)
    monkeypatch.setattr(predictor, "_CHECKS", 1)
    monkeypatch.setattr(repairer, "_PROBED_ROWS", (ROWS, ROWS))
    monkeypatch.setattr(training_table, "attack", attack)
    monkeypatch.setattr(table_repair, "cross_fitted_curve", curve)


def exemptions(censor):
    reason = "without ids, a row's draws depend on its place in the batch"
    checks = ("check_methods_sample_order_invariance", "check_methods_subset_invariance")
    return dict.fromkeys(checks if censor.adds_noise else (), reason)


@parametrize_with_checks(CENSORS, expected_failed_checks=exemptions)
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", CENSORS, ids=repr)
def test_only_a_table_with_named_columns_leaves_their_names(estimator):
    table = pd.DataFrame(np.random.default_rng(0).random((ROWS, 3)), columns=list("abc"))
    censor = clone(estimator).set_params(random_state=0).fit(table)
    assert list(censor.feature_names_in_) == ["a", "b", "c"]
    assert not censor.changes_nothing  # or the checks would see only a copy
    assert not hasattr(censor.fit(table.to_numpy()), "feature_names_in_")
