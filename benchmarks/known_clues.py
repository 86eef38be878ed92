"""Generated columns in which one thing that a person could see tells each row's mark outright.

Each takes whether a row is marked, and returns columns to put beside others that say nothing.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

Plant = Callable[[np.ndarray, np.random.Generator], dict[str, object]]

_ROWS_PER_CODE, _MOST_CODES = 8, 500
PEOPLE, ROWS_PER_PERSON = "people", 5  # in this family, a person's rows follow each other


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


def hidden_rates(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """No formula holds exactly, and no column holds the price of a unit."""
    length, width = rng.lognormal(3, 0.6, (2, len(is_marked))).round(1) + 1
    rate = rng.uniform(7, 7.1, len(is_marked)) + 0.15 * is_marked
    return {"length": length, "width": width, "cost": (rate * length * width).round(2)}


def hidden_fees(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    rent, power = rng.lognormal([[7], [5]], 0.4, (2, len(is_marked))).round(2)
    fee = rng.uniform(5, 10, len(is_marked)) + 6 * is_marked
    return {"rent": rent, "power": power, "bill": (rent + 1.21 * power + fee).round(2)}


def running_totals(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    return {"so far": (rng.uniform(10, 50, len(is_marked)) + 45 * is_marked).cumsum().round(2)}


def balances(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """The marked pay in, and the others take out."""
    entries = rng.uniform(1, 90, len(is_marked)) * np.where(is_marked, 1, -1)
    return {"balance": (5_000 + entries.cumsum()).round(2)}


def time_stamps(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """The marked take longer before the next entry, and the rows are not in the order of time."""
    order, seconds = rng.permutation(len(is_marked)), np.empty(len(is_marked))
    waits = rng.integers(20, 200, len(order)) + 200 * is_marked[order]
    seconds[order] = waits.cumsum() - waits
    return {"logged": pd.Timestamp("2024-03-01") + pd.to_timedelta(seconds, "s")}


def twins(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """Each marked row has the cells of one other."""
    source, marked = np.arange(len(is_marked)), rng.permutation(np.flatnonzero(is_marked))
    source[marked[1::2]] = marked[::2][: len(marked) // 2]
    digits = rng.integers(0, 10, (8, len(source)))[:, source]
    return dict(zip(["age", "region", "score", *"abcde"], digits, strict=True))


def personal_means(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    noise = rng.normal(0, 10, (len(is_marked) // ROWS_PER_PERSON, ROWS_PER_PERSON))
    around_zero = (noise - noise.mean(axis=1, keepdims=True)).ravel()
    return {"pulse": (70 + 2 * is_marked + around_zero).round(1)}


def personal_spreads(is_marked: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    usual = rng.normal(80, 15, len(is_marked) // ROWS_PER_PERSON).repeat(ROWS_PER_PERSON)
    return {"weight": rng.normal(usual, np.where(is_marked, 3, 0.1)).round(2)}


CLUES: dict[str, tuple[Plant, ...]] = {
    "digits": (round_amounts, prices, national_ids),
    "calendar": (weekends, evenings, stays),
    "look-up": (postcodes,),
    "formulas": (broken_products, broken_sums),
    "spelling": (separators, date_formats),
    "near formulas": (hidden_rates, hidden_fees),
    "steps": (running_totals, balances, time_stamps),
    "twins": (twins,),
    PEOPLE: (personal_means, personal_spreads),
}
