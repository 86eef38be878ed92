"""Finding the columns that count whole years from a date, such as an age or a length of service."""

import itertools
from collections.abc import Iterator

import numpy as np

from fairviz.data.floats import years_later
from fairviz.data.formulas import Formula

YEAR = 365.2425 * 86_400  # seconds

_OLDEST, _FEWEST_VALUES, _MOST_ROWS = 130, 3, 1_000
_MOSTLY, _BY_CHANCE = 0.9, 0.5  # of the rows, as they are and mixed up


def find_ages(numbers: np.ndarray, dates: list[int]) -> Iterator[Formula]:
    """Among (rows, columns), of which `dates` hold dates. At most one for each column."""
    rng = np.random.default_rng(0)
    sample = numbers[rng.permutation(len(numbers))[:_MOST_ROWS]]
    mixed = rng.permuted(sample, axis=0)
    for column in range(sample.shape[1]):
        if dates and column not in dates and _could_be_years(sample[:, column]):
            best = max(_guesses(sample, column, dates), key=lambda each: each.share(sample))
            if best.share(sample) >= _MOSTLY and best.share(mixed) < _BY_CHANCE:
                yield best


def _could_be_years(values: np.ndarray) -> bool:
    distinct = np.unique(values[~np.isnan(values)])
    return len(distinct) >= _FEWEST_VALUES and bool(np.isin(distinct, range(_OLDEST)).all())


def _guesses(sample: np.ndarray, column: int, dates: list[int]) -> Iterator[Formula]:
    """Up to another column's date, and then up to one day, on which the file was made."""
    for pair in itertools.permutations(dates, 2):
        yield Formula(column, list(pair), [1.0, 1.0], 0.0, False, 1.0, is_age=True)
    for start in dates:
        birthdays = np.unique(np.nan_to_num(years_later(sample[:, start], sample[:, column])))
        n_in_the_year = np.arange(len(birthdays)) - np.searchsorted(birthdays, birthdays - YEAR)
        today = float(birthdays[n_in_the_year.argmax()])
        yield Formula(column, [start], [1.0], today, False, 1.0, is_age=True)
