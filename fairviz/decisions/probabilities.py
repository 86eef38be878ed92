"""Approval rates of groups that are known only as each person's probability of being in them.

Weighting by the probabilities is right if the group matters only through them. A regression on
them is right if they matter only through the group. Elzayn et al. show that two groups' true gap
lies between these estimates if both effects point the same way. Nobody can check that, so
“met” rests on the Fréchet bounds, which hold however the decisions fell among people of like
probability.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from fairviz.decisions.rates import GroupEstimates, Rates, large_groups
from fairviz.errors import InputError
from fairviz.groups import JOINER

ASSUMPTION = (
    "The groups are given as probabilities, so each figure is a range between two estimates: one "
    "weighted by the probabilities, and one from a regression on them. Both can miss. So the "
    "ratio's lower bound, which “met” rests on, allows for the worst way in which the decisions "
    "could have fallen, and assumes only that the probabilities are right on average."
)
_BINS = 10  # of probability; finer ones give closer bounds, but luck then flatters them
_EVERYONE_ELSE = "everyone else"
_ROUNDING = 0.00501  # of a probability with two decimals
_LIKELY_NAME = re.compile(r"(?i)prob(?!at|le)|bif?sg|pct|percent|%|chance|likel|^pr?[_ .]")


def looks_like_probability(name: str, numbers: pd.Series) -> bool:
    """Fractions from 0 to 1, or numbers up to 100 under a name that says so."""
    numbers = numbers.dropna()
    if numbers.between(0, 1).all():
        return bool((numbers % 1 > 0).any())
    is_named = bool(_LIKELY_NAME.search(name))
    return is_named and numbers.nunique() > 2 and bool(numbers.between(0, 100).all())


def memberships(columns: pd.DataFrame) -> pd.DataFrame:
    """Each row's probability of each group, adding up to 1, or NaN if any is unknown."""
    for name, cells in columns.items():
        if not pd.api.types.is_numeric_dtype(cells):
            raise InputError(f"The probabilities in “{name}” are not all numbers.")
    shares = columns.astype(float)
    values = np.unique(shares.to_numpy())
    values = values[values > 0]
    if (values > 1).sum() > max(1, len(values) / 2) and values.max() <= 100:
        shares = shares / 100
    for name, cells in shares.items():
        if len(outside := columns[name][(cells < 0) | (cells > 1)]):
            raise InputError(
                f"Got {outside.iloc[0]:g} in “{name}”; expected a probability, 0 to 1."
            )
    rest, slack = 1 - shares.sum(axis=1, skipna=False), _ROUNDING * shares.shape[1]
    if rest.min() < -slack:
        raise InputError(
            f"One row's probabilities add up to {1 - rest.min():.2f}; expected at most 1. Give "
            "the groups of one attribute at a time."
        )
    if shares.shape[1] == 1 or rest.max() > slack:
        shares[_EVERYONE_ELSE] = rest.clip(lower=0)
    shares = shares.div(shares.sum(axis=1, skipna=False), axis=0)
    known = shares.dropna()
    known = known.loc[:, known.any()].to_numpy()
    if known.shape[1] < 2 or not _tells_groups_apart(known):
        raise InputError(
            f"The probabilities in {', '.join(f'“{name}”' for name in columns)} do not vary "
            "enough between people to tell the groups apart."
        )
    return shares


def estimated_rates(
    chosen: np.ndarray, shares: pd.DataFrame, parts: dict[str, np.ndarray], min_share: float
) -> Rates:
    """`parts` gives the rows of each known group, such as a sex, within which to estimate."""
    names, sizes, weighted, regressed, lowest, highest = [], [], [], [], [], []
    for part, rows in parts.items():
        own = shares.iloc[rows]
        own = own.loc[:, own.any()]
        names += [JOINER.join(filter(None, (part, name))) for name in own]
        sizes += own.sum().tolist()
        weighted.append(_weighted(chosen[rows], own.to_numpy()))
        regressed.append(_regressed(chosen[rows], own.to_numpy()))
        lowest.append(_lowest(chosen[rows], own.to_numpy()))
        refused = _lowest(1 - chosen[rows], own.to_numpy())
        highest.append(replace(refused, rates=1 - refused.rates))
    people, readings = np.array(sizes), (_joined(weighted), _joined(regressed))
    is_large, extremes = large_groups(people, min_share), _joined([*lowest, *highest])
    return Rates(names, people.round().astype(int), readings, is_large, extremes)


def _tells_groups_apart(shares: np.ndarray) -> bool:
    return bool(np.linalg.matrix_rank(shares.T @ shares, 1e-10 * len(shares)) == shares.shape[1])


def _weighted(chosen: np.ndarray, shares: np.ndarray) -> GroupEstimates:
    weights = shares / shares.sum(axis=0)
    return _reading(chosen, weights, chosen[:, None] - chosen @ weights)


def _regressed(chosen: np.ndarray, shares: np.ndarray) -> GroupEstimates:
    """Each group's rate is the fitted one of a person who is surely in it."""
    if len(shares) <= shares.shape[1] or not _tells_groups_apart(shares):
        anything = np.eye(shares.shape[1])  # an error of 1 gives an interval from 0 to 1
        return GroupEstimates(_weighted(chosen, shares).rates, anything.diagonal(), anything)
    weights = np.linalg.pinv(shares).T
    return _reading(chosen, weights, (chosen - shares @ (chosen @ weights))[:, None])


def _lowest(chosen: np.ndarray, shares: np.ndarray) -> GroupEstimates:
    """Among people of like probability, a group gets only the places that others cannot fill."""
    rates, variances = [], []
    for share in shares.T:
        bins = np.round(share * _BINS).astype(int)
        spare = chosen - (1 - share)
        counted = np.where(np.bincount(bins, spare)[bins] > 0, spare, 0)
        rates.append(rate := counted.sum() / share.sum())
        variances.append(np.square(counted - rate * share).sum() / share.sum() ** 2)
    return GroupEstimates(np.clip(rates, 0, 1), shares.sum(axis=0), np.diag(variances))


def _reading(chosen: np.ndarray, weights: np.ndarray, residuals: np.ndarray) -> GroupEstimates:
    """Both estimates are weighted sums of the decisions, and so have a sandwich covariance."""
    errors = weights * residuals
    return GroupEstimates(
        (chosen @ weights).clip(0, 1), 1 / (weights**2).sum(axis=0), errors.T @ errors
    )


def _joined(readings: list[GroupEstimates]) -> GroupEstimates:
    return GroupEstimates(
        np.concatenate([each.rates for each in readings]),
        np.concatenate([each.independent_rows for each in readings]),
        block_diag(*(each.covariance for each in readings)),
    )
