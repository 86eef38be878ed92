"""The one optimiser, for censors and attackers alike."""

from collections.abc import Iterable

import torch
from torch import Tensor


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
        self._count = torch.zeros_like(self._rate)

    def step(self, factor: float | Tensor = 1.0, gradient_factor: Tensor | None = None) -> None:
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in self.parameters]
        if gradient_factor is not None:
            torch._foreach_mul_(gradients, gradient_factor)
        self._rate.fill_(self._peak * factor)
        self._count += 1
        # The kernel behind AdamW(fused=True), whose bookkeeping costs more than a small step,
        # and whose first use spends seconds on imports.
        torch._fused_adamw_(
            self.parameters,
            gradients,
            self._means,
            self._squares,
            [],
            [self._count] * len(self.parameters),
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
