"""ALFR-DS: adversarial censoring with dampening and stacking (Knobbout, 2022)."""

from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from fairviz.censors import settings as shared
from fairviz.censors.settings import Setting
from fairviz.censors.stacked.base import Batch, Game, StackedCensor
from fairviz.nn import backprop
from fairviz.nn.training import dampening


class AlfrDS(StackedCensor):
    """Stacks encoders, each trained against an adversary whose say grows with its skill.

    With a `threshold`, stages are added until the validation audit meets it, or until
    `n_stages` (6) or `max_seconds` have passed; then the least leaky stage is kept and a
    `ThresholdWarning` is given. Without one it trains `n_stages` (3). `adversary="several"` trains
    against three of rising strength, and `distill` replaces the stack by one encoder.

    After `fit`, `stage_` is the stage kept, `stage_reports_` holds each stage's validation
    audit, and `history_` each epoch's figures.
    """

    settings: ClassVar = {
        "n_stages": Setting(
            "Most stages", "By default three, or up to six with a limit to meet.", optional=True
        ),
        "max_seconds": Setting(
            "Deadline in seconds", "No new stage starts after this.", float, 0, optional=True
        ),
        "n_components": shared.N_COMPONENTS,
        **shared.TRAINING,
        "adversary": shared.ADVERSARY,
        "adversary_weight": Setting(
            "Pressure to hide", "A fixed weight on the δ term. The paper's is 1.", float, 0
        ),
        "dampen": Setting(
            "Slow the opponent by",
            "Whether 1 − δ scales the adversary's step or, as in the paper, its loss.",
            str,
            choices=("step", "loss"),
        ),
        "balanced": Setting(
            "Count groups equally", "Balanced accuracy in δ, and balanced cross-entropy.", bool
        ),
        "stabilize": Setting(
            "Steadier networks",
            "Standardised codes, linear shortcuts and a falling step size. Not in the paper.",
            bool,
        ),
        "compress": Setting(
            "Compress wide data", "Train on 128 principal components. Several times faster.", bool
        ),
        "distill": Setting(
            "Merge the stages", "Distil the stack into one encoder, and audit that again.", bool
        ),
    }

    def __init__(
        self,
        threshold: float | None = None,
        *,
        n_stages: int | None = None,
        max_seconds: float | None = None,
        n_components: int | None = None,
        epochs: int | None = None,
        batch_size: int = 256,
        learning_rate: float = 2e-3,
        adversary: str = "mlp",
        adversary_weight: float = 4.0,
        dampen: str = "step",
        balanced: bool = True,
        stabilize: bool = True,
        compress: bool = True,
        distill: bool = False,
        device: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.n_stages = n_stages
        self.max_seconds = max_seconds
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.adversary = adversary
        self.adversary_weight = adversary_weight
        self.dampen = dampen
        self.balanced = balanced
        self.stabilize = stabilize
        self.compress = compress
        self.distill = distill
        self.device = device
        self.random_state = random_state

    @classmethod
    def literal(cls, **parameters: Any) -> Self:
        """The paper's rule as written, which censors far less than the defaults."""
        return cls(**shared.LITERAL_RULE | parameters)

    def _most_stages(self) -> int:
        return self.n_stages or (3 if self.threshold is None else 6)

    @torch.inference_mode()
    def _step(self, game: Game, batch: Batch) -> dict[str, Tensor]:
        """The actor descends error − δ·cross-entropy, and the adversary (1 − δ)·cross-entropy.

        Both move from one forward pass: the adversary's gradient at the code, reversed and
        dampened, is the encoder's second term.
        """
        codes, back_through_encoder = backprop.through(game.encoder, batch.inputs, to_input=False)
        if game.standardized:
            codes, back_through_scaling = backprop.standardized(codes)
        restored, back_through_decoder = backprop.through(game.decoder, codes)
        error, slope = backprop.squared_error(restored, batch.originals)
        slope = back_through_decoder(slope)

        weights = game.group_weights if self.balanced else None
        for adversary, optimizer in game.adversaries:
            logits, back_through_adversary = backprop.through(adversary, codes)
            delta, accuracy = dampening(logits, batch.groups, balanced=self.balanced)
            confusion = backprop.cross_entropy_gradient(logits, batch.groups, weights)
            pressure = self.adversary_weight / len(game.adversaries)
            slope.addcmul_(back_through_adversary(confusion), delta, value=-pressure)
            if self.dampen == "step":
                optimizer.step(1 - delta)
            else:
                optimizer.step(gradient_factor=1 - delta)

        back_through_encoder(back_through_scaling(slope) if game.standardized else slope)
        game.actor_optimizer.step(batch.pace)
        return {"error": error, "dampening": delta, "adversary": accuracy}
