"""What the adversaries see of a code, so that neither units nor faintness hide a leak."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from fairviz.evaluation.clues import Clue
from fairviz.evaluation.prose import Prose
from fairviz.evaluation.reading import Reading

_CLIP = 10.0  # standard deviations; keeps one wild row from wrecking a network
_FAINT_VARIANCE = 0.05
_MOST_FAINT = 32
_MOST_PRODUCTS = 4
_FALSE_PRODUCTS = 0.2  # expected by chance; a false one costs less than a missed one


@dataclass(frozen=True)
class ScaledRows:
    white: np.ndarray  # uncorrelated columns of variance 1, so that no direction is faint
    standard: np.ndarray  # standardised columns and faint directions
    clues: list[Clue]
    texts: list[Prose]


def scale_rows(reading: Reading) -> ScaledRows:
    """Rescale the numbers. Uses no labels, so all folds can share the result."""
    codes = reading.numbers
    live = np.ptp(codes, axis=0) > 0
    if not live.any():
        blank = np.zeros((len(codes), 1), np.float32)
        return ScaledRows(blank, blank, reading.clues, reading.texts)
    columns = codes[:, live].astype(np.float64)
    columns -= np.median(columns[:: len(columns) // 2000 + 1], axis=0)
    columns /= np.abs(columns).max(axis=0)  # first, or squaring 1e-200 would give 0
    _pull_in_outliers(columns)
    columns -= columns.mean(axis=0)
    columns /= columns.std(axis=0)

    variances, axes = np.linalg.eigh(columns.T @ columns / len(columns))
    real = variances > variances.max() * 1e-14
    white = columns @ (axes[:, real] / np.sqrt(variances[real]))
    faint = white[:, variances[real] < _FAINT_VARIANCE][:, :_MOST_FAINT]
    standard = np.hstack([columns, faint], dtype=np.float32)
    white = white.astype(np.float32).clip(-_CLIP, _CLIP)
    return ScaledRows(white, standard, reading.clues, reading.texts)


def _pull_in_outliers(centred: np.ndarray) -> None:
    """Shrink values far beyond a column's usual size, in place and keeping their order."""
    usual = np.quantile(np.abs(centred[:: len(centred) // 2000 + 1]), 0.99, axis=0)
    limit = np.where(usual > 0, 5 * usual, np.inf)
    rows, columns = np.nonzero(np.abs(centred) > limit)
    far, edge = centred[rows, columns], limit[columns]
    centred[rows, columns] = np.sign(far) * edge * (1 + np.log1p(np.log(np.abs(far) / edge)))


@dataclass(frozen=True)
class Products:
    """Products of two columns, or of their signs, that tell the groups apart.

    Trees and networks need thousands of rows to find an XOR among many columns unaided.
    """

    of_values: tuple[np.ndarray, np.ndarray]  # column numbers
    of_signs: tuple[np.ndarray, np.ndarray]

    @classmethod
    def telling(cls, columns: np.ndarray, groups: np.ndarray) -> "Products":
        return cls(_telling_pairs(columns, groups), _telling_pairs(np.sign(columns), groups))

    def added_to(self, columns: np.ndarray) -> np.ndarray:
        left, right = (columns[:, numbers] for numbers in self.of_values)
        left_sign, right_sign = (np.sign(columns[:, numbers]) for numbers in self.of_signs)
        return np.hstack([columns, left * right, left_sign * right_sign])


def _telling_pairs(columns: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of columns whose product differs between groups by more than chance would give."""
    squares = columns**2
    overall = columns.T @ columns / len(columns)
    spread = np.sqrt((squares.T @ squares / len(columns) - overall**2).clip(1e-6))
    strength = np.zeros_like(overall)
    for group in np.unique(groups):
        members = columns[groups == group]
        error = spread * np.sqrt(1 / len(members) - 1 / len(columns) + 1e-12)
        strength = np.maximum(strength, abs(members.T @ members / len(members) - overall) / error)
    left, right = np.triu_indices(len(strength))
    scores = strength[left, right]
    best = np.argsort(-scores)[:_MOST_PRODUCTS]
    best = best[scores[best] > norm.isf(_FALSE_PRODUCTS / 2 / len(scores))]
    return left[best], right[best]
