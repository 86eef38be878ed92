"""The variational fair auto-encoder (Louizos et al., 2016)."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from fairviz.alignment import check_row_order
from fairviz.censors.base import GradientCensor
from fairviz.censors.shared.noise import Noise
from fairviz.censors.shared.rows import Batch, Rows
from fairviz.groups import known_groups
from fairviz.nn import training as loop
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer

_HIDDEN = 100
_FOURIER_FEATURES = 500

Gaussian = tuple[Tensor, Tensor]  # mean and log variance


class Vfae(GradientCensor, method="vfae"):
    """The code is a sample of z1 from q(z1 | x, s), pulled together across groups by MMD.

    `transform` needs each row's group. `inverse_transform` decodes every row as if it were in the
    largest group. Without a target there is no second latent layer.

    Parameters
    ----------
    beta : float, default=1000.0
        β, the weight of the MMD penalty.
    alpha : float, default=50.0
        α, the weight of q(y | z1).
    n_components : int, default=50
        Columns in the code.
    epochs : int, optional
        Passes over the rows, in total. By default, more for small data.
    batch_size : int, default=256
        Rows in each step.
    learning_rate : float, default=0.003
        Adam's peak step size.
    device : str, default="auto"
        A torch device to train on. "auto" takes CUDA or MPS when present.
    noise_seed : int, optional
        Fixes the noise, for tests. Never release codes made with it.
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
    .. [1] C. Louizos et al., "The Variational Fair Autoencoder", 2016.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    >>> X[:, 0] += sex
    >>> censor = fairviz.Vfae(n_components=3, epochs=5)
    >>> censor.fit_transform(X, sensitive_features=sex).shape
    (300, 3)
    """

    __metadata_request__transform: ClassVar = {"sensitive_features": True}
    protected_columns_: Sequence[str] = ()

    def __init__(
        self,
        *,
        beta: float = 1000.0,
        alpha: float = 50.0,
        n_components: int = 50,
        epochs: int | None = None,
        batch_size: int = 256,
        learning_rate: float = 3e-3,
        device: str = "auto",
        noise_seed: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.beta = beta
        self.alpha = alpha
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.noise_seed = noise_seed
        self.random_state = random_state

    def transform(
        self,
        X: Any,
        *,
        sensitive_features: Any = None,
        ids: Any = None,
        key: str | bytes | None = None,
    ) -> np.ndarray:
        """A sample of z1 for each row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Numbers. Named columns are matched by name.
        sensitive_features : array-like, data frame or dict of columns
            Each row's group. Several columns form their intersections.
        ids : array-like of shape (n_rows,), optional
            Each row's person. With `key`, a noisy censor always gives the same row the same code.
        key : str or bytes, optional
            A secret. Whoever holds it can replay the noise, and so remove it.

        Returns
        -------
        ndarray of shape (n_rows, n_components_)
        """
        check_is_fitted(self, "n_components_")
        check_row_order(X=X, sensitive_features=sensitive_features, ids=ids)
        features = self._scale(self._check_features(X, reset=False))
        names = self.protected_columns_, self.group_names_
        groups = known_groups(sensitive_features, len(features), *names)
        members = loop.one_hot(torch.tensor(groups), len(self.group_names_))
        noise = self._noise(features.numpy(), ids, key)
        return self._encode(torch.cat([features, members], 1), noise).numpy()

    def fit_transform(self, X: Any, y: Any = None, **parameters: Any) -> np.ndarray:
        groups = parameters.get("sensitive_features")
        return self.fit(X, y, **parameters).transform(X, sensitive_features=groups)

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        width, n_s, n_y = self.n_components, training.n_groups, max(1, training.n_outcomes)
        q_z1 = Network([training.n_columns + n_s, _HIDDEN, 2 * width], generator)
        p_x = Network([width + n_s, _HIDDEN, training.n_columns], generator)
        q_z2 = Network([width + n_y, _HIDDEN, 2 * width], generator)
        p_z1 = Network([width + n_y, _HIDDEN, 2 * width], generator)
        q_y = Network([width, n_y], generator)
        networks = loop.parameters(q_z1, p_x, q_z2, p_z1, q_y)
        optimizer = Optimizer(networks, self.learning_rate, momentum=0.9)

        def sample(gaussian: Gaussian) -> Tensor:
            return gaussian[0] + (gaussian[1] / 2).exp() * loop.normal_like(gaussian[0], generator)

        def step(batch: Batch) -> dict[str, Tensor]:
            s = loop.one_hot(batch.groups, n_s)
            posterior = _gaussian(q_z1(torch.cat([batch.features, s], 1)))
            z1 = sample(posterior)
            errors = (p_x(torch.cat([z1, s], 1)) - batch.features).square()
            divergence, figures = _kl(posterior), {"error": errors.mean()}
            loss = errors.sum(1).mean() / 2 + self.beta * _mmd(z1, s, generator)
            if training.n_outcomes > 1:
                y = loop.one_hot(batch.outcomes, n_y)
                second = _gaussian(q_z2(torch.cat([z1, y], 1)))
                prior = _gaussian(p_z1(torch.cat([sample(second), y], 1)))
                two_layers = _kl(second) + _kl(posterior, prior)
                divergence = torch.where(batch.outcomes >= 0, two_layers, divergence)
                figures["task"] = batch.task_loss(q_y(z1))
                loss = loss + self.alpha * figures["task"]
            optimizer.descend(loss + divergence.mean(), batch.lr_scale)
            return figures

        self._train(step, training, generator)
        self.encoder_, self.decoder_ = q_z1.frozen(), p_x.frozen()
        self.protected_columns_ = list(training.groups.categories.columns)
        self.group_names_ = training.groups.names
        self.decoding_group_ = int(training.groups.counts.argmax())
        self.n_components_ = width

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        mean, log_variance = _gaussian(self.encoder_.predict(features))
        return mean + (log_variance / 2).exp() * torch.from_numpy(noise.normal(mean.shape, "z1"))

    def _decode(self, codes: Tensor) -> Tensor:
        s = loop.one_hot(torch.full((len(codes),), self.decoding_group_), len(self.group_names_))
        return self.decoder_.predict(torch.cat([codes, s], 1))


def _gaussian(output: Tensor) -> Gaussian:
    mean, log_variance = output.chunk(2, dim=1)
    return mean, log_variance.clamp(-10, 5)


def _kl(q: Gaussian, p: Gaussian | None = None) -> Tensor:
    """(rows,): KL(q ‖ p), with a standard normal p by default."""
    mean, log_variance = p or (q[0].new_zeros(()), q[1].new_zeros(()))
    ratio = (q[1].exp() + (q[0] - mean).square()) / log_variance.exp()
    return (ratio - 1 + log_variance - q[1]).sum(1) / 2


def _mmd(codes: Tensor, members: Tensor, generator: torch.Generator) -> Tensor:
    """The squared distance of each group's mean random Fourier features from the whole's."""
    width = codes.shape[1]
    frequencies = loop.normal_like(codes.new_empty(width, _FOURIER_FEATURES // 2), generator)
    angles = codes @ frequencies / math.sqrt(width)
    features = torch.cat([angles.cos(), angles.sin()], 1) * math.sqrt(2 / _FOURIER_FEATURES)
    counts = members.sum(0)
    gaps = members.T @ features / counts.clamp(min=1)[:, None] - features.mean(0)
    return gaps.square().sum(1) @ (counts > 0).float()
