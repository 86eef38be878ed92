"""One least-squares regression on all of a table's columns, before and after it is changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.floats import as_floats, holds_numbers
from fairviz.data.reading.columns import as_text
from fairviz.groups import FEWEST_PEOPLE

_MOST_LABELS, _MOST_LABELS_IN_ALL = 20, 200
_RAREST_LABEL = 0.01  # of the rows
_RIDGE = 1e-3  # so that columns which follow from each other share their coefficients
_CONSTANT = 1e-9  # a variance, in standard units
_SPARE_ROWS = 10  # beyond the number of terms, to tell how large the noise is


@dataclass(frozen=True)
class Term:
    column: str
    label: str | None = None  # which is compared with `reference`, the column's commonest
    reference: str | None = None


@dataclass(frozen=True)
class Regression:
    """Both sides are in the original's standard deviations. A term that is gone has NaN."""

    terms: list[Term]
    before: np.ndarray  # (terms, targets)
    errors: np.ndarray  # the standard errors of `before`
    after: np.ndarray  # (strengths, terms, targets)


def regress(
    tables: Sequence[pd.DataFrame],
    targets: np.ndarray,
    first_steps: np.ndarray,
    n_steps: int,
    people: np.ndarray,
    unnamed: Sequence[str] = (),
) -> Regression:
    """`tables` holds the same rows as they were, and then as given at first and once changed.

    A row is changed from its step in `first_steps` on. `targets` is (rows, targets).
    The columns in `unnamed` are held fixed, and left out of the result.
    """
    terms, (original, unchanged, changed) = _design(tables, people)
    targets = (targets - targets.mean(axis=0)) / targets.std(axis=0).clip(1e-300)
    before, errors = _with_errors(_sums(original, targets), len(terms))

    sums, after = _sums(unchanged, targets), []
    for step in range(n_steps):
        rows = first_steps == step
        sums += _sums(changed[rows], targets[rows]) - _sums(unchanged[rows], targets[rows])
        after.append(_coefficients(sums, len(terms)))

    named = {place: term for place, term in enumerate(terms) if term and term.column not in unnamed}
    places = list(named)
    return Regression(
        list(named.values()),
        before[places].round(4),
        errors[places].round(4),
        np.array(after)[:, places].round(4),
    )


def _design(
    tables: Sequence[pd.DataFrame], people: np.ndarray
) -> tuple[list[Term | None], np.ndarray]:
    """The terms, with None for one that is only held fixed, and (tables, rows, terms)."""
    original, terms, columns = tables[0], [], []
    n_labelled = sum(not holds_numbers(values) for _, values in original.items())
    most_labels = int(np.clip(_MOST_LABELS_IN_ALL // max(1, n_labelled), 2, _MOST_LABELS))
    for name, values in original.items():
        versions = [table.get(name, pd.Series(np.nan, values.index)) for table in tables]
        if holds_numbers(values):
            found = _number_terms(str(name), versions)
        else:
            found = _label_terms(str(name), versions, people, most_labels)
        for term, numbers in found:
            if spread := numbers[0].std() or numbers.std():
                terms.append(term)
                columns.append(((numbers - numbers[0].mean()) / spread).astype(np.float32))
    shape = len(tables), len(original), 0
    return terms, np.stack(columns, axis=2) if columns else np.empty(shape)


def _number_terms(name: str, versions: list[pd.Series]) -> Iterator[tuple[Term | None, np.ndarray]]:
    numbers = np.array([as_floats(values) for values in versions])
    is_missing = ~np.isfinite(numbers)
    if np.unique(numbers[0, ~is_missing[0]]).size > 1:
        yield Term(name), np.where(is_missing, numbers[0, ~is_missing[0]].mean(), numbers)
    yield None, is_missing


def _label_terms(
    name: str, versions: list[pd.Series], people: np.ndarray, most: int
) -> Iterator[tuple[Term | None, np.ndarray]]:
    codes, labels = pd.factorize(pd.concat([as_text(values) for values in versions]))
    codes = codes.reshape(len(versions), -1)
    common = common_labels(codes[0], people)[:most]
    for code in common[1:]:
        yield Term(name, labels[code], labels[common[0]]), codes == code
    # A column that was made coarser has new labels, and an analyst would hold those fixed.
    new = [code for code in common_labels(codes[-1], people)[:most] if code not in codes[0]]
    for code in new:
        yield None, codes == code
    yield None, codes < 0
    yield None, ~np.isin(codes, [-1, *common, *new])


def common_labels(codes: np.ndarray, people: np.ndarray) -> list[int]:
    """Those that enough people have for them to be named, the commonest first. -1 is no label."""
    holders = pd.Series(people).groupby(codes).agg(["size", "nunique"]).drop(-1, errors="ignore")
    is_common = holders["size"] >= _RAREST_LABEL * len(codes)
    sizes = holders["size"][is_common & (holders["nunique"] >= FEWEST_PEOPLE)]
    return list(sizes.sort_values(ascending=False, kind="stable").index)


def _sums(numbers: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Of the products of 1, the terms and the targets. They add up over rows."""
    together = np.c_[np.ones(len(numbers)), numbers, targets]
    sums: np.ndarray = together.T @ together
    return sums


def _covariances(sums: np.ndarray, n_terms: int) -> tuple[np.ndarray, np.ndarray]:
    """Among the terms, and between them and the targets."""
    moments = sums / sums[0, 0]
    covariances = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
    return covariances[:n_terms, :n_terms], covariances[:n_terms, n_terms:]


def _coefficients(sums: np.ndarray, n_terms: int) -> np.ndarray:
    among, between = _covariances(sums, n_terms)
    coefficients = np.linalg.solve(among + _RIDGE * np.eye(n_terms), between)
    return np.where(np.diag(among)[:, None] > _CONSTANT, coefficients, np.nan)


def _with_errors(sums: np.ndarray, n_terms: int) -> tuple[np.ndarray, np.ndarray]:
    n_rows, (among, between) = sums[0, 0], _covariances(sums, n_terms)
    coefficients = _coefficients(sums, n_terms)
    unexplained = (1 - np.nansum(coefficients * between, axis=0)).clip(0)
    noise = np.ones_like(unexplained) / n_rows
    if n_rows >= n_terms + _SPARE_ROWS:
        noise = unexplained / (n_rows - n_terms - 1)
    inverse = np.linalg.inv(among + _RIDGE * np.eye(n_terms))
    return coefficients, np.sqrt(np.outer(np.diag(inverse @ among @ inverse).clip(0), noise))
