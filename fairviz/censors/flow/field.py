"""The velocity field that carries codes from one group onto another, and the pairs it learns."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import mse_loss, silu

from fairviz import progress
from fairviz.censors.flow.autoencoder import NOISE
from fairviz.nn import training as loop
from fairviz.nn.device import mixed_precision
from fairviz.nn.networks import Network, SmoothNetwork
from fairviz.nn.optimizer import Optimizer

N_STEPS = 12  # of the midpoint rule
_WIDTH, _BLOCKS, _FREQUENCIES = 256, 2, 8
_LEARNING_RATE = 3.5e-3  # three times this diverges
_FARTHEST = 8.0  # standard deviations; out there the field has learned nothing, and could run away
_EARLY, _GUIDANCE = 0.1, 1.25  # a share of the training, and how far to go beyond its end
_LATE = 0.5  # times are drawn towards 1, where the fine shape of the destination is decided

BLUR = 0.7  # added to a code before it moves, so that a small group covers a large one evenly
_MATCHED_TOGETHER = 128


@dataclass(frozen=True)
class Weighted:
    """Codes, with the group that each looks like and its weight in that group."""

    codes: Tensor
    groups: Tensor
    weights: Tensor

    def draw(self, group: int, count: int, generator: torch.Generator) -> Tensor:
        weights = self.weights * (self.groups == group)
        return self.codes[torch.multinomial(weights, count, True, generator=generator)]


@dataclass(frozen=True)
class Pairs:
    starts: Tensor
    ends: Tensor
    routes: Tensor  # (pairs, 2): origin and destination


def velocity(layers: list[Network], codes: Tensor, times: Tensor, routes: Tensor) -> Tensor:
    """By a residual network: a linear layer, the blocks, and a linear layer.

    `times` is (rows, 1), and `routes` is (rows, 2): each row's origin and destination.
    """
    first, *blocks, last = layers
    n_ends = first.weights[0].shape[1] - codes.shape[1] - _FREQUENCIES
    waves = (times * torch.arange(1, _FREQUENCIES + 1, device=codes.device) * torch.pi / 2).cos()
    ends = loop.one_hot(routes.flatten(), n_ends // 2).view(len(codes), n_ends)
    hidden = first(torch.cat([codes, waves, ends], dim=1))
    for block in blocks:
        hidden = hidden + block(silu(hidden))
    velocities: Tensor = last(silu(hidden))
    return velocities.float()


@dataclass(frozen=True)
class Field:
    """Steers away from its own half-trained self, which removes most smudges (autoguidance)."""

    trained: list[Network]
    early: list[Network]

    def __call__(self, codes: Tensor, times: Tensor, routes: Tensor) -> Tensor:
        early, trained = (
            velocity(each, codes, times, routes) for each in (self.early, self.trained)
        )
        return early.lerp_(trained, _GUIDANCE)

    def path(self, codes: Tensor, routes: Tensor) -> Iterator[Tensor]:
        """The codes after each step."""
        for step in range(N_STEPS):
            times = torch.full((len(codes), 1), step / N_STEPS)
            halfway = codes + self(codes, times, routes) / (2 * N_STEPS)
            codes = codes + self(halfway, times + 0.5 / N_STEPS, routes) / N_STEPS
            yield codes.clamp_(-_FARTHEST, _FARTHEST)


def fit_field(
    pairs: Pairs,
    n_groups: int,
    plan: loop.Schedule,
    generator: torch.Generator,
    watching: Callable[[Callable[[], Field]], AbstractContextManager[None]],
) -> tuple[Field, list[dict[str, float]]]:
    """It trains within `watching`, which is given a way to get the field so far."""
    device, width = generator.device, pairs.starts.shape[1]
    first = [width + _FREQUENCIES + 2 * n_groups, _WIDTH]
    shapes = [first, *[[_WIDTH] * 3] * _BLOCKS, [_WIDTH, width]]
    layers: list[Network] = [SmoothNetwork(sizes, generator) for sizes in shapes]
    early: list[Network] = [SmoothNetwork(sizes, generator) for sizes in shapes]
    optimizer = Optimizer(loop.parameters(*layers), _LEARNING_RATE, momentum=0.9)
    columns = [each.to(device) for each in (pairs.starts, pairs.ends, pairs.routes)]
    batches = loop.shuffled_batches(len(pairs.starts), plan.batch_size, generator)

    def step(fraction: float) -> dict[str, Tensor]:
        rows = next(batches)
        starts, ends, routes = (column.index_select(0, rows) for column in columns)
        velocities = ends + NOISE * loop.normal_like(ends, generator) - starts
        times = torch.rand(len(rows), 1, generator=generator, device=device) ** _LATE
        with mixed_precision(device):
            loss = mse_loss(
                velocity(layers, starts + times * velocities, times, routes), velocities
            )
        optimizer.descend(loss, loop.warm_decay(fraction))
        if fraction <= _EARLY:
            for own, layer in zip(early, layers, strict=True):
                loop.follow(own, layer, 1.0)
        return {"flow": loss}

    def so_far() -> Field:
        return Field(*([layer.frozen() for layer in each] for each in (layers, early)))

    with watching(so_far):
        history = loop.train(step, plan.epochs, plan.steps, first_epoch=plan.epochs)
    return so_far(), history


def visible_metric(codes: Tensor, features: Tensor) -> Tensor:
    """(width, width): how much a step in the code changes the row, on average."""
    gram = codes.T @ codes + 1e-3 * len(codes) * torch.eye(codes.shape[1])
    slopes: Tensor = torch.linalg.solve(gram, codes.T @ features)
    return slopes @ slopes.T


def match_pairs(
    sources: Weighted,
    targets: Weighted,
    routes: list[tuple[int, int]],
    metric: Tensor,
    count: int,
    generator: torch.Generator,
) -> Pairs:
    """About `count` pairs, by optimal assignment within small sets. That keeps slant and weight."""
    each = _MATCHED_TOGETHER * (count // len(routes) // _MATCHED_TOGETHER + 1)
    starts = torch.cat([sources.draw(origin, each, generator) for origin, _ in routes])
    starts += BLUR * torch.randn(starts.shape, generator=generator)
    ends = torch.cat([targets.draw(destination, each, generator) for _, destination in routes])
    order = []
    for first in range(0, len(starts), _MATCHED_TOGETHER):
        progress.report(first / len(starts))
        rows = slice(first, first + _MATCHED_TOGETHER)
        distances = _squared_distances(starts[rows], ends[rows], metric)
        order.append(first + linear_sum_assignment(distances)[1])
    return Pairs(
        starts, ends[np.concatenate(order)], torch.tensor(routes).repeat_interleave(each, 0)
    )


def _squared_distances(starts: Tensor, ends: Tensor, metric: Tensor) -> np.ndarray:
    """Up to a constant in each row and column, which no assignment depends on."""
    return (-(starts - starts.mean(0)) @ metric @ (ends - ends.mean(0)).T).numpy()
