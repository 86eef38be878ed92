"""The neural classifier used by the audit and the task model."""

import itertools
import math

import numpy as np
import torch
from torch.nn import functional

from fairviz import progress
from fairviz.evaluation.attackers.examples import Examples, Predictor
from fairviz.nn.optimizer import Optimizer

_HIDDEN = (256, 128)
_MOST_EPOCHS = 60
_MOST_PATIENCE, _PATIENT_STEPS = 5, 200  # the first in epochs


def fit_network(examples: Examples, seed: int) -> Predictor:
    """Train until the loss on rows set aside stops falling."""
    rows, labels = examples.rows, examples.labels
    generator = torch.Generator().manual_seed(seed)
    inputs, targets = torch.tensor(rows, dtype=torch.float32), torch.tensor(labels)
    learning, stopping = map(torch.tensor, examples.early_stopping_split(seed))
    if not len(stopping):
        stopping = learning
    weights = _initial_weights([rows.shape[1], *_HIDDEN, int(labels.max()) + 1], generator)
    optimizer = Optimizer(weights, 2e-3, momentum=0.9)
    batch_size = int(np.clip(len(learning) // 40, 32, 384))
    patience = min(_MOST_PATIENCE, math.ceil(_PATIENT_STEPS * batch_size / len(learning)))

    # A running average of the weights generalises better than any one step's.
    average = [weight.detach().clone() for weight in weights]
    averaging_rate = min(0.1, 2 * batch_size / len(learning))
    best, best_loss, best_epoch = average, math.inf, 0
    for epoch in range(_MOST_EPOCHS):
        progress.report(1 - 0.9**epoch)
        for batch in learning[torch.randperm(len(learning), generator=generator)].split(batch_size):
            optimizer.descend(
                functional.cross_entropy(_logits(weights, inputs[batch]), targets[batch])
            )
            with torch.no_grad():
                for mean, weight in zip(average, weights, strict=True):
                    mean.lerp_(weight, averaging_rate)
        loss = functional.cross_entropy(
            _logits(average, inputs[stopping]), targets[stopping]
        ).item()
        if loss < best_loss - 1e-4:
            best, best_loss, best_epoch = [weight.clone() for weight in average], loss, epoch
        if epoch - best_epoch >= patience:
            break
    return lambda new: _logits(best, torch.tensor(new, dtype=torch.float32)).softmax(1).numpy()


def _initial_weights(sizes: list[int], generator: torch.Generator) -> list[torch.Tensor]:
    return [
        torch.empty(shape).uniform_(-(wide**-0.5), wide**-0.5, generator=generator).requires_grad_()
        for wide, narrow in itertools.pairwise(sizes)
        for shape in ((narrow, wide), (narrow,))
    ]


def _logits(weights: list[torch.Tensor], rows: torch.Tensor) -> torch.Tensor:
    for layer in range(0, len(weights) - 2, 2):
        rows = functional.linear(rows, weights[layer], weights[layer + 1]).relu_()
    return functional.linear(rows, weights[-2], weights[-1])
