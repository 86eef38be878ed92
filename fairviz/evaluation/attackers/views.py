"""What the adversaries see of a code, so that neither units nor faintness hide a leak."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

_CLIP = 10.0  # standard deviations; keeps one wild row from wrecking a network
_FAINT_VARIANCE = 0.05
_MOST_FAINT = 32
_MOST_PRODUCTS = 4
_FALSE_PRODUCTS = 0.2  # expected by chance; a false one costs less than a missed one


@dataclass(frozen=True)
class View:
    white: np.ndarray  # uncorrelated columns of variance 1, so that no direction is faint
    standard: np.ndarray  # standardised columns and faint directions


def view(codes: np.ndarray) -> View:
    """Rescale (rows, columns). Uses no labels, so all folds can share the result."""
    live = np.ptp(codes, axis=0) > 0
    if not live.any():
        blank = np.zeros((len(codes), 1), np.float32)
        return View(blank, blank)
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
    return View(white.astype(np.float32).clip(-_CLIP, _CLIP), standard)


def _pull_in_outliers(centred: np.ndarray) -> None:
    """Shrink values far beyond a column's usual size, in place and keeping their order."""
    usual = np.quantile(np.abs(centred[:: len(centred) // 2000 + 1]), 0.99, axis=0)
    limit = np.where(usual > 0, 5 * usual, np.inf)
    rows, columns = np.nonzero(np.abs(centred) > limit)
    far, edge = centred[rows, columns], limit[columns]
    centred[rows, columns] = np.sign(far) * edge * (1 + np.log1p(np.log(np.abs(far) / edge)))


def with_products(columns: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Add the products of two columns, or of their signs, that tell the `groups` of `rows` apart.

    Trees and networks need thousands of rows to find an XOR among many columns unaided.
    """
    parts = [columns]
    for factors in (columns, np.sign(columns)):
        left, right = _telling_pairs(factors[rows], groups)
        parts.append(factors[:, left] * factors[:, right])
    return np.hstack(parts)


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
