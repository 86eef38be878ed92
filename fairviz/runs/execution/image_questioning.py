"""An attacker that can be asked about any one image, as it was drawn and as it is censored."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.user.images import as_features
from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.attackers.panel import NETWORK
from fairviz.runs.choosing.candidates import Candidate
from fairviz.runs.execution.outlook import few_of_each_group
from fairviz.runs.release.drawing import data_of
from fairviz.runs.release.keys import content_ids
from fairviz.runs.release.model import Inputs, Model


class _Attacker:
    """Reads the pixels."""

    def __init__(self, images: np.ndarray, groups: np.ndarray) -> None:
        self._predict, self._sizes = NETWORK.fit(Examples(images, groups), 0), np.bincount(groups)

    def confidence(self, image: np.ndarray) -> np.ndarray:
        """In each group, as if they were of one size."""
        likelihoods = self._predict(image)[0] / self._sizes
        confidence: np.ndarray = likelihoods / likelihoods.sum()
        return confidence


@dataclass(frozen=True)
class ImageAnswer:
    original: np.ndarray  # (1, pixels), from 0 to 1
    censored: np.ndarray
    before: np.ndarray  # the attacker's confidence in each group
    after: np.ndarray


@dataclass(frozen=True)
class ImageQuestioning:
    """The attacker of censored images has learned from censored images, as a recipient would."""

    model: Model
    key: bytes
    groups: pd.DataFrame  # each one's labels
    before: _Attacker
    after: _Attacker

    @classmethod
    def of(cls, chosen: Candidate) -> "ImageQuestioning":
        model, data, key = chosen.model(), data_of(chosen.run), chosen.run.key()
        rows = few_of_each_group(data, data.split.training)
        groups = data.groups.index[rows]
        with progress.span(0, 0.5):
            before = _Attacker(data.features[rows], groups)
        with progress.span(0.5, 1):
            after = _Attacker(_censored(model, model.inputs_of(data, rows), key), groups)
        return cls(model, key, data.groups.categories, before, after)

    def ask(self, pixels: np.ndarray) -> ImageAnswer:
        """`pixels` are from 0 to 255. A censor that needs the group gets the attacker's guess."""
        table = as_features(pixels[None])
        original = table.to_numpy()
        before, labels = self.before.confidence(original), None
        if self.model.censor.needs_sensitive_features:
            labels = self.groups.iloc[[before.argmax()]].reset_index(drop=True)
        inputs = Inputs(table, original, labels, content_ids(table, Counter()), table[[]], None)
        censored = _censored(self.model, inputs, self.key)
        return ImageAnswer(original, censored, before, self.after.confidence(censored))


def _censored(model: Model, inputs: Inputs, key: bytes) -> np.ndarray:
    codes = model.release(inputs, key).after.to_numpy()
    images: np.ndarray = model.censor.inverse_transform(codes)
    return images
