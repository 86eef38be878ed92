"""One encoder that imitates a stack of them."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from fairviz import progress
from fairviz.adam import Optimizer
from fairviz.censors import training as loop
from fairviz.censors.networks import Network

_HIDDEN = (256, 256)


def distil(inputs: Tensor, codes: Tensor, steps: int, generator: torch.Generator) -> Network:
    """Its small errors can carry the attribute, so the result must be audited again."""
    student = Network([inputs.shape[1], *_HIDDEN, codes.shape[1]], generator, shortcut=True)
    optimizer = Optimizer(student.parameters(), 3e-3, momentum=0.9)
    batches = loop.shuffled_batches(len(inputs), 256, generator)
    for step in range(steps):
        progress.report(step / steps)
        rows = next(batches)
        loss = mse_loss(student(inputs[rows]), codes[rows])
        optimizer.descend(loss, loop.cosine_decay(step / steps))
    return student.frozen()
