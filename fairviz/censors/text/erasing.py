"""Taking out of each row what a ridge regression's guess of its group explains."""

import numpy as np

_SHRINKAGE = 0.65  # of a column's mean variance


def fit_eraser(rows: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The guesses and the gaps, both (columns, groups − 1). This is LEACE, with shrinkage."""
    first, *others = (rows[groups == group].mean(axis=0) for group in np.unique(groups))
    gaps = (np.reshape(others, (-1, len(first))) - first).T.astype(float)
    centred = rows - rows.mean(axis=0)
    covariance = (centred.T @ centred).astype(float) / len(rows)
    shrinkage = _SHRINKAGE * (covariance.diagonal().mean() or 1.0)
    guesses = np.linalg.solve(covariance + shrinkage * np.eye(len(covariance)), gaps)
    guesses = guesses @ np.linalg.pinv(gaps.T @ guesses)
    return guesses.astype(np.float32), gaps.astype(np.float32)


def erased(rows: np.ndarray, guesses: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """On the rows that were learned from, every group then has the same mean."""
    left: np.ndarray = rows - (rows @ guesses) @ gaps.T
    return left
