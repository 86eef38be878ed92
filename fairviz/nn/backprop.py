"""Gradients written out, for the steps that must be fastest.

On networks this small, autograd's bookkeeping and its fresh memory for every gradient cost about
as much as the arithmetic. Call these with gradients turned off.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import linear

from fairviz.nn.device import has_bfloat16
from fairviz.nn.networks import EPSILON, Network
from fairviz.nn.training import one_hot

_WIDE_LAYER = 150_000  # weights; small layers lose more to converting than they gain

Backward = Callable[[Tensor], Tensor]  # the loss's gradient at an output, to that at the input


def through(network: Network, rows: Tensor, *, to_input: bool = True) -> tuple[Tensor, Backward]:
    """The output, and the way back, which sets each parameter's gradient.

    Without `to_input`, the way back ends at the first layer's output.
    """
    layers, shortcut = network.layers, network.shortcut
    if _pays_to_halve(network):
        layers = [(weight.bfloat16(), bias.bfloat16()) for weight, bias in layers]
    inputs = [rows.type_as(layers[0][0])]
    for weight, bias in layers[:-1]:
        inputs.append(linear(inputs[-1], weight, bias).relu_())
    output = linear(inputs[-1], *layers[-1]).float()
    if shortcut is not None:
        output.addmm_(rows, shortcut.T)

    def backward(at_output: Tensor) -> Tensor:
        slope, room = at_output.type_as(inputs[0]), network.gradient_room
        if shortcut is not None:
            shortcut.grad = _product(at_output.T, rows, room[shortcut])
        for depth, (weight, bias) in reversed(list(enumerate(network.layers))):
            weight.grad = _product(slope.T, inputs[depth], room[weight])
            bias.grad = slope.sum(0).float()
            if depth:
                slope = torch.ops.aten.threshold_backward(
                    slope @ layers[depth][0], inputs[depth], 0
                )
        if not to_input:
            return slope
        slope = (slope @ layers[0][0]).float()
        return slope if shortcut is None else slope.addmm_(at_output, shortcut)

    return output, backward


def _pays_to_halve(network: Network) -> bool:
    """Whether to multiply in bfloat16. The weights and their gradients stay float32."""
    largest = max((weight for weight, _ in network.layers), key=Tensor.numel)
    return largest.numel() >= _WIDE_LAYER and largest.is_cpu and has_bfloat16(largest.device)


def _product(left: Tensor, right: Tensor, room: Tensor) -> Tensor:
    return torch.mm(left, right, out=room) if left.dtype == room.dtype else room.copy_(left @ right)


def standardized(codes: Tensor) -> tuple[Tensor, Backward]:
    """`networks.standardize`, and the way back through it."""
    centred = codes - codes.mean(0)
    gain = (centred.square().mean(0) + EPSILON).rsqrt()
    output = centred * gain
    return output, lambda slope: gain * (slope - slope.mean(0) - output * (slope * output).mean(0))


def squared_error(restored: Tensor, originals: Tensor) -> tuple[Tensor, Tensor]:
    """The mean squared error, and its gradient, which takes the place of `restored`."""
    errors = restored.sub_(originals).view(-1)
    return errors @ errors / len(errors), restored.mul_(2 / len(errors))


def cross_entropy_gradient(logits: Tensor, labels: Tensor, weights: Tensor | None = None) -> Tensor:
    """The gradient of `cross_entropy(logits, labels, weights, ignore_index=-1)`."""
    members = one_hot(labels, logits.shape[1])
    counts = members.sum(1) if weights is None else members @ weights
    return (logits.softmax(1) - members) * (counts / counts.sum().clamp(min=1e-9))[:, None]
