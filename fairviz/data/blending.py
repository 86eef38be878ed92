"""Blending values, so that none that a model stores belongs to one person.

`people` numbers each row's person. Without it, every row is a person of its own.
"""

import numpy as np
import pandas as pd

from fairviz.groups import FEWEST_PEOPLE

_STRIDES = 4  # from the second outermost blend to the outermost, added beyond that one


def shared_counts(values: pd.Series, people: np.ndarray | None) -> pd.Series:
    """The number of rows with each value that enough people share."""
    holders = values
    if people is not None:
        holders = values[~pd.DataFrame({"value": values.array, "of": people}).duplicated().array]
    counts = values.value_counts(sort=False)
    return counts[holders.value_counts().reindex(counts.index) >= FEWEST_PEOPLE]


def blended(numbers: np.ndarray, people: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """These finite numbers in order, twice: in steps, and along a line through the steps.

    A number that enough people share stays. Each other becomes the mean of a run of its neighbours.
    """
    order = np.argsort(numbers, kind="stable")
    numbers, people = numbers[order], None if people is None else people[order]
    is_shared = np.isin(numbers, shared_counts(pd.Series(numbers), people).index)
    shared, own = numbers[is_shared], numbers[~is_shared]
    runs = _runs(len(own), None if people is None else people[~is_shared])
    if runs is None:  # too few to blend, so they count as the nearest that is shared
        shared = shared if len(shared) else np.zeros(1)
        steps = line = shared[np.searchsorted(shared, own).clip(max=len(shared) - 1)]
    else:
        sizes = np.bincount(runs)
        means, middles = np.bincount(runs, own) / sizes, sizes.cumsum() - (sizes + 1) / 2
        steps, line = means[runs], np.interp(np.arange(len(own)), middles, means)
    return np.sort(np.r_[numbers[is_shared], steps]), np.sort(np.r_[numbers[is_shared], line])


def _runs(n_rows: int, people: np.ndarray | None) -> np.ndarray | None:
    """Each row's run of neighbouring rows with enough people. None if all together are too few."""
    if people is None:
        runs, n_whole = np.arange(n_rows) // FEWEST_PEOPLE, n_rows // FEWEST_PEOPLE
    else:
        runs, n_whole, members = np.empty(n_rows, int), 0, set()
        for row, person in enumerate(people.tolist()):
            runs[row] = n_whole
            members.add(person)
            if len(members) == FEWEST_PEOPLE:
                n_whole, members = n_whole + 1, set()
    return runs.clip(max=n_whole - 1) if n_whole else None


def outer_bounds(rows: np.ndarray, people: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """For each column, a low and a high that enclose nearly every row.

    An extreme that enough people share, such as 0 or the top of a scale, is exact.
    """
    return -_upper_bounds(-rows, people), _upper_bounds(rows, people)


def _upper_bounds(rows: np.ndarray, people: np.ndarray | None) -> np.ndarray:
    if people is not None:
        rows = pd.DataFrame(rows).groupby(people).max().to_numpy()
    if len(rows) < 2 * FEWEST_PEOPLE:
        return np.asarray(rows.mean(axis=0) + _STRIDES * rows.std(axis=0))
    highest = np.sort(np.partition(rows, -2 * FEWEST_PEOPLE, axis=0)[-2 * FEWEST_PEOPLE :], axis=0)
    inner, outer = highest[:FEWEST_PEOPLE], highest[FEWEST_PEOPLE:]
    beyond = outer.mean(axis=0) + _STRIDES * (outer - inner).mean(axis=0)
    bounds = np.where(outer[0] == outer[-1], outer[-1], beyond)
    bounds = np.where(outer[-1] <= 0, bounds.clip(max=0), bounds)  # no column gains a sign
    is_a_scales_top = (highest == highest.max()).any(axis=1).sum() >= FEWEST_PEOPLE
    return bounds.clip(max=highest.max()) if is_a_scales_top else bounds
