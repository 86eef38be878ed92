"""Which way each row leans, how far, and so in what order rows are repaired.

A row's exposure is how much likelier than usual it makes each group. Rows that lean the same way
form a direction. Each direction is cut into bands that hold the same shares of its total
exposure, the most exposed rows first. If every direction of a band is carried onto the band's own
mix, the groups' differences in that band cancel. So each band can be switched on alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from sklearn.cluster import KMeans

# Where each band ends, as a share of the exposure. A band's mix shifts the table less if its rows
# are alike in exposure, but each band must be learned from its own rows.
_ENDS = (0.85, 0.95, 1.0)
_BLUR = 0.15  # of log exposure; the chain could not learn a sharp border between two bands
_ROWS_PER_DIRECTION, _MOST_DIRECTIONS = 250, 16


@dataclass(frozen=True)
class Assignment:
    """For each row."""

    source: np.ndarray  # the chain's condition that describes it
    target: np.ndarray  # the condition that it is carried onto
    weight: np.ndarray  # its say in its source
    level: np.ndarray  # from 0 to 1: it is released repaired at any strength above this

    def take(self, rows: np.ndarray) -> "Assignment":
        return Assignment(*(each[rows] for each in vars(self).values()))


@dataclass(frozen=True)
class Bands:
    directions: np.ndarray  # (directions, groups), of length 1
    ends: np.ndarray  # (bands,)
    cuts: np.ndarray  # (directions, bands - 1): the least exposure in each band

    @classmethod
    def fit(cls, exposure: np.ndarray, seed: int) -> "Bands":
        """`exposure` is (rows, groups)."""
        ends = np.array(_ENDS)
        directions = _directions(exposure, seed)
        direction, size = _lean(exposure, directions)
        blurred = _blurred(size, np.random.default_rng(seed).random(len(size)))
        cuts = np.zeros((len(directions), len(ends) - 1))
        for number in np.unique(direction[size > 0]):
            own = direction == number
            cuts[number] = np.quantile(
                blurred[own], 1 - ends[:-1], weights=size[own], method="inverted_cdf"
            )
        return cls(directions, ends, cuts)

    @property
    def n_conditions(self) -> int:
        return len(self.ends) * (len(self.directions) + 1)

    def assign(self, exposure: np.ndarray, draws: np.ndarray) -> Assignment:
        """`draws` is (rows, 2), uniform."""
        direction, size = _lean(exposure, self.directions)
        band = (_blurred(size, draws[:, 0])[:, None] < self.cuts[direction]).sum(axis=1)
        starts = np.r_[0, self.ends[:-1]]
        level = starts[band] + draws[:, 1] * (self.ends - starts)[band]
        return Assignment(len(self.ends) * (1 + direction) + band, band, size, level)


def by_group(groups: np.ndarray, draws: np.ndarray) -> Assignment:
    """Every true group is carried onto the whole table."""
    return Assignment(1 + groups, np.zeros_like(groups), np.ones(len(groups)), draws[:, 1])


def _centred(exposure: np.ndarray) -> np.ndarray:
    """Only differences between the groups matter."""
    return exposure - exposure.mean(axis=1, keepdims=True)


def _directions(exposure: np.ndarray, seed: int) -> np.ndarray:
    n_rows, n_groups = exposure.shape
    if n_groups == 2:
        return np.array([[1, -1], [-1, 1]]) / np.sqrt(2)
    lengths = np.linalg.norm(_centred(exposure), axis=1) + 1e-12
    count = min(4 * (n_groups - 1), _MOST_DIRECTIONS, max(n_groups, n_rows // _ROWS_PER_DIRECTION))
    units = _centred(exposure) / lengths[:, None]
    model = KMeans(min(count, len(np.unique(units, axis=0))), n_init=2, random_state=seed)
    centres = model.fit(units, sample_weight=lengths).cluster_centers_
    return centres / (np.linalg.norm(centres, axis=1, keepdims=True) + 1e-12)


def _lean(exposure: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    along = _centred(exposure) @ directions.T
    return along.argmax(axis=1), along.max(axis=1).clip(0)


def _blurred(size: np.ndarray, draws: np.ndarray) -> np.ndarray:
    return size * np.exp(_BLUR * ndtri(draws.clip(1e-6, 1 - 1e-6)))
