"""What the single-stage gradient methods share."""

import math

import torch

from fairviz import progress
from fairviz.censors.base import Censor
from fairviz.censors.shared.rows import BatchStep, Rows
from fairviz.nn import training as loop

_EPOCHS = 30
_FEWEST_STEPS = 300


class GradientCensor(Censor):
    epochs: int | None
    batch_size: int
    learning_rate: float

    def _train(
        self, step: BatchStep, training: Rows, generator: torch.Generator, stage: int = 1
    ) -> None:
        take_step = training.in_batches(step, self.batch_size, generator)
        steps = loop.steps_per_epoch(len(training), self.batch_size)
        epochs = self.epochs or max(_EPOCHS, math.ceil(_FEWEST_STEPS / steps))
        with progress.span(0, 1, "Training"):
            self.history_ += loop.train(
                take_step, epochs, steps, stage=stage, first_epoch=len(self.history_)
            )
