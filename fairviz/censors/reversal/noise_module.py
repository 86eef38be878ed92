"""Domain-adversarial training behind a learned noise layer (Cerrato et al., 2020)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fairviz import progress
from fairviz.censors.reversal.domain_adversarial import ReversalCensor
from fairviz.censors.settings import NOISE_MODULE_WEIGHTS
from fairviz.censors.shared.noise import Noise
from fairviz.censors.shared.rows import Batch, Rows, Validator
from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.attackers.panel import TREES
from fairviz.evaluation.task import fit_task_model
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer

_MODULE_SPEED = 30.0  # at the network's step size, w1 and w2 barely leave their start


@dataclass(frozen=True)
class _Trained:
    weight: float
    w1: Tensor
    w2: Tensor
    encoder: Network

    def encode(self, features: Tensor, uniform: Tensor) -> Tensor:
        return self.encoder.predict(_noise_layer(features, self.w1, uniform, self.w2)).tanh()


def _noise_layer(features: Tensor, w1: Tensor, uniform: Tensor, w2: Tensor) -> Tensor:
    return features * w1 + (uniform - 0.5) * w2


class NoiseModule(ReversalCensor, method="noise-module"):
    """The network reads x ⊙ w1 + η ⊙ w2, with uniform η drawn once for each row.

    It needs a target. The noise lowers the leak, but does not remove it.

    Parameters
    ----------
    weight : float, optional
        λ, the weight of the adversary's loss. By default it is picked from 0, 0.5, 1 and 2 on
        validation rows.
    initial_noise : float, default=1.0
        The first value of w2.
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
    noise_seed : int, optional
        Fixes the noise, for tests. Never release codes made with it.
    random_state : int, optional
        Fixes training.

    Attributes
    ----------
    weight_ : float
        λ.
    w1_, w2_ : ndarray of shape (n_columns,)
        For each column, how much is kept and how much noise is added.
    n_components_ : int
        Columns in the code.
    history_ : list of dict
        Each epoch's training figures.

    References
    ----------
    .. [1] M. Cerrato, R. Esposito and L. Li Puma, "Constraining Deep Representations with a Noise
       Module for Fair Classification", 2020.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    >>> X[:, 0] += sex
    >>> censor = fairviz.NoiseModule(weight=1.0, n_components=8, epochs=5)
    >>> censor.fit_transform(X, X[:, 1] > 0, sensitive_features=sex).shape
    (300, 8)
    """

    def __init__(
        self,
        *,
        weight: float | None = None,
        initial_noise: float = 1.0,
        adversary_steps: int = 1,
        n_components: int = 100,
        epochs: int | None = None,
        batch_size: int = 256,
        learning_rate: float = 1e-3,
        device: str = "auto",
        noise_seed: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.weight = weight
        self.initial_noise = initial_noise
        self.adversary_steps = adversary_steps
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.noise_seed = noise_seed
        self.random_state = random_state

    def needs_validation(self) -> bool:
        return self.weight is None

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        weights = NOISE_MODULE_WEIGHTS if self.weight is None else (self.weight,)
        noise = torch.rand(training.features.shape, generator=generator, device=generator.device)
        scores, candidates = [], []
        for number, weight in enumerate(weights):
            with progress.span(number / len(weights), (number + 1) / len(weights)):
                with progress.span(0, 0.85):
                    candidates.append(self._try(weight, training, noise, generator, number + 1))
                with progress.span(0.85, 1, f"Judging λ = {weight:g}"):
                    if validation is not None and len(weights) > 1:
                        seed = generator.initial_seed()
                        scores.append(_trade_off(candidates[-1], training, validation, seed))
        best = candidates[int(np.argmax(scores)) if scores else 0]
        self.weight_, self.encoder_ = best.weight, best.encoder
        self.w1_, self.w2_ = best.w1.numpy(), best.w2.numpy()
        self.n_components_ = self.n_components

    def _try(
        self, weight: float, training: Rows, noise: Tensor, generator: torch.Generator, stage: int
    ) -> _Trained:
        w1 = torch.ones_like(noise[0], requires_grad=True)
        w2 = torch.full_like(noise[0], self.initial_noise, requires_grad=True)
        module = Optimizer([w1, w2], _MODULE_SPEED * self.learning_rate, momentum=0.9)

        def read(batch: Batch) -> Tensor:
            return _noise_layer(batch.features, w1, noise[batch.rows], w2)

        encoder = self._train_representation(training, weight, generator, read, [module], stage)
        return _Trained(weight, w1.detach().cpu(), w2.detach().cpu(), encoder)

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        trained = _Trained(
            self.weight_, torch.tensor(self.w1_), torch.tensor(self.w2_), self.encoder_
        )
        uniform = noise.uniform(features.shape, "module")
        return trained.encode(features, torch.from_numpy(uniform))


def _trade_off(candidate: _Trained, training: Rows, validation: Rows, seed: int) -> float:
    """A fresh model's task accuracy, less a fresh adversary's gain over the majority rate."""
    assert training.outcomes is not None
    assert validation.outcomes is not None
    draws = torch.Generator().manual_seed(seed + 1)
    known, scored = (
        candidate.encode(rows.features.cpu(), torch.rand(rows.features.shape, generator=draws))
        for rows in (training, validation)
    )
    report = Validator(training, validation, seed).probe(known, scored, TREES)
    labelled = training.outcomes >= 0
    examples = Examples(known.numpy(), training.outcomes, training.groups.units).take(labelled)
    predict = fit_task_model(examples, training.n_outcomes, seed)
    right = predict(scored.numpy()).argmax(axis=1) == validation.outcomes
    accuracy = right.sum() / max(1, (validation.outcomes >= 0).sum())
    return float(accuracy - max(0.0, report.accuracy - report.majority))
