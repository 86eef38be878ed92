"""What the single-stage gradient methods share."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from fairviz import progress
from fairviz.censors.base import Censor, Rows
from fairviz.nn import training as loop

_EPOCHS = 30
_FEWEST_STEPS = 300


@dataclass(frozen=True)
class Batch:
    rows: Tensor
    features: Tensor
    groups: Tensor
    outcomes: Tensor  # -1 where unknown
    pace: float  # the step size, as a share of its peak

    def task_loss(self, logits: Tensor) -> Tensor:
        """Cross-entropy on the rows whose outcome is known."""
        total = cross_entropy(logits, self.outcomes, ignore_index=-1, reduction="sum")
        return total / (self.outcomes >= 0).sum().clamp(min=1)


class GradientCensor(Censor):
    epochs: int | None
    batch_size: int
    learning_rate: float

    def _train(
        self,
        step: Callable[[Batch], dict[str, Tensor]],
        training: Rows,
        generator: torch.Generator,
        stage: int = 1,
    ) -> None:
        groups, outcomes = training.group_tensor(), training.outcome_tensor()
        known = torch.full_like(groups, -1) if outcomes is None else outcomes
        batches = loop.shuffled_batches(len(training), self.batch_size, generator)

        def take_step(fraction: float) -> dict[str, Tensor]:
            rows = next(batches)
            features, s, y = (t.index_select(0, rows) for t in (training.features, groups, known))
            return step(Batch(rows, features, s, y, loop.cosine_decay(fraction)))

        steps = loop.steps_per_epoch(len(training), self.batch_size)
        epochs = self.epochs or max(_EPOCHS, math.ceil(_FEWEST_STEPS / steps))
        with progress.span(0, 1, "Training"):
            self.history_ += loop.train(
                take_step, epochs, steps, stage=stage, first_epoch=len(self.history_)
            )
