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
_CHUNK = 128
_BUNDLE = 24


def fit_neighbours(examples: Examples, seed: int) -> Predictor:
    """A vote among the rows of highest cosine similarity, in which the nearest count most."""
    known = normalize(torch.tensor(examples.rows, dtype=torch.float32))
    members = torch.eye(int(examples.labels.max()) + 1)[torch.tensor(examples.labels)]

    def predict(new: np.ndarray) -> np.ndarray:
        found: list[tuple[torch.Tensor, torch.Tensor]] = []
        # One buffer: a fresh one for each chunk fragments the heap, by gigabytes at times.
        cosines = torch.empty(_CHUNK, len(known))
        for chunk in normalize(torch.tensor(new, dtype=torch.float32)).split(_CHUNK):
            progress.report(len(found) * _CHUNK / len(new))
            own = torch.mm(chunk, known.T, out=cosines[: len(chunk)])
            found.append(_largest(own, min(_NEIGHBOURS, len(known))))
        similarity, nearest = (torch.cat(parts) for parts in zip(*found, strict=True))
        spread = (similarity[:, 0] - similarity[:, -1]).mean().clamp(min=1e-6)
        votes = (similarity * (_SHARPNESS / spread)).softmax(1)
        return (votes[:, None] @ members[nearest])[:, 0].numpy()

    return predict


def _largest(values: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """`values.topk(count)`, several times faster: it searches only the most promising bundles."""
    n_rows, n_bundles = len(values), values.shape[1] // _BUNDLE
    if n_bundles < 4 * count:
        return values.topk(count)
    whole = n_bundles * _BUNDLE
    bundles = values[:, :whole].unflatten(1, (_BUNDLE, n_bundles)).amax(1).topk(count, sorted=False)
    members = bundles.indices[:, None] + n_bundles * torch.arange(_BUNDLE)[:, None]
    leftover = torch.arange(whole, values.shape[1]).expand(n_rows, -1)
    candidates = torch.cat([members.flatten(1), leftover], dim=1)
    largest, places = values.gather(1, candidates).topk(count)
    return largest, candidates.gather(1, places)
