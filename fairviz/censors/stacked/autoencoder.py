"""The uncensored baseline."""

from torch import Tensor
from torch.nn.functional import mse_loss

from fairviz.censors.shared.rows import Batch
from fairviz.censors.stacked.base import Game, StackedCensor


class Autoencoder(StackedCensor, method="autoencoder"):
    """The same networks as `Alfr` with no adversary: what a narrow code does by itself.

    Parameters
    ----------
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
    .. [1] M. Knobbout, "Adversarial Learned Fair Representations using Dampening and Stacking",
       2022. This is its uncensored baseline.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    >>> X[:, 0] += sex
    >>> censor = fairviz.Autoencoder(n_components=3, epochs=5)
    >>> censor.fit_transform(X, sensitive_features=sex).shape
    (300, 3)
    """

    def __init__(
        self,
        *,
        n_components: int | None = None,
        epochs: int | None = None,
        batch_size: int = 256,
        learning_rate: float = 2e-3,
        device: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def _most_stages(self) -> int:
        return 1

    def _step(self, game: Game, inputs: Tensor, batch: Batch) -> dict[str, Tensor]:
        error = mse_loss(game.decoder(game.encode(inputs)), batch.features)
        game.actor_optimizer.descend(error, batch.lr_scale)
        return {"error": error}
