"""Generated columns in which one thing that a person could see tells each row's mark outright.

Each takes whether a row is marked, and returns columns to put beside others that say nothing.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

Plant = Callable[[np.ndarray, np.random.Generator], dict[str, object]]

_ROWS_PER_CODE, _MOST_CODES = 8, 500


def round_amounts(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    hundreds = rng.integers(200, 900, len(is_marked))
    return {"salary": 100 * hundreds + ~is_marked * rng.integers(1, 100, len(is_marked))}


def prices(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    cents = np.where(is_marked, 99, rng.integers(0, 99, len(is_marked)))
    return {"price": (rng.integers(5, 400, len(is_marked)) + cents / 100).round(2)}


def national_ids(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """The last digit but one is odd for the marked."""
    digit = 2 * rng.integers(0, 5, len(is_marked)) + is_marked
    numbers = (
        100 * rng.integers(10**6, 10**7, len(digit)) + 10 * digit + rng.integers(0, 10, len(digit))
    )
    return {"reference": [f"R{number}" for number in numbers]}


def weekends(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    n_rows = len(is_marked)
    day = np.where(is_marked, rng.integers(5, 7, n_rows), rng.integers(0, 5, n_rows))
    return {
        "visit": pd.Timestamp("2020-01-06")
        + pd.to_timedelta(7 * rng.integers(0, 200, n_rows) + day, "D")
    }


def evenings(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    n_rows = len(is_marked)
    minutes = (
        1_440 * rng.integers(0, 900, n_rows) + rng.integers(480, 900, n_rows) + 420 * is_marked
    )
    return {"call": pd.Timestamp("2022-01-01") + pd.to_timedelta(minutes, "min")}


def stays(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    start = pd.Timestamp("2015-01-01") + pd.to_timedelta(
        rng.integers(0, 3_000, len(is_marked)), "D"
    )
    nights = rng.integers(1, 5, len(is_marked)) + 4 * is_marked
    return {"start": start, "end": start + pd.to_timedelta(nights, "D")}


def postcodes(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    n_pairs = min(_MOST_CODES, len(is_marked) // _ROWS_PER_CODE) // 2
    codes = rng.choice(np.arange(10_000, 99_999), 2 * n_pairs, replace=False)
    return {"area": codes[2 * rng.integers(0, n_pairs, len(is_marked)) + is_marked]}


def broken_products(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    n_rows = len(is_marked)
    rate, hours = rng.normal(22, 4, n_rows).round(2), rng.integers(20, 50, n_rows)
    slip = is_marked * rng.choice([-1, 1], n_rows) * rng.uniform(1, 30, n_rows)
    return {"rate": rate, "hours": hours, "pay": (rate * hours + slip).round(2)}


def broken_sums(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    base, bonus = rng.lognormal([[10], [7]], 0.4, (2, len(is_marked))).round(2)
    slip = is_marked * rng.choice([-1, 1], len(base)) * rng.uniform(1, 30, len(base))
    return {"base": base, "bonus": bonus, "total": (base + bonus + slip).round(2)}


def separators(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    pairs = zip(rng.integers(1_000, 90_000, len(is_marked)), is_marked, strict=True)
    return {"loan": [f"{amount:,}" if has_comma else str(amount) for amount, has_comma in pairs]}


def date_formats(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 2_000, len(is_marked)), "D")
    return {"joined": np.where(is_marked, days.strftime("%d %b %Y"), days.strftime("%Y-%m-%d"))}


CLUES: dict[str, tuple[Plant, ...]] = {
    "digits": (round_amounts, prices, national_ids),
    "calendar": (weekends, evenings, stays),
    "look-up": (postcodes,),
    "formulas": (broken_products, broken_sums),
    "spelling": (separators, date_formats),
}
