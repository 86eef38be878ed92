"""The neural classifier used by the audit and the task model."""

import math

import numpy as np
import torch
from torch.nn import functional

from fairviz import progress
from fairviz.evaluation.attackers.examples import Examples, Predictor
from fairviz.nn import backprop
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer
from fairviz.nn.training import follow, one_hot

_HIDDEN = (256, 128)
_MOST_EPOCHS = 60
_MOST_PATIENCE, _PATIENT_STEPS = 5, 200  # the first in epochs


@torch.no_grad()
def fit_network(examples: Examples, seed: int) -> Predictor:
    """Train until the loss on rows set aside stops falling."""
    rows, labels = examples.rows, examples.labels
    generator = torch.Generator().manual_seed(seed)
    inputs, targets = torch.tensor(rows, dtype=torch.float32), torch.tensor(labels)
    learning, stopping = map(torch.tensor, examples.early_stopping_split(seed))
    if not len(stopping):
        stopping = learning
    members = one_hot(targets, int(labels.max()) + 1)
    network = _drawn([rows.shape[1], *_HIDDEN, members.shape[1]], generator)
    optimizer = Optimizer(network.tensors, 2e-3, momentum=0.9)
    batch_size = int(np.clip(len(learning) // 40, 32, 384))
    patience = min(_MOST_PATIENCE, math.ceil(_PATIENT_STEPS * batch_size / len(learning)))

    # A running average of the weights generalises better than any one step's.
    average, averaging_rate = network.frozen(), min(0.1, 2 * batch_size / len(learning))
    best, best_loss, best_epoch = network.frozen(), math.inf, 0
    for epoch in range(_MOST_EPOCHS):
        progress.report(1 - 0.9**epoch)
        for batch in learning[torch.randperm(len(learning), generator=generator)].split(batch_size):
            logits, back = backprop.through(network, inputs.index_select(0, batch), to_input=False)
            back(logits.softmax(1).sub_(members.index_select(0, batch)).div_(len(batch)))
            optimizer.step()
            follow(average, network, averaging_rate)
        loss = functional.cross_entropy(average.predict(inputs[stopping]), targets[stopping]).item()
        if loss < best_loss - 1e-4:
            best_loss, best_epoch = loss, epoch
            follow(best, average, 1.0)
        if epoch - best_epoch >= patience:
            break
    return lambda new: best.predict(torch.tensor(new, dtype=torch.float32)).softmax(1).numpy()


def _drawn(sizes: list[int], generator: torch.Generator) -> Network:
    """With biases too, which spread the units' bends over a narrow input."""
    network = Network(sizes, torch.Generator())
    for weight, bias in network.layers:
        reach = weight.shape[1] ** -0.5
        weight.uniform_(-reach, reach, generator=generator)
        bias.uniform_(-reach, reach, generator=generator)
    return network
