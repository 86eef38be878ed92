"""The attacker that looks up similar rows whose group it knows.

Networks and trees miss a leak that is spread over many small clusters of a wide code, such as
reviews of one film, which mostly share their sentiment.
"""

import numpy as np
import torch
from torch.nn.functional import normalize

from fairviz import progress
from fairviz.evaluation.attackers.examples import Examples, Predictor

_NEIGHBOURS = 48
_SHARPNESS = 5.0
_CHUNK = 256


def fit_neighbours(examples: Examples, seed: int) -> Predictor:
    """A vote among the rows of highest cosine similarity, in which the nearest count most."""
    known = normalize(torch.tensor(examples.rows, dtype=torch.float32))
    members = torch.eye(int(examples.labels.max()) + 1)[torch.tensor(examples.labels)]

    def predict(new: np.ndarray) -> np.ndarray:
        found: list[tuple[torch.Tensor, torch.Tensor]] = []
        for chunk in normalize(torch.tensor(new, dtype=torch.float32)).split(_CHUNK):
            progress.report(len(found) * _CHUNK / len(new))
            found.append((chunk @ known.T).topk(min(_NEIGHBOURS, len(known))))
        similarity, nearest = (torch.cat(parts) for parts in zip(*found, strict=True))
        spread = (similarity[:, 0] - similarity[:, -1]).mean().clamp(min=1e-6)
        votes = (similarity * (_SHARPNESS / spread)).softmax(1)
        return (votes[:, None] @ members[nearest])[:, 0].numpy()

    return predict
