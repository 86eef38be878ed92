"""Domain-adversarial training: a gradient-reversal layer (Ganin et al., 2016)."""

import itertools
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from fairviz.censors.base import GradientCensor
from fairviz.censors.shared.noise import Noise
from fairviz.censors.shared.rows import Batch, Rows
from fairviz.nn import backprop
from fairviz.nn import training as loop
from fairviz.nn.backprop import cross_entropy_gradient
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer

_ADVERSARY_SPEED = 3.0
_MEASURED_EVERY = 8  # steps; the training curves' figures would take a tenth of each


class ReversalCensor(GradientCensor):
    """R minimises L(y, Y(R(x))) − λ · L(s, S(R(x))), while S minimises its own loss."""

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

        figures: dict[str, Tensor] = {}
        steps_taken = itertools.count()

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
                if next(steps_taken) % _MEASURED_EVERY == 0:
                    accuracy = loop.balanced_accuracy(guesses, batch.groups)
                    figures.update(task=batch.task_loss(answers), adversary=accuracy)
            if inputs.requires_grad:
                inputs.backward(slope)
            for actor in (optimizer, *also_optimize):
                actor.step(batch.lr_scale)
            return figures

        self._train(step, training, generator, stage)
        return encoder.frozen()


class DomainAdversarial(ReversalCensor, method="domain-adversarial"):
    """One layer whose output predicts the target, and is pushed not to predict the groups.

    Parameters
    ----------
    weight : float, default=2.0
        λ, the weight of the adversary's loss.
    adversary_steps : int, default=1
        The opponent's steps for each of the encoder's.
    n_components : int, default=100
        Columns in the code.
    epochs : int, optional
        Passes over the rows, in total. By default, more for small data.
    batch_size : int, default=256
        Rows in each step.
    learning_rate : float, default=0.001
        Adam's peak step size.
    device : str, default="auto"
        A torch device to train on. "auto" takes CUDA or MPS when present.
    random_state : int, optional
        Fixes training.

    Attributes
    ----------
    n_components_ : int
        Columns in the code.
    history_ : list of dict
        Each epoch's training figures.

    References
    ----------
    .. [1] Y. Ganin et al., "Domain-Adversarial Training of Neural Networks", 2016.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    >>> X[:, 0] += sex
    >>> censor = fairviz.DomainAdversarial(n_components=8, epochs=5)
    >>> censor.fit_transform(X, X[:, 1] > 0, sensitive_features=sex).shape
    (300, 8)
    """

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

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        return self.encoder_.predict(features).tanh()
