"""Cerrato, Esposito and Li Puma (2020): its claims. It gives its results only as plots."""

from fairviz.papers.claims import (
    Claim,
    are_useful,
    are_useless,
    hide,
    hides_more,
    predicts_better,
)
from fairviz.papers.reruns import FOREST, LOGISTIC, attribute_accuracy, target_accuracy

CLASSIFIERS = (LOGISTIC, FOREST, "RBF SVM", "Decision tree")
FIGURES = {"adult": 3, "compas": 4, "german": 5, "bank": 6}
NOISE_MODULE = "Noise module"
_NOISE_ON, _NOISE_OFF, _VFAE = "Noise on, λ = 2", "Noise off, λ = 2", "VFAE"
_EVERY_METHOD = (NOISE_MODULE, _NOISE_OFF, _VFAE)

# The paper's figures show these two classifiers.
_ATTRIBUTE, _TARGET = attribute_accuracy(LOGISTIC, FOREST), target_accuracy(LOGISTIC, FOREST)
_ALL_FAIR = Claim("Every method brings the attribute near chance.", hide, _ATTRIBUTE, _EVERY_METHOD)
_OF_ONE_SET = {
    "german": (
        _ALL_FAIR,
        Claim("No method leaves the target predictable.", are_useless, _TARGET, _EVERY_METHOD),
    ),
    "bank": (
        _ALL_FAIR,
        Claim("Every method leaves the target predictable.", are_useful, _TARGET, _EVERY_METHOD),
    ),
}
_OF_ADULT_AND_COMPAS = (
    Claim("The noise module brings the attribute near chance.", hide, _ATTRIBUTE, (NOISE_MODULE,)),
    Claim("It leaves the target predictable.", are_useful, _TARGET, (NOISE_MODULE,)),
    Claim(
        "Adversarial training hides less without the noise.",
        hides_more,
        _ATTRIBUTE,
        (_NOISE_ON, _NOISE_OFF),
    ),
    Claim("VFAE brings the attribute near chance too.", hide, _ATTRIBUTE, (_VFAE,)),
    Claim("VFAE predicts the target worse.", predicts_better, _TARGET, (NOISE_MODULE, _VFAE)),
)


def claims_on(source: str) -> tuple[Claim, ...]:
    """A stand-in is held to the paper's main claims."""
    return _OF_ONE_SET.get(source, _OF_ADULT_AND_COMPAS)
