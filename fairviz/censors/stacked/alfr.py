"""ALFR: adversarial censoring with a fixed weight (Edwards and Storkey, 2016)."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from fairviz.censors.shared.rows import Batch
from fairviz.censors.stacked.base import Game, StackedCensor
from fairviz.nn.training import balanced_accuracy


class Alfr(StackedCensor, method="alfr"):
    """The encoder and the adversary take turns, with a fixed weight `alpha` between them.

    With several stages this is the stacked auto-encoder of Kenfack et al. (2021).

    Parameters
    ----------
    alpha : float, default=1.0
        α, the weight of the adversary's loss.
    adversary : {"mlp", "logistic", "several"}, default="mlp"
        The training opponent. "several" is three of rising strength.
    n_stages : int, default=1
        How many encoders are stacked.
    n_components : int, optional
        Columns in the code. By default it depends on the data.
    epochs : int, optional
        Passes over the rows, in total. By default, more for small data.
    batch_size : int, default=256
        Rows in each step.
    learning_rate : float, default=0.002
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
    .. [1] H. Edwards and A. Storkey, "Censoring Representations with an Adversary", 2016.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    >>> X[:, 0] += sex
    >>> censor = fairviz.Alfr(alpha=2.0, n_components=3, epochs=5)
    >>> censor.fit_transform(X, sensitive_features=sex).shape
    (300, 3)
    """

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        adversary: str = "mlp",
        n_stages: int = 1,
        n_components: int | None = None,
        epochs: int | None = None,
        batch_size: int = 256,
        learning_rate: float = 2e-3,
        device: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.adversary = adversary
        self.n_stages = n_stages
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def _most_stages(self) -> int:
        return self.n_stages

    def _step(self, game: Game, inputs: Tensor, batch: Batch) -> dict[str, Tensor]:
        codes = game.encode(inputs)
        error = mse_loss(game.decoder(codes), batch.features)
        confusion = torch.stack(
            [cross_entropy(h(codes), batch.groups, game.group_weights) for h, _ in game.adversaries]
        ).mean()
        game.actor_optimizer.descend(error - self.alpha * confusion, batch.lr_scale)

        with torch.no_grad():
            codes = game.encode(inputs)
        for adversary, optimizer in game.adversaries:
            logits = adversary(codes)
            optimizer.descend(cross_entropy(logits, batch.groups, game.group_weights))
        return {"error": error, "adversary": balanced_accuracy(logits, batch.groups)}
