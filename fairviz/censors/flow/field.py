"""The velocity field that carries codes from one group onto another, and its flow matching."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import mse_loss, silu

from fairviz.censors.flow.autoencoder import NOISE
from fairviz.censors.flow.pairing import Pairs
from fairviz.nn import training as loop
from fairviz.nn.device import has_bfloat16
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer

N_STEPS = 16  # of the midpoint rule
_WIDTH, _BLOCKS, _FREQUENCIES = 256, 2, 8
_LEARNING_RATE = 5e-3
_LATE = 0.5  # times are drawn towards 1, where the fine shape of the destination is decided


@dataclass(frozen=True)
class Field:
    """A residual network. Smooth activations follow the codes' shape far better than ReLU."""

    layers: list[Network]  # each one linear: the first, two for each block, and the last

    @property
    def _n_groups(self) -> int:
        n_inputs = self.layers[0].weights[0].shape[1]
        return int(n_inputs - self.layers[-1].n_outputs - _FREQUENCIES) // 2

    def __call__(self, codes: Tensor, times: Tensor, routes: Tensor) -> Tensor:
        """`times` is (rows, 1), and `routes` is (rows, 2): each row's origin and destination."""
        waves = (
            times * torch.arange(1, _FREQUENCIES + 1, device=codes.device) * torch.pi / 2
        ).cos()
        ends = loop.one_hot(routes.flatten(), self._n_groups).view(len(codes), 2 * self._n_groups)
        first, *inner, last = self.layers
        hidden = first(torch.cat([codes, waves, ends], dim=1))
        for widen, narrow in zip(inner[::2], inner[1::2], strict=True):
            hidden = hidden + narrow(silu(widen(silu(hidden))))
        velocities: Tensor = last(silu(hidden))
        return velocities.float()

    def path(self, codes: Tensor, routes: Tensor) -> Iterator[Tensor]:
        """The codes after each step."""
        for step in range(N_STEPS):
            times = torch.full((len(codes), 1), step / N_STEPS)
            halfway = codes + self(codes, times, routes) / (2 * N_STEPS)
            codes = codes + self(halfway, times + 0.5 / N_STEPS, routes) / N_STEPS
            yield codes


def fit_field(
    pairs: Pairs, n_groups: int, plan: loop.Plan, generator: torch.Generator
) -> tuple[Field, list[dict[str, float]]]:
    device, width = generator.device, pairs.starts.shape[1]
    sizes = [width + _FREQUENCIES + 2 * n_groups, *[_WIDTH] * (2 * _BLOCKS + 1), width]
    field = Field([Network(each, generator) for each in itertools.pairwise(sizes)])
    optimizer = Optimizer(loop.parameters(*field.layers), _LEARNING_RATE, momentum=0.9)
    columns = [each.to(device) for each in (pairs.starts, pairs.ends, pairs.routes)]
    batches = loop.shuffled_batches(len(pairs.starts), plan.batch_size, generator)
    halved = torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))

    def step(fraction: float) -> dict[str, Tensor]:
        rows = next(batches)
        starts, ends, routes = (column.index_select(0, rows) for column in columns)
        velocities = ends + NOISE * loop.normal_like(ends, generator) - starts
        times = torch.rand(len(rows), 1, generator=generator, device=device) ** _LATE
        with halved:
            loss = mse_loss(field(starts + times * velocities, times, routes), velocities)
        optimizer.descend(loss, loop.warm_decay(fraction))
        return {"flow": loss}

    history = loop.train(step, plan.epochs, plan.steps, first_epoch=plan.epochs)
    return Field([layer.frozen() for layer in field.layers]), history
