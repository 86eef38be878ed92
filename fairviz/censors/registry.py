"""The censoring methods, listed without importing any of them."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from fairviz.errors import InputError

if TYPE_CHECKING:
    from fairviz.censors.base import Censor


@dataclass(frozen=True)
class Method:
    key: str
    module: str  # under `fairviz.censors`
    class_name: str
    title: str
    description: str

    def load(self) -> "type[Censor]":
        censor: type[Censor] = getattr(
            import_module(f"fairviz.censors.{self.module}"), self.class_name
        )
        return censor


METHODS = {
    method.key: method
    for method in (
        Method(
            "noisy-bottleneck",
            "bottleneck.censor",
            "NoisyBottleneck",
            "Noisy bottleneck",
            "Finds by itself the most useful code that meets your limit. Adds random noise.",
        ),
        Method(
            "certified-cells",
            "certified_cells",
            "CertifiedCells",
            "Certified cells",
            "Sorts rows into a few cells, with a guarantee against every attacker. Keeps little "
            "but the outcome.",
        ),
        Method(
            "alfr-ds",
            "stacked.alfr_ds",
            "AlfrDS",
            "ALFR-DS",
            "Hides the attribute a little more at each stage.",
        ),
        Method(
            "alfr",
            "stacked.alfr",
            "Alfr",
            "ALFR",
            "The older, less stable method that ALFR-DS improves on.",
        ),
        Method(
            "autoencoder",
            "stacked.autoencoder",
            "Autoencoder",
            "Autoencoder",
            "Hides nothing. For comparison.",
        ),
        Method(
            "noise-module",
            "reversal.noise_module",
            "NoiseModule",
            "Noise module",
            "Learns how much to mute each column, and how much noise to add to it.",
        ),
        Method(
            "domain-adversarial",
            "reversal.domain_adversarial",
            "DomainAdversarial",
            "Domain-adversarial",
            "Learns to predict the outcome while fooling one opponent.",
        ),
        Method(
            "vfae",
            "vfae",
            "Vfae",
            "VFAE",
            "A random code whose spread is matched across the groups.",
        ),
        Method(
            "laftr",
            "reversal.laftr",
            "Laftr",
            "LAFTR",
            "Aims at one of three definitions of fairness.",
        ),
        Method(
            "prototypes",
            "prototypes",
            "Prototypes",
            "Prototypes",
            "Describes each row by a few typical ones.",
        ),
        Method(
            "leace", "leace", "Leace", "LEACE", "Instant. Stops linear attackers, and only those."
        ),
    )
}
RECOMMENDED = "noisy-bottleneck"


def find_method(key: str) -> Method:
    if key not in METHODS:
        raise InputError(f"Got the method {key!r}; expected one of {', '.join(METHODS)}.")
    return METHODS[key]
