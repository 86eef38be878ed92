"""The one network shape that every censor is built from."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

_CHUNK_ROWS = 2_048  # few enough for their memory to be reused
EPSILON = 1e-5


class Network(nn.Module):
    """A multilayer perceptron, optionally with a linear shortcut from input to output.

    Its weights come from `generator`, never from torch's global state, which threads share.
    """

    offset: Tensor
    gain: Tensor

    def __init__(
        self, sizes: Sequence[int], generator: torch.Generator, *, shortcut: bool = False
    ) -> None:
        super().__init__()

        def draw(*shape: int) -> nn.Parameter:
            values = torch.rand(shape, generator=generator, device=generator.device)
            return nn.Parameter((2 * values - 1) * shape[-1] ** -0.5)

        self.weights = nn.ParameterList(draw(b, a) for a, b in itertools.pairwise(sizes))
        self.biases = nn.ParameterList(
            torch.zeros(size, device=generator.device) for size in sizes[1:]
        )
        self.shortcut = draw(sizes[-1], sizes[0]) if shortcut else None
        self.register_buffer("offset", torch.zeros(sizes[-1], device=generator.device))
        self.register_buffer("gain", torch.ones(sizes[-1], device=generator.device))
        # ParameterList is slow to index, and small networks notice.
        self.layers = list(zip(self.weights, self.biases, strict=True))
        self.tensors: list[Tensor] = list(self.parameters())

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> Self:
        depth = sum(name.startswith("weights.") for name in tensors)
        shapes = [tensors[f"weights.{layer}"].shape for layer in range(depth)]
        sizes = [shapes[0][1], *(shape[0] for shape in shapes)]
        network = cls(sizes, torch.Generator(), shortcut="shortcut" in tensors)
        network.load_state_dict(tensors)
        return network.requires_grad_(False)

    @classmethod
    def linear(cls, matrix: Tensor) -> "Network":
        """A fixed (outputs, inputs) linear map."""
        network = cls([matrix.shape[1], len(matrix)], torch.Generator()).requires_grad_(False)
        network.weights[0].copy_(matrix)
        return network

    @property
    def n_outputs(self) -> int:
        return len(self.gain)

    @cached_property
    def gradient_room(self) -> dict[Tensor, Tensor]:
        """Memory for each parameter's gradient, used again at every step."""
        return {parameter: torch.empty_like(parameter) for parameter in self.tensors}

    def forward(self, rows: Tensor) -> Tensor:
        """The output before `offset` and `gain`, as training needs it."""
        hidden = rows
        for weight, bias in self.layers[:-1]:
            hidden = self._activate(functional.linear(hidden, weight, bias))
        output = functional.linear(hidden, *self.layers[-1])
        return output if self.shortcut is None else torch.addmm(output, rows, self.shortcut.T)

    def _activate(self, hidden: Tensor) -> Tensor:
        return hidden.relu_()

    @torch.no_grad()
    def predict(self, rows: Tensor) -> Tensor:
        return (
            torch.cat([self(part) for part in rows.split(_CHUNK_ROWS)]) - self.offset
        ) * self.gain

    @torch.no_grad()
    def start_from(self, linear_map: Tensor) -> None:
        """Begin close to a given (outputs, inputs) linear map."""
        assert self.shortcut is not None
        self.shortcut.copy_(linear_map)
        self.weights[-1].mul_(0.1)

    def standardize_on(self, rows: Tensor) -> None:
        """Make `predict` do for any row what `standardize` did for each training batch."""
        output = self.predict(rows) / self.gain + self.offset
        self.offset = output.mean(0)
        self.gain = (output.var(0, correction=0) + EPSILON).rsqrt()

    def wrapped(self, before: Tensor | None = None, after: Tensor | None = None) -> "Network":
        """A frozen copy with (inputs, outputs) linear maps folded into its two ends."""
        tensors = {name: tensor.cpu() for name, tensor in self.state_dict().items()}
        last, shortcut = len(self.layers) - 1, [] if self.shortcut is None else ["shortcut"]
        if before is not None:
            tensors |= {name: tensors[name] @ before.T for name in ["weights.0", *shortcut]}
        if after is not None:
            names = [f"weights.{last}", f"biases.{last}", "offset", *shortcut]
            tensors |= {name: after.T @ tensors[name] for name in names}
            tensors["gain"] = torch.ones(after.shape[1])
        return self.from_tensors(tensors)

    def frozen(self) -> "Network":
        """A copy on the CPU that further training leaves alone."""
        return self.from_tensors(self.state_dict())


class SmoothNetwork(Network):
    """With SiLU, which fits images and flows better in the same time. Not for `backprop`."""

    def _activate(self, hidden: Tensor) -> Tensor:
        return functional.silu(hidden)


def standardize(codes: Tensor, weights: Tensor | None = None) -> Tensor:
    """Batch normalisation with no learned scale, so that a signal cannot hide by shrinking."""
    if weights is None:
        centred = codes - codes.mean(0)
        return centred * (centred.square().mean(0) + EPSILON).rsqrt()
    centred = codes - weights @ codes
    return centred * (weights @ centred.square() + EPSILON).rsqrt()
