"""The attacker that looks up similar rows whose group it knows.

Networks and trees miss a leak that is spread over many small clusters of a wide code, such as
reviews of one film, which mostly share their sentiment.
"""

import numpy as np
import torch
from torch.nn.functional import normalize

from fairviz.evaluation.attackers.examples import Examples, Predictor
from fairviz.evaluation.attackers.nearest import nearest

_NEIGHBOURS = 48
_SHARPNESS = 5.0


def fit_neighbours(examples: Examples, seed: int) -> Predictor:
    """A vote among the rows of highest cosine similarity, in which the nearest count most."""
    known = normalize(torch.tensor(examples.rows, dtype=torch.float32))
    members = torch.eye(int(examples.labels.max()) + 1)[torch.tensor(examples.labels)]

    def predict(new: np.ndarray) -> np.ndarray:
        rows = normalize(torch.tensor(new, dtype=torch.float32))
        similarity, places = nearest(rows, known, min(_NEIGHBOURS, len(known)))
        spread = (similarity[:, 0] - similarity[:, -1]).mean().clamp(min=1e-6)
        votes = (similarity * (_SHARPNESS / spread)).softmax(1)
        return (votes[:, None] @ members[places])[:, 0].numpy()

    return predict
