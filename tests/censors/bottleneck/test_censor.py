import numpy as np
import pytest

import fairviz
from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.task import fit_task_model, variance_kept
from fairviz.store.model_file import dump_censor, load_censor
from tests.samples import planted

TRAIN, TEST = slice(4000), slice(4000, None)


def fit(X, groups, y=None, threshold=0.62, **parameters):
    censor = fairviz.NoisyBottleneck(threshold, noise_seed=0, random_state=0, **parameters)
    return censor.fit(X[TRAIN], None if y is None else y[TRAIN], sensitive_features=groups[TRAIN])


def audit(codes, groups):
    return fairviz.audit(codes[TEST], groups[TEST], known=(codes[TRAIN], groups[TRAIN]))


def kept(censor, X):
    return variance_kept(X[TEST], censor.inverse_transform(censor.transform(X[TEST])))


def test_meets_the_threshold_for_three_groups_and_keeps_the_data():
    X, groups, _ = planted(6000, n_groups=3)
    censor = fit(X, groups)
    assert fairviz.audit(X[TEST], groups[TEST]).leakage > 0.88
    assert censor.validation_report_.verdict == "met"
    assert audit(censor.transform(X), groups).leakage <= 0.62
    assert kept(censor, X) > 0.55
    assert {"dampening", "adversary", "error"} <= set(censor.history_[0])


def test_keeps_the_target_first_even_if_some_rows_lack_it():
    X, groups, y = planted(6000)
    codes = fit(X, groups, np.where(np.arange(6000) % 3, y, np.nan), epochs=40).transform(X)
    assert audit(codes, groups).leakage <= 0.62
    predicted = fit_task_model(Examples(codes[TRAIN], y[TRAIN]), 2, 0)(codes[TEST]).argmax(axis=1)
    assert np.mean(predicted == y[TEST]) > 0.84


def test_swaps_a_small_group_that_stands_apart(tmp_path):
    rng = np.random.default_rng(0)
    cluster = rng.integers(6, size=6000)
    X, groups = 4 * np.eye(6)[cluster] + rng.normal(0, 0.5, (6000, 6)), cluster == 0
    censor = fit(X, groups, threshold=0.65, epochs=30)
    assert censor.code_.swap is not None
    assert (
        audit(censor.transform(X), groups).leakage
        < 0.62
        < 0.95
        < fairviz.audit(X[TEST], groups[TEST]).leakage
    )
    restored = censor.inverse_transform(censor.transform(X))
    assert np.mean((restored.argmax(axis=1) == cluster)[~groups]) > 0.95
    ids = np.arange(6000)
    keyed = censor.transform(X, ids=ids, key="k")[::-7]
    np.testing.assert_allclose(censor.transform(X[::-7], ids=ids[::-7], key="k"), keyed, atol=1e-4)
    (tmp_path / "model").write_bytes(dump_censor(censor))
    reopened = load_censor(tmp_path / "model")[0].set_params(noise_seed=0)
    np.testing.assert_array_equal(reopened.transform(X), censor.transform(X))


def test_a_wide_code_that_neighbours_see_through_is_never_called_met():
    rng = np.random.default_rng(0)
    film = rng.integers(1000, size=6000)
    X, groups = rng.normal(size=(1000, 100))[film] + rng.normal(size=(6000, 100)), film % 2
    with pytest.warns(fairviz.ThresholdWarning, match="nearest-neighbour.*strict=True"):
        lax = fit(X, groups, threshold=0.7, epochs=3, strict=False)
    assert lax.validation_report_.verdict == "not met"
    strict = fit(X, groups, threshold=0.7, epochs=3)
    assert strict.validation_report_.verdict == "met"
    assert kept(lax, X) > kept(strict, X) > 0.1


def test_too_few_rows_give_the_nearest_threshold_that_can_be_proven():
    X, groups, _ = planted(400)
    with pytest.warns(fairviz.ThresholdWarning, match=r"too few to prove.*nearest .* is 0\.[67]"):
        censor = fit(X, groups, threshold=0.52, epochs=100)
    assert censor.validation_report_.verdict != "met"
