"""The uncensored baseline."""

from typing import ClassVar

from torch import Tensor
from torch.nn.functional import mse_loss

from fairviz.censors import settings as shared
from fairviz.censors.stacked.base import Batch, Game, StackedCensor


class Autoencoder(StackedCensor):
    """The same networks as `Alfr` with no adversary: what a narrow code does by itself."""

    settings: ClassVar = {
        "n_components": shared.N_COMPONENTS,
        **shared.TRAINING,
    }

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

    def _step(self, game: Game, batch: Batch) -> dict[str, Tensor]:
        error = mse_loss(game.decoder(game.encode(batch.inputs)), batch.originals)
        game.actor_optimizer.descend(error, batch.pace)
        return {"error": error}
