"""Each method's settings: how they are checked, and how the app labels them."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from fairviz.errors import InputError


@dataclass(frozen=True)
class Setting:
    label: str
    help: str
    default: Any = None  # the class's own; None leaves the choice to the censor
    kind: type = int
    minimum: float = 1
    choices: tuple[str, ...] = ()

    def at(self, default: Any) -> "Setting":
        return replace(self, default=default)

    def check(self, name: str, value: Any) -> None:
        if value is None and self.default is None:
            return
        if self.choices:
            valid, expected = value in self.choices, f"one of {', '.join(self.choices)}"
        elif self.kind is bool:
            valid, expected = value in (True, False), "True or False"
        else:
            family, noun = (Integral, "whole number") if self.kind is int else (Real, "number")
            is_number = isinstance(value, family)
            valid = is_number and self.minimum <= value < math.inf
            expected = f"a {noun} of at least {self.minimum:g}"
        if not valid:
            raise InputError(f"Got {name}={value!r} (“{self.label}”); expected {expected}.")


def _amount(label: str, help: str, default: float | None = None) -> Setting:
    return Setting(label, help, default, float, minimum=0)


def _switch(label: str, help: str, default: bool) -> Setting:
    return Setting(label, help, default, bool)


def _choice(label: str, help: str, *choices: str) -> Setting:
    return Setting(label, help, choices[0], str, choices=choices)


_EPOCHS = Setting("Passes over the data", "Epochs in total. Small data sets get more by default.")
_BATCH_SIZE = Setting("Rows per step", "The batch size.", 256, minimum=2)
_WIDTH = Setting("Code width", "Columns in the censored code. Fewer hide more and keep less.")
_WEIGHT = _amount("Pressure to hide", "λ, the weight of the adversary's loss.", 2.0)
_ADVERSARY_STEPS = Setting("Opponent's steps", "How many it takes for each of the encoder's.", 1)
_ADVERSARY = _choice(
    "Training opponent",
    "The adversary that the encoder trains against: a neural network, logistic regression, or "
    "three of rising strength at once.",
    "mlp",
    "logistic",
    "several",
)


def _training(learning_rate: float, batch_size: int = 256) -> dict[str, Setting]:
    return {
        "epochs": _EPOCHS,
        "batch_size": _BATCH_SIZE.at(batch_size),
        "learning_rate": _amount("Step size", "Adam's peak learning rate.", learning_rate),
    }


GROUP_AWARE_CAUTION = (
    "Repair by the true group treats people differently by that group, which some laws forbid "
    "even when it is meant to help. New rows then need the protected column too."
)
TABLE_REPAIR = {
    "group_aware": _switch("Repair by the true group", GROUP_AWARE_CAUTION, False),
    "epochs": _EPOCHS,
}
NOISY_BOTTLENECK = {"n_components": _WIDTH, "epochs": _EPOCHS, "batch_size": _BATCH_SIZE}
LATENT_FLOW = NOISY_BOTTLENECK
CERTIFIED_CELLS = {
    "n_components": Setting("Cells", "More cells keep more, and are harder to certify.", 4),
    "epochs": _EPOCHS,
    "batch_size": _BATCH_SIZE.at(4096),
}
NEUTRAL_TOPICS = {
    "n_topics": Setting("Topics", "The most topics. Some are merged if the limit needs it.", 20)
}
AUTOENCODER = {"n_components": _WIDTH, **_training(2e-3)}
ALFR = {
    "alpha": _amount("Pressure to hide", "α, the weight of the adversary's loss.", 1.0),
    "adversary": _ADVERSARY,
    "n_stages": Setting("Stages", "How many encoders are stacked.", 1),
    **AUTOENCODER,
}
ALFR_DS = {
    "n_stages": Setting("Most stages", "By default three, or up to six with a limit to meet."),
    "max_seconds": _amount("Deadline in seconds", "No new stage starts after this."),
    **AUTOENCODER,
    "adversary": _ADVERSARY,
    "adversary_weight": _amount(
        "Pressure to hide",
        "A fixed weight on the δ term. The paper's is 1.",
        2.0,
    ),
    "dampen": _choice(
        "Slow the opponent by",
        "Whether 1 − δ scales the adversary's step or, as in the paper, its loss.",
        "step",
        "loss",
    ),
    "balanced": _switch(
        "Count groups equally", "Balanced accuracy in δ, and balanced cross-entropy.", True
    ),
    "stabilize": _switch(
        "Steadier networks",
        "Standardised codes, linear shortcuts and a falling step size. Not in the paper.",
        True,
    ),
    "compress": _switch(
        "Compress wide data", "Train on 128 principal components. Several times faster.", True
    ),
    "distill": _switch(
        "Merge the stages", "Distil the stack into one encoder, and audit that again.", False
    ),
}
# The values of λ that the noise module tries in turn.
NOISE_MODULE_WEIGHTS = (0.0, 0.5, 1.0, 2.0)
# ALFR-DS as its paper has it.
LITERAL_RULE: dict[str, Any] = {
    "adversary_weight": 1.0,
    "dampen": "loss",
    "balanced": False,
    "stabilize": False,
}
DOMAIN_ADVERSARIAL = {
    "weight": _WEIGHT,
    "adversary_steps": _ADVERSARY_STEPS,
    "n_components": _WIDTH.at(100),
    **_training(1e-3),
}
NOISE_MODULE = DOMAIN_ADVERSARIAL | {
    "weight": _WEIGHT.at(None),
    "initial_noise": _amount("Noise at the start", "The first value of w2.", 1.0),
}
VFAE = {
    "beta": _amount("Pressure to hide", "β, the weight of the MMD penalty.", 1000.0),
    "alpha": _amount("Pressure to predict", "α, the weight of q(y | z1).", 50.0),
    "n_components": _WIDTH.at(50),
    **_training(3e-3),
}
LAFTR = {
    "criterion": _choice(
        "Kind of fairness",
        "Parity hides the attribute. The others allow what the outcome itself reveals.",
        "parity",
        "equalized-odds",
        "equal-opportunity",
    ),
    "weight": _WEIGHT,
    "rebuilding": _amount("Pressure to keep detail", "β, the decoder's weight.", 0.1),
    "n_components": _WIDTH.at(8),
    **_training(1e-3),
}
PROTOTYPES = {
    "weight": _amount("Pressure to hide", "A_z, the weight of the groups' gap.", 2.0),
    "rebuilding": _amount("Pressure to keep detail", "A_x, the error's weight."),
    "n_components": Setting("Prototypes", "How many typical rows describe the data.", 10),
    **_training(3e-2, batch_size=1024),
}
