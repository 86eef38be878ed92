import itertools

import numpy as np
import pytest

import fairviz
from fairviz.evaluation.bounds import parity_bound
from tests.samples import planted


@pytest.mark.parametrize("n_groups", [2, 5])
@pytest.mark.parametrize(("n_cells", "n_empty"), [(2, 0), (4, 0), (12, 7)])
@pytest.mark.parametrize("n_rows", [30, 2000])
def test_the_bound_holds_95_times_in_100(n_groups, n_cells, n_empty, n_rows):
    rng = np.random.default_rng(0)
    truth = np.pad(rng.dirichlet([8] * (n_cells - n_empty), n_groups), ((0, 0), (0, n_empty)))
    distance = max(np.abs(a - b).sum() / 2 for a, b in itertools.combinations(truth, 2))
    sizes = n_rows * np.arange(1, n_groups + 1)
    bounds = np.array([parity_bound(rng.multinomial(sizes, truth)) for _ in range(1000)])
    assert np.mean(bounds >= distance) >= 0.95
    assert np.median(bounds) < distance + 2.5 / np.sqrt(n_rows)


def test_the_observed_distance_alone_would_not_hold():
    rng = np.random.default_rng(0)
    truth = np.array([[0.5, 0.5], [0.3, 0.7]])
    seen = [parity_bound(rng.multinomial(500, truth), error_rate=1) for _ in range(1000)]
    assert np.mean(np.array(seen) >= 0.2) < 0.6


X, GROUPS, Y = planted(12_000)
TRAIN, TEST = slice(8000), slice(8000, None)


def fit(threshold, y=None, rows=TRAIN):
    censor = fairviz.CertifiedCells(threshold, batch_size=1024, epochs=25, random_state=0)
    return censor.fit(X[rows], y if y is None else y[rows], sensitive_features=GROUPS[rows])


def test_the_threshold_binds_the_certificate_and_the_cells_predict_the_target():
    loose, tight = fit(0.95, Y), fit(0.57, Y)
    bounds = [each.certify(X[TEST], sensitive_features=GROUPS[TEST]) for each in (loose, tight)]
    assert bounds[0] > 0.2 > 0.15 > bounds[1]
    cells = tight.transform(X[TEST])
    assert set(cells.sum(axis=1)) == {1}
    assert fairviz.audit(cells, GROUPS[TEST]).leakage <= (1 + bounds[1]) / 2
    assert (cells.T @ np.eye(2)[Y[TEST]]).max(axis=1).sum() / len(cells) > 0.82


def test_without_a_target_the_cells_cluster_the_rows():
    censor = fit(0.58)
    assert censor.certify(X[TEST], sensitive_features=GROUPS[TEST]) < 0.17
    assert censor.inverse_transform(censor.transform(X[TEST])).var(axis=0).sum() > 0.8


def test_too_few_rows_are_said():
    with pytest.warns(fairviz.ThresholdWarning, match="too few.*nearest"):
        fit(0.52, Y, slice(300))
