"""The censoring methods, described without importing any of them, and so without torch."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from fairviz.censors import settings
from fairviz.censors.settings import Setting
from fairviz.errors import InputError

if TYPE_CHECKING:
    from fairviz.data.dataset import Shape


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
    returns_table: bool = False  # and takes one, where the others take numbers and return codes
    returns_text: bool = False  # for each free text, a cell that a person can read
    serves_every_limit: bool = False  # from one fit, with `at`
    has_preview: bool = False  # of images, while it trains

    @property
    def uses_target(self) -> bool:
        return self.target != "unused"

    @property
    def needs_target(self) -> bool:
        return self.target == "needed"

    @property
    def returns_codes(self) -> bool:
        return not (self.returns_table or self.returns_text)

    def suits(self, shape: "Shape") -> bool:
        """Whether to offer it for such data."""
        if self.returns_text:
            return shape.has_text or (self.key == TOPICS and shape.is_embedding)
        return shape.kind == "table" or not self.returns_table


METHODS = {
    method.key: method
    for method in (
        Method(
            "table-repair",
            "TableRepair",
            "Table repair",
            "Changes as few cells as it can, to values that fit the row. It still looks real.",
            settings.TABLE_REPAIR,
            target="optional",
            needs_threshold=True,
            adds_noise=True,
            returns_table=True,
            serves_every_limit=True,
        ),
        Method(
            "drop-proxies",
            "DropProxies",
            "Drop proxies",
            "Leaves out the columns that give the attribute away, and changes no cell.",
            target="optional",
            needs_threshold=True,
            returns_table=True,
        ),
        Method(
            "noisy-bottleneck",
            "NoisyBottleneck",
            "Noisy bottleneck",
            "Searches by itself for a useful code that meets your limit. Adds random noise.",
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
            "Stacks encoders against an opponent. Hides less than the recommended methods, and "
            "further stages gain little.",
            settings.ALFR_DS,
            has_preview=True,
        ),
        Method(
            "alfr",
            "Alfr",
            "ALFR",
            "One encoder against an opponent, with a fixed weight. Hides a little less than "
            "ALFR-DS, and keeps more.",
            settings.ALFR,
            has_preview=True,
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
            "Learns how much to mute each column, and how much noise to add to it. Leaks less than "
            "domain-adversarial training on tables, but still leaks.",
            settings.NOISE_MODULE,
            target="needed",
            adds_noise=True,
        ),
        Method(
            "domain-adversarial",
            "DomainAdversarial",
            "Domain-adversarial",
            "Learns to predict the outcome while fooling one opponent. Fresh attackers are not "
            "fooled.",
            settings.DOMAIN_ADVERSARIAL,
            target="needed",
        ),
        Method(
            "vfae",
            "Vfae",
            "VFAE",
            "A random code, with a penalty on the groups' difference. How much that hides varies "
            "widely with the data.",
            settings.VFAE,
            target="optional",
            adds_noise=True,
            needs_sensitive_features=True,
        ),
        Method(
            "laftr",
            "Laftr",
            "LAFTR",
            "Aims at one of three definitions of fairness. Fresh attackers still find much.",
            settings.LAFTR,
            target="needed",
        ),
        Method(
            "prototypes",
            "Prototypes",
            "Prototypes",
            "Describes each row by a few typical ones. Keeps almost no detail, and can still leak.",
            settings.PROTOTYPES,
            target="optional",
        ),
        Method(
            "latent-flow",
            "LatentFlow",
            "Latent flow",
            "Redraws the rows that give the attribute away as others like them. Made for images: "
            "on other data the noisy bottleneck hides more.",
            settings.LATENT_FLOW,
            has_preview=True,
            needs_threshold=True,
            adds_noise=True,
            serves_every_limit=True,
        ),
        Method(
            "leace",
            "Leace",
            "LEACE",
            "Instant. Stops linear attackers. Others find as much as before, or more.",
        ),
        Method(
            "redact",
            "Redact",
            "Redact",
            "Masks the words that give the attribute away. The rest of each text can be read. "
            "Cannot hide sentiment well.",
            needs_threshold=True,
            returns_text=True,
        ),
        Method(
            "neutral-topics",
            "NeutralTopics",
            "Neutral topics",
            "Replaces each text by its topic. No noise. Topics that are released alone come with "
            "a guarantee against every attacker.",
            settings.NEUTRAL_TOPICS,
            returns_text=True,
        ),
    )
}
RECOMMENDED = "noisy-bottleneck"  # for embeddings and codes
FOR_IMAGES = "latent-flow"
TOPICS, REPAIR, DROPPING = "neutral-topics", "table-repair", "drop-proxies"
LEAST_CHANGE = "least-change"  # for a table or texts; not a method, but a choice among them


def recommended(shape: "Shape") -> str:
    if shape.kind == "images":
        return FOR_IMAGES
    return LEAST_CHANGE if shape.has_cells or shape.kind == "text" else RECOMMENDED


def for_sweep(shape: "Shape") -> str:
    """A sweep of texts, alone or in a table, tries every text method."""
    return TOPICS if shape.kind == "text" else method_for(recommended(shape)).key


def find_method(key: str) -> Method:
    if key not in METHODS:
        raise InputError(f"Got the method {key!r}; expected one of {', '.join(METHODS)}.")
    return METHODS[key]


def method_for(choice: str) -> Method:
    """What a form or a flag offers: a method, or the least change with the repair's settings."""
    if choice != LEAST_CHANGE:
        return find_method(choice)
    description = (
        "A table is left alone, loses a few columns, or has single cells repaired. Free text is "
        "left as it is, else masked, else replaced by its topic."
    )
    return replace(METHODS[REPAIR], title="Least change", description=description)


def check_kind(key: str, kind: str, title: str, *, is_least_change: bool = False) -> None:
    if METHODS[key].returns_table and kind != "table" and not (is_least_change and kind == "text"):
        raise InputError(f"{METHODS[key].title} is for tables, and {title} holds {kind}.")
