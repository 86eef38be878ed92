"""Attackers that the pages ask about single images, as they were and as they are censored."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from fairviz import progress
from fairviz.censors.flow.censor import LatentFlow
from fairviz.censors.flow.field import N_STEPS
from fairviz.censors.shared.noise import content_ids
from fairviz.data.columnwise import columns_of
from fairviz.data.prepared import Prepared
from fairviz.data.reading.images import as_features
from fairviz.evaluation.attackers.examples import Examples, Predictor
from fairviz.evaluation.attackers.panel import NEIGHBOURS, NETWORK, WHITENED_NEIGHBOURS, Adversary
from fairviz.model.model import Inputs, Model
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.outlook import few_of_each_group
from fairviz.pipeline.release import data_of
from fairviz.pipeline.task_model import TaskRows, fit_scorer

# The audit's best on images. A network alone misses much of what a network was trained to hide.
_ADVERSARIES = (NETWORK, NEIGHBOURS, WHITENED_NEIGHBOURS)
_MOST_KNOWN_ROWS = 50_000
_FAINTEST = 1e-10  # of the largest variance; less is rounding

_Scaling = Callable[[np.ndarray], np.ndarray]

_PATH_STEPS = [quarter * N_STEPS // 4 - 1 for quarter in (1, 2, 3)]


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


def examine(chosen: Candidate) -> dict[str, np.ndarray]:
    """An attacker's confidence in each group `before` and `after`, and if they are known, the
    class that each image `became` and its `path` there."""
    run, model, stored = chosen.run, chosen.model(), chosen.arrays()
    data = data_of(run)
    sample = data.sample_rows
    with progress.span(0, 0.7):
        before, after = image_attackers(model, data, run.key())
    found = {
        "before": before.confidence(data.features[sample]),
        "after": after.confidence(stored["codes"]),
    }
    if data.outcomes is not None:
        with progress.span(0.7, 1):
            few = few_of_each_group(data, data.split.training)
            few = few[data.outcomes[few] >= 0]
            classify = fit_scorer(data, TaskRows(data.features[few]), few)
            found["became"] = classify(TaskRows(stored["restored"])).argmax(axis=1)
    # A path must end in the stored image, so that has to be the one that the key gives.
    if isinstance(censor := model.censor, LatentFlow) and run.holds_release:
        inputs = model.inputs_of(data, sample)
        steps = censor.paths(inputs.features, inputs.ids, run.key())[_PATH_STEPS]
        found["path"] = np.array([censor.inverse_transform(each) for each in steps], np.float16)
    return found


@dataclass(frozen=True)
class ImageAnswer:
    original: np.ndarray  # (1, pixels), from 0 to 1
    censored: np.ndarray
    before: np.ndarray  # the attacker's confidence in each group
    after: np.ndarray


@dataclass(frozen=True)
class ImageProbe:
    """The attacker of censored images has learned from censored images, as a recipient would."""

    model: Model
    key: bytes
    groups: pd.DataFrame  # each one's labels
    before: ImageAttacker
    after: ImageAttacker

    @classmethod
    def of(cls, chosen: Candidate) -> "ImageProbe":
        model, data, key = chosen.model(), data_of(chosen.run), chosen.run.key()
        return cls(model, key, data.groups.categories, *image_attackers(model, data, key))

    def ask(self, pixels: np.ndarray) -> ImageAnswer:
        """`pixels` are from 0 to 255. A censor that needs the group gets the attacker's guess."""
        table = as_features(pixels[None])
        original = table.to_numpy()
        before, labels = self.before.confidence(original)[0], None
        if self.model.censor.needs_sensitive_features:
            labels = self.groups.iloc[[before.argmax()]].reset_index(drop=True)
        inputs = Inputs(
            table,
            original,
            labels,
            content_ids(columns_of(table), len(table), Counter()),
            table[[]],
            None,
        )
        codes = self.model.release(inputs, self.key).after.to_numpy()
        censored = self.model.censor.inverse_transform(codes)
        return ImageAnswer(original, censored, before, self.after.confidence(codes)[0])
