"""Domain-adversarial training: a gradient-reversal layer (Ganin et al., 2016)."""

from collections.abc import Callable, Sequence
from typing import ClassVar

import torch
from torch import Tensor

from fairviz.censors import settings as shared
from fairviz.censors.base import Rows
from fairviz.censors.shared.gradient import Batch, GradientCensor
from fairviz.nn import backprop
from fairviz.nn import training as loop
from fairviz.nn.backprop import cross_entropy_gradient
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer

_ADVERSARY_SPEED = 3.0


class ReversalCensor(GradientCensor):
    """R minimises L(y, Y(R(x))) − λ · L(s, S(R(x))), while S minimises its own loss."""

    uses_target = needs_target = True
    n_components: int
    adversary_steps: int

    def _train_representation(
        self,
        training: Rows,
        weight: float,
        generator: torch.Generator,
        read: Callable[[Batch], Tensor] = lambda batch: batch.features,
        also_optimize: Sequence[Optimizer] = (),
        stage: int = 1,
    ) -> Network:
        """`read` gives R's input, and `also_optimize` steps any weights that it uses."""
        width = self.n_components
        encoder = Network([training.n_columns, width], generator)
        head = Network([width, width, training.n_outcomes], generator)
        adversary = Network([width, width, training.n_groups], generator)
        optimizer = Optimizer(loop.parameters(encoder, head), self.learning_rate)
        opponent = Optimizer(adversary.parameters(), _ADVERSARY_SPEED * self.learning_rate)

        def step(batch: Batch) -> dict[str, Tensor]:
            inputs = read(batch)
            with torch.inference_mode():
                hidden, back_through_encoder = backprop.through(
                    encoder, inputs, to_input=inputs.requires_grad
                )
                codes = hidden.tanh_()
                for _ in range(self.adversary_steps):
                    guesses, back_through_adversary = backprop.through(adversary, codes)
                    hiding = back_through_adversary(cross_entropy_gradient(guesses, batch.groups))
                    opponent.step()
                answers, back_through_head = backprop.through(head, codes)
                slope = back_through_head(cross_entropy_gradient(answers, batch.outcomes))
                slope.sub_(hiding, alpha=weight)  # the gradient reversal
                slope = back_through_encoder(torch.ops.aten.tanh_backward(slope, codes))
                accuracy = loop.balanced_accuracy(guesses, batch.groups)
                figures = {"task": batch.task_loss(answers), "adversary": accuracy}
            if inputs.requires_grad:
                inputs.backward(slope)
            for actor in (optimizer, *also_optimize):
                actor.step(batch.pace)
            return figures

        self._train(step, training, generator, stage)
        return encoder.frozen()


class DomainAdversarial(ReversalCensor):
    """One layer whose output predicts the target, and is pushed not to predict the groups."""

    settings: ClassVar = {
        "weight": shared.WEIGHT,
        "adversary_steps": shared.ADVERSARY_STEPS,
        "n_components": shared.WIDTH,
        **shared.TRAINING,
    }

    def __init__(
        self,
        *,
        weight: float = 2.0,
        adversary_steps: int = 1,
        n_components: int = 100,
        epochs: int | None = None,
        batch_size: int = 256,
        learning_rate: float = 1e-3,
        device: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.weight = weight
        self.adversary_steps = adversary_steps
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        self.encoder_ = self._train_representation(training, self.weight, generator)
        self.n_components_ = self.n_components

    def _encode(self, features: Tensor) -> Tensor:
        return self.encoder_.predict(features).tanh()
