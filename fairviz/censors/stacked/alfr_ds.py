"""ALFR-DS: adversarial censoring with dampening and stacking (Knobbout, 2022)."""

from typing import Any, Self

import torch
from torch import Tensor

from fairviz.censors.settings import LITERAL_RULE
from fairviz.censors.shared.rows import Batch
from fairviz.censors.stacked.base import Game, StackedCensor
from fairviz.nn import backprop
from fairviz.nn.training import dampening


class AlfrDS(StackedCensor, method="alfr-ds"):
    """Stacks encoders, each trained against an adversary whose say grows with its skill.

    With a `threshold`, stages are added until the validation audit meets it. If none does, the
    least leaky stage is kept and a `ThresholdWarning` is given.

    Parameters
    ----------
    threshold : float, optional
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1.
    n_stages : int, optional
        The most stages: by default 3, or 6 with a threshold.
    max_seconds : float, optional
        No new stage starts after this.
    n_components : int, optional
        Columns in the code. By default it depends on the data.
    epochs : int, optional
        Passes over the rows, in total. By default, more for small data.
    batch_size : int, default=256
        Rows in each step.
    learning_rate : float, default=0.002
        Adam's peak step size.
    adversary : {"mlp", "logistic", "several"}, default="mlp"
        The training opponent. "several" is three of rising strength.
    adversary_weight : float, default=2.0
        A fixed weight on the δ term. The paper's is 1.
    dampen : {"step", "loss"}, default="step"
        What 1 − δ scales: the adversary's step or, as in the paper, its loss.
    balanced : bool, default=True
        Count the groups equally, in δ and in the cross-entropy.
    stabilize : bool, default=True
        Standardised codes, linear shortcuts and a falling step size.
    compress : bool, default=True
        Train on 128 principal components of wide data.
    distill : bool, default=False
        Replace the stack by one encoder, and audit that again.
    device : str, default="auto"
        A torch device to train on. "auto" takes CUDA or MPS when present.
    random_state : int, optional
        Fixes training.

    Attributes
    ----------
    stage_ : int
        The stage that was kept.
    stage_reports_ : list of AuditReport
        Each stage's audit, if there were validation rows.
    validation_report_ : AuditReport
        The audit that it was tuned by. It is optimistic, so audit other rows too.
    n_components_ : int
        Columns in the code.
    history_ : list of dict
        Each epoch's training figures.

    References
    ----------
    .. [1] M. Knobbout, "Adversarial Learned Fair Representations using Dampening and Stacking",
       2022.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    >>> X[:, 0] += sex
    >>> censor = fairviz.AlfrDS(n_components=3, epochs=6)
    >>> censor.fit_transform(X, sensitive_features=sex).shape
    (300, 3)
    """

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
        adversary_weight: float = 2.0,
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
        """The paper's rule as written, which censors less than the defaults."""
        return cls(**LITERAL_RULE | parameters)

    def _most_stages(self) -> int:
        return self.n_stages or (3 if self.threshold is None else 6)

    @torch.inference_mode()
    def _step(self, game: Game, inputs: Tensor, batch: Batch) -> dict[str, Tensor]:
        """The actor descends error − δ·cross-entropy, and the adversary (1 − δ)·cross-entropy.

        Both move from one forward pass: the adversary's gradient at the code, reversed and
        dampened, is the encoder's second term.
        """
        codes, back_through_encoder = backprop.through(game.encoder, inputs, to_input=False)
        if game.standardized:
            codes, back_through_scaling = backprop.standardized(codes)
        restored, back_through_decoder = backprop.through(game.decoder, codes)
        error, slope = backprop.squared_error(restored, batch.features)
        slope = back_through_decoder(slope)

        weights = game.group_weights if self.balanced else None
        for adversary, optimizer in game.adversaries:
            logits, back_through_adversary = backprop.through(adversary, codes)
            delta, accuracy = dampening(logits, batch.groups, balanced=self.balanced)
            confusion = backprop.cross_entropy_gradient(logits, batch.groups, weights)
            # Adversaries pull different ways, so their gradients add roughly in squares.
            pressure = self.adversary_weight / len(game.adversaries) ** 0.5
            slope.addcmul_(back_through_adversary(confusion), delta, value=-pressure)
            if self.dampen == "step":
                optimizer.step(1 - delta)
            else:
                optimizer.step(gradient_factor=1 - delta)

        back_through_encoder(back_through_scaling(slope) if game.standardized else slope)
        game.actor_optimizer.step(batch.lr_scale)
        return {"error": error, "dampening": delta, "adversary": accuracy}
