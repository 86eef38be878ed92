"""Pairs of codes for the flow to learn from. Each is matched to one that looks like it."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from fairviz import progress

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
