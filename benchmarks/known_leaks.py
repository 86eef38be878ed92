"""Generated codes for which the best possible attacker's balanced accuracy is known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm, special_ortho_group

Leak = Callable[[np.ndarray, np.ndarray, float, np.random.Generator], np.ndarray]

_CLUSTERS = (8, 16, 32)
_CLUSTER_SPREAD = 6.0  # in standard deviations of the noise, so that clusters hardly overlap
_ROWS_PER_PERSON = 5
_VISIT_NOISE = 0.2


def linear(
    noise: np.ndarray, side: np.ndarray, leak: float, rng: np.random.Generator
) -> np.ndarray:
    """The groups' means differ along a random direction."""
    noise[:, 0] += 2 * norm.ppf(leak) * side
    return noise @ special_ortho_group.rvs(noise.shape[1], random_state=rng)


def variance(
    noise: np.ndarray, side: np.ndarray, leak: float, rng: np.random.Generator
) -> np.ndarray:
    """One group is wider along a random direction."""

    def accuracy(ratio: float) -> float:
        crossing = ratio * np.sqrt(2 * np.log(ratio) / (ratio**2 - 1))
        return float(0.5 + norm.cdf(crossing) - norm.cdf(crossing / ratio))

    ratio = brentq(lambda r: accuracy(r) - leak, 1 + 1e-6, 100) if leak > 0.5 else 1
    noise[side, 0] *= ratio
    return noise @ special_ortho_group.rvs(noise.shape[1], random_state=rng)


def interaction(
    noise: np.ndarray, side: np.ndarray, leak: float, rng: np.random.Generator
) -> np.ndarray:
    """Whether two columns have the same sign follows the group."""
    agree = side == (rng.random(len(side)) < leak)
    noise[:, 0] = np.abs(noise[:, 0]) * np.sign(noise[:, 1]) * np.where(agree, 1, -1)
    return noise


def clustered(
    noise: np.ndarray, side: np.ndarray, leak: float, rng: np.random.Generator
) -> np.ndarray:
    """Half of the clusters lean to each group."""
    pairs = rng.choice(_CLUSTERS) // 2
    leaning = side == (rng.random(len(side)) < leak)
    centres = rng.normal(0, _CLUSTER_SPREAD, (2 * pairs, noise.shape[1]))
    return noise + centres[2 * rng.integers(pairs, size=len(side)) + leaning]


LEAKS = (linear, variance, interaction, clustered)


@dataclass(frozen=True)
class Family:
    leaks: tuple[Leak, ...] = LEAKS
    shares: tuple[float, ...] = (0.5, 0.5)  # the first group differs from all the others
    repeats: int = 1  # rows of each person

    def draw(
        self, n_rows: int, leak: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Codes, groups and, if people repeat, each row's person."""
        n_people, n_columns = n_rows // self.repeats, rng.choice([6, 10, 16])
        places = (rng.permutation(n_people) + 0.5) / n_people
        groups = np.searchsorted(np.cumsum(self.shares), places)
        plant = self.leaks[rng.integers(len(self.leaks))]
        codes = plant(rng.normal(size=(n_people, n_columns)), groups == 0, leak, rng)
        if self.repeats == 1:
            return codes, groups, None
        # A column of its own tells a person's rows apart, so the best accuracy stays as it is.
        person = np.repeat(np.arange(n_people), self.repeats)
        visits = rng.normal(0, _VISIT_NOISE, len(person))
        return np.c_[codes[person], visits], groups[person], person


FAMILIES = {
    "linear": Family((linear,)),
    "variance only": Family((variance,)),
    "interaction": Family((interaction,)),
    "clustered": Family((clustered,)),
    "unequal groups": Family(shares=(0.15, 0.85)),
    "three groups": Family(shares=(0.3, 0.3, 0.4)),
    "repeated people": Family(repeats=_ROWS_PER_PERSON),
}
