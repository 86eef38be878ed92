"""LAFTR: adversarially fair and transferable representations (Madras et al., 2018)."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from fairviz.censors.base import GradientCensor
from fairviz.censors.shared.noise import Noise
from fairviz.censors.shared.rows import Batch, Rows
from fairviz.nn import training as loop
from fairviz.nn.networks import Network, standardize
from fairviz.nn.optimizer import Optimizer

_HIDDEN = 100
_SATURATION_PENALTY = 0.02  # under an L1 loss, a saturated adversary stops learning for good


class Laftr(GradientCensor, method="laftr"):
    """A classifier, a decoder, and an adversary with a group-normalised L1 loss.

    It needs a target.

    Parameters
    ----------
    criterion : {"parity", "equalized-odds", "equal-opportunity"}, default="parity"
        The last two leave in what the target says about the groups, and the last counts only rows
        of the class that sorts last.
    weight : float, default=2.0
        λ, the weight of the adversary's loss.
    rebuilding : float, default=0.1
        β, the decoder's weight.
    n_components : int, default=8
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
    .. [1] D. Madras et al., "Learning Adversarially Fair and Transferable Representations", 2018.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    >>> X[:, 0] += sex
    >>> censor = fairviz.Laftr(criterion="equalized-odds", epochs=5)
    >>> censor.fit_transform(X, X[:, 1] > 0, sensitive_features=sex).shape
    (300, 8)
    """

    def __init__(
        self,
        *,
        criterion: str = "parity",
        weight: float = 2.0,
        rebuilding: float = 0.1,
        n_components: int = 8,
        epochs: int | None = None,
        batch_size: int = 256,
        learning_rate: float = 1e-3,
        device: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.weight = weight
        self.rebuilding = rebuilding
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        width, n_s, n_y = self.n_components, training.n_groups, training.n_outcomes
        encoder = Network([training.n_columns, _HIDDEN, width], generator)
        classifier = Network([width, _HIDDEN, n_y], generator)
        decoder = Network([width, _HIDDEN, training.n_columns], generator)
        adversary = Network([width + n_y, _HIDDEN, n_s], generator)
        actors = Optimizer(loop.parameters(encoder, classifier, decoder), self.learning_rate)
        opponent = Optimizer(adversary.parameters(), 3 * self.learning_rate)

        def step(batch: Batch) -> dict[str, Tensor]:
            codes = standardize(encoder(batch.features))
            strata = self._strata(batch.outcomes, n_y)
            logits = adversary(torch.cat([_reverse_gradient(codes, self.weight), strata], 1))
            task = batch.task_loss(classifier(codes))
            error = mse_loss(decoder(codes), batch.features)
            fairness = _normalised_l1(logits, batch.groups, strata)
            fairness = fairness + _SATURATION_PENALTY * logits.square().mean()
            (task + self.rebuilding * error + fairness).backward()
            actors.step(batch.lr_scale)
            opponent.step()
            accuracy = loop.balanced_accuracy(logits, batch.groups)
            return {"task": task, "error": error, "adversary": accuracy}

        self._train(step, training, generator)
        encoder.standardize_on(training.features)
        self.encoder_, self.decoder_ = encoder.frozen(), decoder.frozen()
        self.n_components_ = width

    def _strata(self, outcomes: Tensor, n_outcomes: int) -> Tensor:
        """(rows, outcomes), one-hot: the sets of rows within which the groups should look alike."""
        if self.criterion == "parity":
            outcomes = torch.zeros_like(outcomes)
        elif self.criterion == "equal-opportunity":
            outcomes = torch.where(outcomes == n_outcomes - 1, outcomes, -1)
        return loop.one_hot(outcomes, n_outcomes)

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        return self.encoder_.predict(features)

    def _decode(self, codes: Tensor) -> Tensor:
        return self.decoder_.predict(codes)


def _reverse_gradient(codes: Tensor, weight: float) -> Tensor:
    """The same values, whose gradient flows back multiplied by −`weight`."""
    seen = codes.view_as(codes)
    seen.register_hook(lambda gradient: -weight * gradient)
    return seen


def _normalised_l1(logits: Tensor, groups: Tensor, strata: Tensor) -> Tensor:
    """|h(z) − s|, averaged within each group of each stratum, then summed over groups."""
    members = loop.one_hot(groups, logits.shape[1])
    misses = (1 - logits.softmax(1)) * members
    counts = strata.T @ members
    return (strata.T @ misses / counts.clamp(min=1)).sum() / (counts.sum(1) > 0).sum().clamp(min=1)
