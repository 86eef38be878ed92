import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import fairviz
from tests.samples import bars

pytestmark = pytest.mark.filterwarnings("ignore::fairviz.ThresholdWarning")


def is_upright(images):
    squares = images.reshape(-1, 8, 8)
    return squares.mean(1).std(1) > squares.mean(2).std(1)


def fitted(X, groups):
    censor = fairviz.LatentFlow(0.5, n_components=4, epochs=60, batch_size=128, random_state=0)
    return censor.set_params(noise_seed=0).fit(X, sensitive_features=groups)


def test_a_small_group_is_redrawn_as_the_large_one_and_one_fit_serves_every_limit():
    images, groups = bars(1000)
    censor, (new, truth) = fitted(images, groups), bars(1500, seed=1)
    codes = censor.transform(new)
    redrawn = censor.inverse_transform(codes)
    assert is_upright(redrawn).mean() < 0.02 < 0.25 < is_upright(new).mean()
    assert np.abs(redrawn - new)[~truth].mean() < 0.05
    assert np.median(redrawn[truth].max(axis=1)) > 0.55  # an average of bars would be faint
    # Whoever holds the model must not find the moved codes by decoding and encoding them.
    drift = np.linalg.norm(censor.at(1.0).transform(redrawn) - codes, axis=1)
    assert roc_auc_score(truth, drift) == pytest.approx(0.5, abs=0.12)

    looser = [censor.at(limit).transform(new) for limit in (0.9, 1.0)]
    strict, middle, loose = (fairviz.audit(each, truth).leakage for each in (codes, *looser))
    assert strict < 0.68
    assert strict + 0.05 < middle <= 0.9 < 0.97 < loose


@pytest.mark.plumbing
def test_groups_of_equal_size_become_a_mix_of_both():
    censor, (new, truth) = fitted(*bars(1000, share=0.5)), bars(1500, share=0.5, seed=1)
    redrawn = is_upright(censor.inverse_transform(censor.transform(new)))
    assert redrawn[truth].mean() == pytest.approx(0.5, abs=0.08)
    assert redrawn[~truth].mean() == pytest.approx(0.5, abs=0.08)


def test_a_wrong_image_shape_is_refused():
    images, groups = bars(100)
    with pytest.raises(fairviz.InputError, match="make 64 numbers"):
        fairviz.LatentFlow(image_shape=(9, 9)).fit(images, sensitive_features=groups)
