"""Which rows to move, where to, and in what order."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from fairviz.nn import training as loop
from fairviz.nn.networks import Network

_HIDDEN = (256, 128)
_JITTER = 0.25  # stops the classifier from learning rows by heart
_LEARNING_RATE, _BATCH_SIZE = 8e-3, 256
_LARGE_ENOUGH = 0.6  # of the largest group, to be a destination too
_NEVER = 1.0  # the level of a row that stays


@dataclass(frozen=True)
class Gate:
    """A row is moved from the group that it looks like, so its true group is never needed."""

    classifier: Network
    chances: Tensor  # (groups,): of being a row's destination
    margins: Tensor  # quantiles of how sure the classifier is of the rows that can move

    def route(self, codes: Tensor, draws: np.ndarray) -> tuple[Tensor, np.ndarray]:
        """Each row's (origin, destination), and level. The rows that tell most are moved first."""
        best = self.classifier.predict(codes).topk(2)
        origins, margins = best.indices[:, 0], best.values[:, 0] - best.values[:, 1]
        edges = self.chances.cumsum(0)[:-1].numpy()
        destinations = torch.from_numpy(np.searchsorted(edges, draws, side="right"))
        ranks = np.interp(margins, self.margins, np.linspace(1e-3, 1, len(self.margins)))
        levels = np.where(origins == destinations, _NEVER, 1 - ranks)
        return torch.stack([origins, destinations], dim=1), levels

    def exposure(self, codes: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's likeliest group, and by how much that group's density exceeds the next's.

        A flow that carries one group's excess onto another's leaves the two alike, even where
        they overlap. `shares` are the groups' sizes.
        """
        likelihoods = self.classifier.predict(codes).softmax(1)
        best = likelihoods.topk(2)
        excess = (best.values[:, 0] - best.values[:, 1]) / (likelihoods @ shares)
        return best.indices[:, 0], excess + 1e-6


def fit_gate(codes: Tensor, groups: Tensor, n_steps: int, generator: torch.Generator) -> Gate:
    """The small groups go to the largest. Groups of like size go to a mix of themselves."""
    counts = torch.bincount(groups).cpu().float()
    network = Network([codes.shape[1], *_HIDDEN, len(counts)], generator)

    def loss(rows: Tensor) -> Tensor:
        jittered = codes[rows] + _JITTER * loop.normal_like(codes[rows], generator)
        return cross_entropy(network(jittered), groups[rows])

    batches = loop.balanced_batches(groups, _BATCH_SIZE, generator)
    scales = [loop.warm_decay(step / n_steps) for step in range(n_steps)]
    classifier = loop.minimize(loss, network, batches, _LEARNING_RATE, scales)
    chances = counts * (counts >= _LARGE_ENOUGH * counts.max())
    chances /= chances.sum()
    best = classifier.predict(codes.cpu()).topk(2)
    margins, can_move = best.values[:, 0] - best.values[:, 1], chances[best.indices[:, 0]] < 1
    quantiles = np.quantile(
        margins[can_move] if can_move.any() else margins, np.linspace(0, 1, 101)
    )
    return Gate(classifier, chances, torch.tensor(quantiles, dtype=torch.float32))
