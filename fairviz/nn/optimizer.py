"""The one optimiser, for censors and attackers alike."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class Optimizer:
    """Adam with a step size that may be set from a tensor, without waiting for the device."""

    def __init__(
        self,
        parameters: Iterable[Tensor],
        learning_rate: float,
        momentum: float = 0.5,
        weight_decay: float = 0.0,
    ) -> None:
        """Momentum is low by default: in a two-player game it overshoots the opponent's reply."""
        self.parameters = list(parameters)
        self._peak = learning_rate
        self._momentum, self._weight_decay = momentum, weight_decay
        self._rate = torch.tensor(float(learning_rate), device=self.parameters[0].device)
        self._means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        self._counts = [torch.zeros_like(self._rate) for _ in self.parameters]

    def step(self, factor: float | Tensor = 1.0, gradient_factor: Tensor | None = None) -> None:
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in self.parameters]
        if gradient_factor is not None:
            for gradient in gradients:
                gradient.mul_(gradient_factor)
        self._rate.fill_(self._peak * factor)
        # The class AdamW spends more on bookkeeping than on a small step, and seconds on imports.
        adamw(
            self.parameters,
            gradients,
            self._means,
            self._squares,
            [],
            self._counts,
            fused=True,
            lr=self._rate,
            beta1=self._momentum,
            beta2=0.999,
            weight_decay=self._weight_decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
        for parameter in self.parameters:
            parameter.grad = None

    def descend(self, loss: Tensor, factor: float | Tensor = 1.0) -> None:
        """One step on these parameters alone."""
        loss.backward(inputs=self.parameters)
        self.step(factor)
