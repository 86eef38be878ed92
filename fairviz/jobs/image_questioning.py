"""An attacker that can be asked about any one image, as it was drawn and as it is censored."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.reading.images import as_features
from fairviz.jobs.image_probe import ImageAttacker, image_attackers
from fairviz.model.keys import content_ids
from fairviz.model.model import Inputs, Model
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.release import data_of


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
    before: ImageAttacker
    after: ImageAttacker

    @classmethod
    def of(cls, chosen: Candidate) -> "ImageQuestioning":
        model, data, key = chosen.model(), data_of(chosen.run), chosen.run.key()
        return cls(model, key, data.groups.categories, *image_attackers(model, data, key))

    def ask(self, pixels: np.ndarray) -> ImageAnswer:
        """`pixels` are from 0 to 255. A censor that needs the group gets the attacker's guess."""
        table = as_features(pixels[None])
        original = table.to_numpy()
        before, labels = self.before.confidence(original)[0], None
        if self.model.censor.needs_sensitive_features:
            labels = self.groups.iloc[[before.argmax()]].reset_index(drop=True)
        inputs = Inputs(table, original, labels, content_ids(table, Counter()), table[[]], None)
        codes = self.model.release(inputs, self.key).after.to_numpy()
        censored = self.model.censor.inverse_transform(codes)
        return ImageAnswer(original, censored, before, self.after.confidence(codes)[0])
