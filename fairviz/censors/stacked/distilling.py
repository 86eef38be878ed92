"""One encoder that imitates a stack of them."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from fairviz.nn import training as loop
from fairviz.nn.networks import Network

_HIDDEN = (256, 256)


def distil(inputs: Tensor, codes: Tensor, steps: int, generator: torch.Generator) -> Network:
    """Its small errors can carry the attribute, so the result must be audited again."""
    student = Network([inputs.shape[1], *_HIDDEN, codes.shape[1]], generator, shortcut=True)
    batches = loop.shuffled_batches(len(inputs), 256, generator)
    lr_scales = [loop.cosine_decay(step / steps) for step in range(steps)]
    return loop.minimize(
        lambda rows: mse_loss(student(inputs[rows]), codes[rows]), student, batches, 3e-3, lr_scales
    )
