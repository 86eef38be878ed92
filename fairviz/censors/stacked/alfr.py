"""ALFR: adversarial censoring with a fixed weight (Edwards and Storkey, 2016)."""

from typing import ClassVar

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from fairviz.censors import settings as shared
from fairviz.censors.settings import Setting
from fairviz.censors.stacked.base import Batch, Game, StackedCensor
from fairviz.nn.training import balanced_accuracy


class Alfr(StackedCensor):
    """The encoder and the adversary take turns, with a fixed weight `alpha` between them.

    With several stages this is the stacked auto-encoder of Kenfack et al. (2021).
    """

    settings: ClassVar = {
        "alpha": Setting("Pressure to hide", "α, the weight of the adversary's loss.", float, 0),
        "adversary": shared.ADVERSARY,
        "n_stages": shared.N_STAGES,
        "n_components": shared.N_COMPONENTS,
        **shared.TRAINING,
    }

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

    def _step(self, game: Game, batch: Batch) -> dict[str, Tensor]:
        codes = game.encode(batch.inputs)
        error = mse_loss(game.decoder(codes), batch.originals)
        confusion = torch.stack(
            [cross_entropy(h(codes), batch.groups, game.group_weights) for h, _ in game.adversaries]
        ).mean()
        game.actor_optimizer.descend(error - self.alpha * confusion, batch.pace)

        with torch.no_grad():
            codes = game.encode(batch.inputs)
        for adversary, optimizer in game.adversaries:
            logits = adversary(codes)
            optimizer.descend(cross_entropy(logits, batch.groups, game.group_weights))
        return {"error": error, "adversary": balanced_accuracy(logits, batch.groups)}
