"""The attacker that looks up similar rows whose group it knows.

Networks and trees miss a leak that is spread over many small clusters of a wide code, such as
reviews of one film, which mostly share their sentiment.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from fairviz import progress
from fairviz.evaluation.attackers.examples import Examples, Predictor

_NEIGHBOURS = 48
_SHARPNESS = 5.0

_CHUNK = 128
_BUNDLE = 24
_MANY_PAIRS, _MOST_PAIRS = 30_000_000, 300_000_000
_CLUSTER_ROWS = 48
_SAMPLE = 128
_RECALL = 0.97  # the share of the sample's true neighbours that the shortlists must hold
_SHORTEST_LIST, _LONGEST_SHARE = 512, 0.3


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


def nearest(rows: Tensor, known: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Cosines and places among `known`, each (rows, count), the nearest first. Rows are unit."""
    if len(rows) * len(known) < _MANY_PAIRS:
        return _among_all(rows, known, count)
    centres, cluster = _clusters(rows)
    sample = slice(None, None, len(rows) // _SAMPLE + 1)
    length = _length_needed(rows[sample], centres[cluster[sample]], known, count)
    length = min(length, max(_SHORTEST_LIST, _MOST_PAIRS // len(rows)))
    if length > _LONGEST_SHARE * len(known):
        return _among_all(rows, known, count)

    cosines, places = torch.empty(len(rows), count), torch.empty(len(rows), count, dtype=torch.long)
    members = cluster.argsort().split(cluster.bincount(minlength=len(centres)).tolist())
    for start in range(0, len(centres), _CHUNK):
        progress.report(start / len(centres))
        closeness = (centres[start : start + _CHUNK] @ known.T).numpy()
        for close, own in zip(closeness, members[start:], strict=False):
            shortlist = torch.from_numpy(np.argpartition(close, -length)[-length:])
            candidates = known.index_select(0, shortlist)
            for chunk in own.split(_CHUNK):
                cosines[chunk], found = _largest(rows[chunk] @ candidates.T, count)
                places[chunk] = shortlist[found]
    return cosines, places


def _among_all(rows: Tensor, known: Tensor, count: int) -> tuple[Tensor, Tensor]:
    found: list[tuple[Tensor, Tensor]] = []
    # One buffer: a fresh one for each chunk fragments the heap, by gigabytes at times.
    buffer = torch.empty(_CHUNK, len(known))
    for chunk in rows.split(_CHUNK):
        progress.report(len(found) * _CHUNK / len(rows))
        found.append(_largest(torch.mm(chunk, known.T, out=buffer[: len(chunk)]), count))
    cosines, places = zip(*found, strict=True)
    return torch.cat(cosines), torch.cat(places)


def _clusters(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Their centres, and each row's cluster, from two rounds of k-means."""
    centres = rows[::_CLUSTER_ROWS]
    for _ in range(2):
        cluster = torch.cat([(part @ centres.T).max(1).indices for part in rows.split(2_048)])
        centres = normalize(torch.zeros_like(centres).index_add_(0, cluster, rows))
    return centres, cluster


def _length_needed(rows: Tensor, their_centres: Tensor, known: Tensor, count: int) -> int:
    true_places = _largest(rows @ known.T, count)[1].numpy()
    ranks = [
        len(known) - np.searchsorted(np.sort(close), close[places])
        for close, places in zip((their_centres @ known.T).numpy(), true_places, strict=True)
    ]
    return max(_SHORTEST_LIST, int(np.quantile(ranks, _RECALL)))


def _largest(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`values.topk(count)`, several times faster. Of many, only promising bundles are searched."""
    n_rows, n_bundles = len(values), values.shape[1] // _BUNDLE
    if n_bundles < 10 * count:
        places = torch.from_numpy(np.argpartition(values.numpy(), -count)[:, -count:])
        largest, order = values.gather(1, places).sort(descending=True)
        return largest, places.gather(1, order)
    whole = n_bundles * _BUNDLE
    bundles = values[:, :whole].unflatten(1, (_BUNDLE, n_bundles)).amax(1).topk(count, sorted=False)
    members = bundles.indices[:, None] + n_bundles * torch.arange(_BUNDLE)[:, None]
    leftover = torch.arange(whole, values.shape[1]).expand(n_rows, -1)
    candidates = torch.cat([members.flatten(1), leftover], dim=1)
    largest, places = values.gather(1, candidates).topk(count)
    return largest, candidates.gather(1, places)
