"""The training loop that the gradient methods share."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from fairviz import progress
from fairviz.errors import TrainingError
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer

Step = Callable[[float], dict[str, Tensor]]
_WARM_UP, _HOLD = 0.05, 0.2  # shares of the training


@dataclass(frozen=True)
class Schedule:
    epochs: int
    steps: int  # in each
    batch_size: int


def parameters(*networks: torch.nn.Module) -> list[Tensor]:
    return [parameter for network in networks for parameter in network.parameters()]


@torch.no_grad()
def follow(average: Network, network: Network, rate: float) -> None:
    """Move a running average of a network's weights towards them."""
    for mean, weight in zip(average.tensors, network.tensors, strict=True):
        mean.lerp_(weight, rate)


def normal_like(values: Tensor, generator: torch.Generator) -> Tensor:
    return torch.randn(values.shape, generator=generator, device=values.device)


def cosine_decay(fraction: float) -> float:
    return (1 + math.cos(math.pi * fraction)) / 2


def warm_decay(fraction: float) -> float:
    """Up from a tenth, level for a while, and then straight down."""
    return min(0.1 + fraction / _WARM_UP, 1.0, (1 - fraction) / (1 - _HOLD))


def steps_per_epoch(n_rows: int, batch_size: int) -> int:
    return max(1, n_rows // batch_size)


def shuffled_batches(n_rows: int, batch_size: int, generator: torch.Generator) -> Iterator[Tensor]:
    """Row numbers, epoch after epoch. Leftover rows are spread out, so no batch is tiny."""
    while True:
        order = torch.randperm(n_rows, generator=generator, device=generator.device)
        yield from order.tensor_split(steps_per_epoch(n_rows, batch_size))


def balanced_batches(
    groups: Tensor, batch_size: int, generator: torch.Generator
) -> Iterator[Tensor]:
    """Row numbers drawn with replacement, equally many from each group."""
    members = [(groups == group).nonzero()[:, 0] for group in groups.unique()]
    shape = (64, max(2, batch_size // len(members)))
    while True:
        draws = [
            rows[torch.randint(len(rows), shape, generator=generator, device=generator.device)]
            for rows in members
        ]
        yield from torch.cat(draws, dim=1)


def train(
    step: Step,
    epochs: int,
    steps: int,
    *,
    stage: int = 1,
    first_epoch: int = 0,
) -> list[dict[str, float]]:
    """Call `step(fraction done)` `steps` times an epoch. Returns each epoch's mean figures."""
    history = []
    for epoch in range(epochs):
        figures = []
        for number in range(epoch * steps, (epoch + 1) * steps):
            fraction = number / (epochs * steps)
            progress.report(fraction)
            figures.append({name: value.detach() for name, value in step(fraction).items()})
        # Read back once an epoch, so that steps never wait for a GPU.
        means = {name: torch.stack([f[name] for f in figures]).mean().item() for name in figures[0]}
        if not all(map(math.isfinite, means.values())):
            raise TrainingError(
                f"The loss turned NaN or infinite in epoch {first_epoch + epoch + 1}, so training "
                "has diverged. Try a smaller step size (learning_rate) or adversary weight."
            )
        history.append({"epoch": first_epoch + epoch + 1, "stage": stage, **means})
        progress.record("epochs", history[-1])
    return history


def minimize(
    loss: Callable[[Tensor], Tensor],
    network: Network,
    batches: Iterator[Tensor],
    learning_rate: float,
    lr_scales: Sequence[float],
) -> Network:
    """Train a network that has no opponent: one step on `loss(row numbers)` at each scale."""
    optimizer = Optimizer(network.parameters(), learning_rate, momentum=0.9)
    for step, (lr_scale, rows) in enumerate(zip(lr_scales, batches, strict=False)):
        progress.report(step / len(lr_scales))
        optimizer.descend(loss(rows), lr_scale)
    return network.frozen()


def group_weights(groups: Tensor) -> Tensor:
    """(groups,): weights under which every group counts the same."""
    counts = torch.bincount(groups)
    return len(groups) / len(counts) / counts.float()


def one_hot(labels: Tensor, count: int) -> Tensor:
    """(rows, count) floats. An unknown label, -1, gives a row of zeros."""
    return (labels[:, None] == torch.arange(count, device=labels.device)).float()


def _tally(logits: Tensor, groups: Tensor) -> tuple[Tensor, Tensor]:
    """Each group's right guesses and rows."""
    members = one_hot(groups, logits.shape[1])
    return (logits.argmax(1) == groups).float() @ members, members.sum(0)


def balanced_accuracy(logits: Tensor, groups: Tensor) -> Tensor:
    hits, counts = _tally(logits, groups)
    return (hits / counts.clamp(min=1)).sum() / (counts > 0).sum()


def dampening(logits: Tensor, groups: Tensor, *, balanced: bool) -> tuple[Tensor, Tensor]:
    """δ, the share of a blind guess's mistakes that the adversary avoids, and balanced accuracy."""
    hits, counts = _tally(logits, groups)
    n_present = (counts > 0).sum()
    mean_recall = (hits / counts.clamp(min=1)).sum() / n_present
    if balanced:
        accuracy, guess = mean_recall, 1 / n_present
    else:
        accuracy, guess = hits.sum() / len(groups), counts.max() / len(groups)
    return (accuracy - guess).clamp(min=0) / (1 - guess).clamp(min=1e-9), mean_recall
