"""How a protected column's values become groups."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.user.columns import Notation, parse_column
from fairviz.data.user.grid import name_key
from fairviz.errors import InputError

FEWEST_TO_CUT = 7  # a number with fewer distinct values is a code for the group


@dataclass(frozen=True)
class Grouping:
    name: str
    cuts: tuple[float, ...] = ()  # each starts a new band of a numeric column
    merged: tuple[str, ...] = ()  # labels that form one group

    def label(self, values: pd.Series, notation: Notation) -> pd.Series:
        """Each row's group, or NaN."""
        if self.cuts:
            numbers = parse_column(values, "number", notation).values
            edges = [-np.inf, *sorted(set(self.cuts)), np.inf]
            names = [_band(*pair) for pair in itertools.pairwise(edges)]
            return pd.cut(numbers, edges, right=False, labels=names).astype("str")
        labels = parse_column(values, "category", notation).values
        spellings = {name_key(label): label for label in labels.dropna().unique()}
        merged = [spellings.get(name_key(label), label) for label in self.merged]
        return labels.mask(labels.isin(merged), " or ".join(sorted(merged)))

    def check(self, labels: pd.Series, notation: Notation) -> None:
        known = {name_key(v) for v in parse_column(labels, "category", notation).values.unique()}
        if unknown := [label for label in self.merged if name_key(label) not in known]:
            raise InputError(f"The column “{self.name}” has no group “{unknown[0]}” to merge.")


def default_cuts(numbers: pd.Series) -> tuple[float, ...]:
    """The median, or none if the values are few enough to be the groups themselves."""
    distinct = np.unique(numbers.dropna())
    if len(distinct) < FEWEST_TO_CUT:
        return ()
    return (float(max(numbers.quantile(0.5, interpolation="higher"), distinct[1])),)


def _band(low: float, high: float) -> str:
    if low == -np.inf:
        return f"under {high:.10g}"
    return f"{low:.10g} and over" if high == np.inf else f"{low:.10g} to under {high:.10g}"
