from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, mse_loss

import fairviz
from fairviz.censors.shared.rows import Batch
from fairviz.censors.stacked.base import Game
from fairviz.errors import explain
from fairviz.evaluation.task import variance_kept
from fairviz.nn import backprop
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer
from fairviz.nn.training import dampening
from tests.samples import planted

X, GROUPS, _ = planted(2000)
TRAIN, TEST = slice(1200), slice(1200, None)


def fit(censor):
    return censor.set_params(random_state=0).fit(X[TRAIN], sensitive_features=GROUPS[TRAIN])


def leakage(censor):
    return fairviz.audit(censor.transform(X[TEST]), GROUPS[TEST]).leakage


@pytest.fixture(scope="module")
def autoencoders_leak():
    return leakage(fit(fairviz.Autoencoder(n_components=5, epochs=30)))


@pytest.mark.parametrize(
    "censor", [fairviz.AlfrDS(n_components=5), fairviz.Alfr(n_components=5, alpha=2)], ids=repr
)
def test_hides_the_group_that_an_autoencoder_shows(censor, autoencoders_leak):
    assert autoencoders_leak > 0.85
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


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("stabilize", [True, False])
def test_the_written_out_gradients_are_those_of_the_papers_losses(balanced, stabilize):
    generator = torch.Generator().manual_seed(0)
    encoder, decoder = (Network(s, generator, shortcut=stabilize) for s in ([8, 9, 4], [4, 9, 8]))
    adversary = Network([4, 7, 6, 3], generator)
    rows, weights = torch.tensor(X[:200], dtype=torch.float32), torch.tensor([0.5, 1, 2])
    still = SimpleNamespace(step=lambda *_: None)  # leaves the gradients in place
    game = Game(encoder, decoder, still, [(adversary, still)], weights, stabilize)
    codes = game.encode(rows)
    logits = adversary(codes)
    groups = (logits - logits.mean(0)).argmax(1)
    groups[:150] = logits[:150].argmax(1)

    delta, _ = dampening(logits.detach(), groups, balanced=balanced)
    error = mse_loss(decoder(codes), rows)
    confusion = cross_entropy(logits, groups, weights if balanced else None)
    actors = encoder.tensors + decoder.tensors
    expected = torch.autograd.grad(error - 2 * delta * confusion, actors, retain_graph=True)
    expected += torch.autograd.grad(confusion, adversary.tensors)

    figures = fairviz.AlfrDS(balanced=balanced)._step(
        game, rows, Batch(None, rows, groups, None, 1.0)
    )
    assert figures["dampening"] == delta > 0
    torch.testing.assert_close(figures["error"], error)
    torch.testing.assert_close([each.grad for each in actors + adversary.tensors], list(expected))


@pytest.mark.parametrize("shortcut", [True, False])
def test_wide_layers_get_nearly_the_same_gradients_in_half_precision(monkeypatch, shortcut):
    generator = torch.Generator().manual_seed(0)
    network, found = Network([40, 256, 784], generator, shortcut=shortcut), []
    rows, slope = (torch.randn(64, width, generator=generator) for width in (40, 784))
    for is_native in (False, True):
        monkeypatch.setattr("torch.cpu.get_capabilities", {"avx512_bf16": is_native}.copy)
        with torch.no_grad():
            output, back = backprop.through(network, rows)
            found.append([output, back(slope), *(each.grad.clone() for each in network.tensors)])
    assert not torch.equal(found[0][0], found[1][0])
    for whole, halved in zip(*found, strict=True):
        assert halved.dtype == torch.float32
        assert (whole - halved).norm() < 0.1 * whole.norm()


def test_three_stages_share_the_epochs_without_a_threshold():
    stages = [row["stage"] for row in fit(fairviz.AlfrDS(epochs=6)).history_]
    assert stages == [1, 1, 2, 2, 3, 3]


def test_stops_at_the_first_stage_that_meets_the_threshold():
    censor = fit(fairviz.AlfrDS(0.9))
    assert (censor.stage_, censor.validation_report_.verdict) == (1, "met")


def test_a_missed_threshold_is_said_and_the_least_leaky_stage_kept():
    with pytest.warns(fairviz.ThresholdWarning, match="None of 2 stage") as caught:
        censor = fit(fairviz.AlfrDS(0.5, n_stages=2, epochs=4))
    assert caught[0].filename == __file__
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


def test_running_out_of_device_memory_is_explained():
    assert "The GPU ran out" in explain(torch.OutOfMemoryError("CUDA out of memory. Tried to…"))
