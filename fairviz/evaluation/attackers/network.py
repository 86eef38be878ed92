"""The neural classifier used by the audit and the task model."""

import math

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from fairviz import progress
from fairviz.evaluation.attackers.examples import Examples, Predictor
from fairviz.nn import backprop
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer
from fairviz.nn.training import follow, one_hot

_HIDDEN = (256, 128)
_MOST_EPOCHS = 60
_PATIENCE = 5


@torch.no_grad()
def fit_network(examples: Examples, seed: int) -> Predictor:
    """Train until the loss on rows set aside stops falling."""
    rows, labels = examples.rows, examples.labels
    generator = torch.Generator().manual_seed(seed)
    inputs, targets = torch.tensor(rows, dtype=torch.float32), torch.tensor(labels)
    learning, stopping = map(torch.tensor, examples.early_stopping_split(seed))
    if not len(stopping):
        stopping = learning
    n_classes = int(labels.max()) + 1
    members = one_hot(targets, n_classes)
    network = _untrained([rows.shape[1], *_HIDDEN, n_classes], generator)
    optimizer = Optimizer(network.tensors, 2e-3, momentum=0.9)
    batch_size = int(np.clip(len(learning) // 40, 32, 384))

    # A running average of the weights generalises better than any one step's.
    average, best = network.frozen(), network.frozen()
    averaging_rate = min(0.1, 2 * batch_size / len(learning))
    best_loss, best_epoch = math.inf, 0
    for epoch in range(_MOST_EPOCHS):
        progress.report(1 - 0.9**epoch)
        for batch in learning[torch.randperm(len(learning), generator=generator)].split(batch_size):
            logits, backward = backprop.through(
                network, inputs.index_select(0, batch), to_input=False, in_float32=True
            )
            backward(logits.softmax(1).sub_(members.index_select(0, batch)).div_(len(batch)))
            optimizer.step()
            follow(average, network, averaging_rate)
        loss = cross_entropy(average(inputs[stopping]), targets[stopping]).item()
        if loss < best_loss - 1e-4:
            follow(best, average, 1.0)
            best_loss, best_epoch = loss, epoch
        if epoch - best_epoch >= _PATIENCE:
            break
    return lambda new: best.predict(torch.tensor(new, dtype=torch.float32)).softmax(1).numpy()


def _untrained(sizes: list[int], generator: torch.Generator) -> Network:
    """Drawn as `torch.nn.Linear` draws its layers, biases included."""
    network = Network(sizes, torch.Generator())
    for weight, bias in network.layers:
        bound = weight.shape[1] ** -0.5
        for tensor in (weight, bias):
            tensor.uniform_(-bound, bound, generator=generator)
    return network
