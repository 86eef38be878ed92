"""How a censor's parameters are checked, and how the app labels them."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from fairviz.errors import InputError


@dataclass(frozen=True)
class Setting:
    label: str
    help: str
    kind: type = int
    minimum: float = 1
    choices: tuple[str, ...] = ()
    optional: bool = False  # None leaves the choice to the censor

    def check(self, name: str, value: Any) -> None:
        if value is None and self.optional:
            return
        if self.choices:
            valid, expected = value in self.choices, f"one of {', '.join(self.choices)}"
        elif self.kind is bool:
            valid, expected = value in (True, False), "True or False"
        else:
            whole = self.kind is int
            is_number = isinstance(value, Integral if whole else Real)
            valid = is_number and self.minimum <= value < math.inf
            expected = f"a {'whole ' * whole}number of at least {self.minimum:g}"
        if not valid:
            raise InputError(f"Got {name}={value!r}; expected {expected}.")


EPOCHS = Setting(
    "Passes over the data", "Epochs in total. Small data sets get more by default.", optional=True
)
BATCH_SIZE = Setting("Rows per step", "The batch size.", minimum=2)
LEARNING_RATE = Setting("Step size", "Adam's peak learning rate.", float, 0)
N_COMPONENTS = Setting(
    "Code width", "Columns in the censored code. Fewer hide more and keep less.", optional=True
)
N_STAGES = Setting("Stages", "How many encoders are stacked.")
ADVERSARY = Setting(
    "Training opponent",
    "The adversary that the encoder trains against: a neural network, logistic regression, or "
    "three of rising strength at once.",
    str,
    choices=("mlp", "logistic", "several"),
)
WIDTH = Setting("Code width", "Columns in the censored code.")
WEIGHT = Setting("Pressure to hide", "λ, the weight of the adversary's loss.", float, 0)
ADVERSARY_STEPS = Setting("Opponent's steps", "How many it takes for each of the encoder's.")
TRAINING = {"epochs": EPOCHS, "batch_size": BATCH_SIZE, "learning_rate": LEARNING_RATE}

# ALFR-DS as its paper has it.
LITERAL_RULE: dict[str, Any] = {
    "adversary_weight": 1.0,
    "dampen": "loss",
    "balanced": False,
    "stabilize": False,
}
