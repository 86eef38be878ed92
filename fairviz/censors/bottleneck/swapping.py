"""Hiding a small group that is easy to recognise, by moving it onto the largest one.

An adversarial encoder does this badly: a smooth map cannot scatter the 8s over all other digits
without blurring those. Here the other rows pass through a plain auto-encoder.
"""

import warnings

import torch
from sklearn.mixture import GaussianMixture
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, mse_loss

from fairviz import progress
from fairviz.censors.bottleneck.code import Swap
from fairviz.censors.shared.rows import Rows
from fairviz.nn import training as loop
from fairviz.nn.networks import Network, standardize
from fairviz.nn.optimizer import Optimizer

_GATE_STEPS = 1_000
_GATE_JITTER = 0.3  # of the inputs' spread; stops the gate from learning rows by heart
_ROWS_PER_GAUSSIAN, _MOST_GAUSSIANS, _MOST_MIXTURE_ROWS = 120, 100, 30_000
_SHARPNESS = 20  # of a row's liking for similar Gaussians
_MIXTURE_ROUNDS, _SINKHORN_ROUNDS = 4, 200
_HIDDEN = (256, 256)
_WARM_UP = 1 / 30  # of the encoder's training


def fit_gate(inputs: Tensor, is_other: Tensor, generator: torch.Generator) -> Network:
    gate = Network([inputs.shape[1], 256, 128, 1], generator)
    jitter = _GATE_JITTER * inputs.std()

    def loss(rows: Tensor) -> Tensor:
        logits = gate(inputs[rows] + jitter * loop.normal_like(inputs[rows], generator))[:, 0]
        return binary_cross_entropy_with_logits(logits, is_other[rows].float())

    batches = loop.balanced_batches(is_other.long(), 256, generator)
    lr_scales = [1 - step / _GATE_STEPS for step in range(_GATE_STEPS)]
    return loop.minimize(loss, gate, batches, 2e-3, lr_scales)


def fit_plain_encoder(
    inputs: Tensor,
    training: Rows,
    swapped: Tensor,
    shape: tuple[int, float],
    schedule: tuple[int, int],
    generator: torch.Generator,
) -> tuple[Network, list[dict[str, float]]]:
    """`shape` is (width, noise), and `schedule` is (epochs, batch size).

    An opponent watches the swapped codes for the training curves, and has no say.
    """
    (width, noise), (epochs, batch_size) = shape, schedule
    encoder = Network([inputs.shape[1], *_HIDDEN, width], generator, shortcut=True)
    decoder = Network([width, *_HIDDEN, inputs.shape[1]], generator, shortcut=True)
    watcher = Network([width, 64, training.n_groups], generator)
    optimizer = Optimizer(loop.parameters(encoder, decoder, watcher), 3e-3, momentum=0.9)
    batches = loop.shuffled_batches(len(inputs), batch_size, generator)
    groups = training.group_tensor()
    weights = loop.group_weights(groups)

    def step(fraction: float) -> dict[str, Tensor]:
        rows = next(batches)
        codes = standardize(encoder(inputs[rows]))
        codes = codes + noise * loop.normal_like(codes, generator)
        error = mse_loss(decoder(codes), inputs[rows]) * inputs.shape[1] / training.n_columns
        stand_ins = codes[
            swapped[rows].int().argsort()[torch.arange(len(rows), device=rows.device) // 2]
        ]
        logits = watcher(torch.where(swapped[rows, None], stand_ins, codes).detach())
        loss = error + cross_entropy(logits, groups[rows], weights)
        optimizer.descend(loss, min(fraction / _WARM_UP, 1 - fraction))
        delta, accuracy = loop.dampening(logits.detach(), groups[rows], balanced=True)
        return {"error": error, "dampening": delta, "adversary": accuracy}

    history = loop.train(step, epochs, loop.steps_per_epoch(len(inputs), batch_size))
    encoder.standardize_on(inputs)
    return encoder.frozen(), history


def fit_swap(gate: Network, inputs: Tensor, codes: Tensor, swapped: Tensor, seed: int) -> Swap:
    """Model the unswapped codes by Gaussians, and send each swapped row to ones like it."""
    stays = (~swapped).nonzero()[:, 0]
    stays = stays[:: len(stays) // _MOST_MIXTURE_ROWS + 1]
    count = min(_MOST_GAUSSIANS, len(stays) // _ROWS_PER_GAUSSIAN + 1)
    mixture = GaussianMixture(count, reg_covar=1e-3, max_iter=4, warm_start=True, random_state=seed)
    for done in range(_MIXTURE_ROUNDS):
        progress.report(done / _MIXTURE_ROUNDS)
        with warnings.catch_warnings(action="ignore"):  # it need not converge
            mixture.fit(codes[stays].double().numpy())
    shares, means, covariances, members = (
        torch.tensor(array, dtype=torch.float32)
        for array in (
            mixture.weights_,
            mixture.means_,
            mixture.covariances_,
            mixture.predict_proba(codes[stays].double().numpy()),
        )
    )
    centres = members.T @ inputs[stays] / (members.sum(0)[:, None] + 1e-9)
    affinity = Network.linear(centres / inputs.square().sum(1).mean() * _SHARPNESS)
    # Sinkhorn's iteration: the swapped rows must fill each Gaussian in its usual proportion.
    logits, bias = affinity.predict(inputs[swapped]), affinity.biases[0]
    for _ in range(_SINKHORN_ROUNDS):
        bias += (shares / ((logits + bias).softmax(1).mean(0) + 1e-12)).log()
    return Swap(gate, affinity, means, torch.linalg.cholesky(covariances))
