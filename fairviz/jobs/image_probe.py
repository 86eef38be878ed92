"""The attackers that the pages ask about single images."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from fairviz import progress
from fairviz.data.prepared import Prepared
from fairviz.evaluation.attackers.examples import Examples, Predictor
from fairviz.evaluation.attackers.panel import NEIGHBOURS, NETWORK, WHITENED_NEIGHBOURS, Adversary
from fairviz.model.model import Model
from fairviz.pipeline.outlook import few_of_each_group

# The audit's best on images. A network alone misses much of what a network was trained to hide.
_ADVERSARIES = (NETWORK, NEIGHBOURS, WHITENED_NEIGHBOURS)
_MOST_KNOWN_ROWS = 50_000
_FAINTEST = 1e-10  # of the largest variance; less is rounding

_Scaling = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class ImageAttacker:
    """Unlike the audit's, it is kept, and can be asked about rows that come later."""

    scale: _Scaling
    predict: Predictor
    sizes: np.ndarray  # of the groups that it learned from

    @classmethod
    def strongest(cls, known: Examples, held_out: Examples) -> "ImageAttacker":
        trained, costs = [], [each.cost for each in _ADVERSARIES]
        for number, adversary in enumerate(_ADVERSARIES):
            with progress.span(*progress.share(number, costs)):
                trained.append(cls._trained(adversary, known))
        return max(trained, key=lambda each: each.score(held_out))

    @classmethod
    def _trained(cls, adversary: Adversary, known: Examples) -> "ImageAttacker":
        scale = _scaling(known.rows, whitens=adversary.sees == "white")
        predict = adversary.fit(Examples(scale(known.rows), known.labels), 0)
        return cls(scale, predict, np.bincount(known.labels))

    def confidence(self, rows: np.ndarray) -> np.ndarray:
        """(rows, groups), as if the groups were of one size."""
        likelihoods = self.predict(self.scale(rows)) / self.sizes
        confidence: np.ndarray = likelihoods / likelihoods.sum(axis=1, keepdims=True)
        return confidence

    def score(self, examples: Examples) -> float:
        guesses = self.confidence(examples.rows).argmax(axis=1)
        return float(balanced_accuracy_score(examples.labels, guesses))


def image_attackers(
    model: Model, data: Prepared, key: bytes
) -> tuple[ImageAttacker, ImageAttacker]:
    """One that reads the original pixels, and one that reads the codes of censored images."""

    def pixels(rows: np.ndarray) -> Examples:
        return Examples(data.features[rows], data.groups.index[rows])

    def codes(rows: np.ndarray) -> Examples:
        released = model.release(model.inputs_of(data, rows), key).after
        return Examples(released.to_numpy(), data.groups.index[rows])

    seen, sample = data.split.seen, data.sample_rows
    with progress.span(0, 0.4):
        before = ImageAttacker.strongest(pixels(few_of_each_group(data, seen)), pixels(sample))
    with progress.span(0.4, 1):
        known = few_of_each_group(data, seen, _MOST_KNOWN_ROWS)
        return before, ImageAttacker.strongest(codes(known), codes(sample))


def _scaling(known: np.ndarray, *, whitens: bool) -> _Scaling:
    centre = known.mean(axis=0)
    if not whitens:
        # One spread for all, or a pixel that is nearly always blank would drown the rest.
        spread = np.sqrt(known.var(axis=0).mean()) or 1.0
        return lambda rows: (rows - centre) / spread
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(known, rowvar=False)))
    is_real = variances > _FAINTEST * variances.max()
    whitening = axes * is_real / np.sqrt(np.where(is_real, variances, 1))
    return lambda rows: (rows - centre) @ whitening
