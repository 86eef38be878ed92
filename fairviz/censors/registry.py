"""The censoring methods, described without importing any of them, and so without torch."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import fairviz
from fairviz.censors import settings
from fairviz.censors.settings import Setting
from fairviz.errors import InputError

if TYPE_CHECKING:
    from fairviz.censors.base import Censor


@dataclass(frozen=True)
class Method:
    key: str
    class_name: str  # as `fairviz` exports it
    title: str
    description: str
    settings: dict[str, Setting] = field(default_factory=dict)
    target: Literal["unused", "optional", "needed"] = "unused"
    needs_threshold: bool = False
    adds_noise: bool = False
    needs_sensitive_features: bool = False  # in `transform` too

    @property
    def uses_target(self) -> bool:
        return self.target != "unused"

    @property
    def needs_target(self) -> bool:
        return self.target == "needed"

    def load(self) -> "type[Censor]":
        censor: type[Censor] = getattr(fairviz, self.class_name)
        return censor


METHODS = {
    method.key: method
    for method in (
        Method(
            "noisy-bottleneck",
            "NoisyBottleneck",
            "Noisy bottleneck",
            "Finds by itself the most useful code that meets your limit. Adds random noise.",
            settings.NOISY_BOTTLENECK,
            target="optional",
            needs_threshold=True,
            adds_noise=True,
        ),
        Method(
            "certified-cells",
            "CertifiedCells",
            "Certified cells",
            "Sorts rows into a few cells, with a guarantee against every attacker. Keeps little "
            "but the outcome.",
            settings.CERTIFIED_CELLS,
            target="optional",
            needs_threshold=True,
        ),
        Method(
            "alfr-ds",
            "AlfrDS",
            "ALFR-DS",
            "Hides the attribute a little more at each stage.",
            settings.ALFR_DS,
        ),
        Method(
            "alfr",
            "Alfr",
            "ALFR",
            "The older, less stable method that ALFR-DS improves on.",
            settings.ALFR,
        ),
        Method(
            "autoencoder",
            "Autoencoder",
            "Autoencoder",
            "Hides nothing. For comparison.",
            settings.AUTOENCODER,
        ),
        Method(
            "noise-module",
            "NoiseModule",
            "Noise module",
            "Learns how much to mute each column, and how much noise to add to it.",
            settings.NOISE_MODULE,
            target="needed",
            adds_noise=True,
        ),
        Method(
            "domain-adversarial",
            "DomainAdversarial",
            "Domain-adversarial",
            "Learns to predict the outcome while fooling one opponent.",
            settings.DOMAIN_ADVERSARIAL,
            target="needed",
        ),
        Method(
            "vfae",
            "Vfae",
            "VFAE",
            "A random code whose spread is matched across the groups.",
            settings.VFAE,
            target="optional",
            adds_noise=True,
            needs_sensitive_features=True,
        ),
        Method(
            "laftr",
            "Laftr",
            "LAFTR",
            "Aims at one of three definitions of fairness.",
            settings.LAFTR,
            target="needed",
        ),
        Method(
            "prototypes",
            "Prototypes",
            "Prototypes",
            "Describes each row by a few typical ones.",
            settings.PROTOTYPES,
            target="optional",
        ),
        Method("leace", "Leace", "LEACE", "Instant. Stops linear attackers, and only those."),
    )
}
RECOMMENDED = "noisy-bottleneck"


def find_method(key: str) -> Method:
    if key not in METHODS:
        raise InputError(f"Got the method {key!r}; expected one of {', '.join(METHODS)}.")
    return METHODS[key]
