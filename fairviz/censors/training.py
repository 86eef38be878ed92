"""The training loop that the gradient methods share."""

import math
from collections.abc import Callable, Iterable, Iterator

import torch
from torch import Tensor

from fairviz import progress
from fairviz.errors import InputError, TrainingError

Step = Callable[[float], dict[str, Tensor]]


def pick_device(name: str = "auto") -> torch.device:
    """CUDA or MPS when present, else the CPU."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    available = [kind for kind, found in present.items() if found]
    if name == "auto":
        return torch.device(available[0])
    if str(name).partition(":")[0] not in available:
        raise InputError(f"Got device={name!r}; expected auto or one of {', '.join(available)}.")
    return torch.device(name)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"GPU ({torch.cuda.get_device_name(device)})"
    return {"mps": "Apple GPU", "cpu": "CPU"}[device.type]


class Optimizer:
    """Adam with a step size that may be set from a tensor, without waiting for the device."""

    def __init__(self, parameters: Iterable[Tensor], learning_rate: float) -> None:
        self.parameters = list(parameters)
        self._peak = learning_rate
        self._rate = torch.tensor(float(learning_rate), device=self.parameters[0].device)
        # Little momentum: in a two-player game it overshoots the opponent's reply.
        self._adam = torch.optim.Adam(self.parameters, self._rate, betas=(0.5, 0.999), fused=True)

    def step(self, factor: float | Tensor = 1.0) -> None:
        self._rate.fill_(self._peak * factor)
        self._adam.step()
        for parameter in self.parameters:
            parameter.grad = None

    def descend(self, loss: Tensor, factor: float | Tensor = 1.0) -> None:
        """One step on these parameters alone."""
        loss.backward(inputs=self.parameters)
        self.step(factor)


def cosine_decay(fraction: float) -> float:
    return (1 + math.cos(math.pi * fraction)) / 2


def steps_per_epoch(n_rows: int, batch_size: int) -> int:
    return max(1, n_rows // batch_size)


def shuffled_batches(n_rows: int, batch_size: int, generator: torch.Generator) -> Iterator[Tensor]:
    """Row numbers, epoch after epoch. Leftover rows are spread out, so no batch is tiny."""
    while True:
        order = torch.randperm(n_rows, generator=generator, device=generator.device)
        yield from order.tensor_split(steps_per_epoch(n_rows, batch_size))


def train(
    step: Step, epochs: int, steps: int, *, stage: int = 1, first_epoch: int = 0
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


def group_weights(groups: Tensor) -> Tensor:
    """(groups,): weights under which every group counts the same."""
    counts = torch.bincount(groups)
    return len(groups) / len(counts) / counts.float()


def dampening(logits: Tensor, groups: Tensor, *, balanced: bool) -> tuple[Tensor, Tensor]:
    """δ, the share of a blind guess's mistakes that the adversary avoids, and balanced accuracy."""
    members = torch.zeros_like(logits).scatter_(1, groups[:, None], 1.0)
    counts = members.sum(0)
    hits = (logits.argmax(1) == groups).float() @ members
    n_present = (counts > 0).sum()
    balanced_accuracy = (hits / counts.clamp(min=1)).sum() / n_present
    if balanced:
        accuracy, guess = balanced_accuracy, 1 / n_present
    else:
        accuracy, guess = hits.sum() / len(groups), counts.max() / len(groups)
    return (accuracy - guess).clamp(min=0) / (1 - guess).clamp(min=1e-9), balanced_accuracy
