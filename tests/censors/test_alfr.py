import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import fairviz
from fairviz.adam import Optimizer
from fairviz.censors.training import dampening
from fairviz.errors import explain
from fairviz.evaluation.utility import variance_kept
from tests.samples import planted

X, GROUPS, _ = planted(2000)
TRAIN, TEST = slice(1200), slice(1200, None)


def fit(censor):
    return censor.set_params(random_state=0).fit(X[TRAIN], sensitive_features=GROUPS[TRAIN])


def leakage(censor):
    return fairviz.audit(censor.transform(X[TEST]), GROUPS[TEST]).leakage


@pytest.mark.parametrize(
    "censor", [fairviz.AlfrDS(n_components=5), fairviz.Alfr(n_components=5, alpha=2)], ids=repr
)
def test_hides_the_group_that_an_autoencoder_shows(censor):
    assert leakage(fit(fairviz.Autoencoder(n_components=5, epochs=30))) > 0.85
    assert leakage(fit(censor)) < 0.65
    assert variance_kept(X[TEST], censor.inverse_transform(censor.transform(X[TEST]))) > 0.4


@pytest.mark.parametrize(
    ("guesses", "truth", "balanced", "delta"),
    [
        ([0, 0, 0, 1], [0, 0, 0, 1], False, 1),
        ([0, 0, 0, 0], [0, 0, 0, 1], False, 0),
        ([0, 0, 1, 1], [0, 0, 0, 1], False, 0),
        ([0, 0, 1, 1], [0, 0, 0, 1], True, 2 / 3),
        ([0, 0, 0, 1], [0, 0, 1, 1], False, 0.5),
        ([0, 0, 0, 0], [0, 0, 0, 0], False, 0),
    ],
)
def test_dampening_is_the_papers(guesses, truth, balanced, delta):
    found, _ = dampening(torch.eye(2)[guesses], torch.tensor(truth), balanced=balanced)
    assert found == pytest.approx(delta)


def test_three_stages_share_the_epochs_without_a_threshold():
    stages = [row["stage"] for row in fit(fairviz.AlfrDS(epochs=6)).history_]
    assert stages == [1, 1, 2, 2, 3, 3]


def test_stops_at_the_first_stage_that_meets_the_threshold():
    censor = fit(fairviz.AlfrDS(0.9))
    assert (censor.stage_, censor.validation_report_.verdict) == (1, "met")


def test_a_missed_threshold_is_said_and_the_least_leaky_stage_kept():
    with pytest.warns(fairviz.ThresholdWarning, match="None of 2 stage"):
        censor = fit(fairviz.AlfrDS(0.5, n_stages=2, epochs=4))
    assert censor.validation_report_.leakage == min(r.leakage for r in censor.stage_reports_)


def test_no_stage_starts_after_the_deadline():
    assert fit(fairviz.AlfrDS(max_seconds=0, epochs=6)).stage_ == 1


def test_the_literal_rule_trains():
    history = fit(fairviz.AlfrDS.literal(epochs=30, adversary="logistic")).history_
    assert history[-1]["error"] < history[0]["error"]


def test_a_diverging_loss_fails_with_a_reason():
    with pytest.raises(fairviz.TrainingError, match="NaN or infinite in epoch"):
        fit(fairviz.Autoencoder(learning_rate=1e30, epochs=3))


def test_the_optimizer_is_adam():
    ours, theirs = (torch.ones(5, requires_grad=True) for _ in range(2))
    optimizer, adam = Optimizer([ours], 0.1), torch.optim.Adam([theirs], 0.05, (0.5, 0.999))
    for _ in range(5):
        optimizer.descend((ours**3 * torch.arange(5)).sum(), torch.tensor(0.5))
        adam.zero_grad()
        (theirs**3 * torch.arange(5)).sum().backward()
        adam.step()
    np.testing.assert_allclose(ours.detach(), theirs.detach(), rtol=1e-5)


def test_a_step_never_reads_a_number_back_from_the_device():
    class Reads(TorchDispatchMode):
        count = 0

        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            self.count += operation is torch.ops.aten._local_scalar_dense.default
            return operation(*args, **kwargs or {})

    def reads(batch_size):
        with Reads() as mode:
            fit(fairviz.AlfrDS(epochs=3, batch_size=batch_size))
        return mode.count

    assert 0 < reads(600) == reads(100)


def test_running_out_of_device_memory_is_explained():
    assert "The GPU ran out" in explain(torch.OutOfMemoryError("CUDA out of memory. Tried to…"))
