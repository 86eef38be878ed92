"""Numbers, dates and durations of any type as floats, and back."""

from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

MOST_DECIMALS = 8


def holds_numbers(values: pd.Series) -> bool:
    return values.dtype.kind in "iufMm" or values.dtype.type is Decimal  # Arrow's


def as_floats(values: pd.Series) -> np.ndarray:
    """Dates and durations in seconds, the former by their own wall clock."""
    if values.dtype.kind == "M":
        values = wall_clock(values) - pd.Timestamp(0, unit="s")
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    if _is_plain(values.dtype):
        return np.asarray(values.array, np.float64)
    return values.to_numpy(np.float64, na_value=np.nan)


def wall_clock(dates: pd.Series) -> pd.Series:
    """Without their zone. Arrow's days cannot have one."""
    is_days = str(dates.dtype).startswith(("date32", "date64"))
    return dates.astype("datetime64[s]") if is_days else dates.dt.tz_localize(None)


def is_single(dtype: object) -> bool:
    return str(dtype) in ("float32", "Float32", "float[pyarrow]")


def widened(values: pd.Series) -> pd.Series:
    """Single precision as the numbers that it prints, which a file of it would hold."""
    if values.dtype == np.float64 or values.dtype.kind != "f" or not is_single(values.dtype):
        return values
    texts = pa.array(values, from_pandas=True).cast(pa.string())
    return pd.Series(texts.cast(pa.float64()).to_numpy(False), values.index, name=values.name)


def from_floats(numbers: np.ndarray, dtype: Any) -> pd.Series:
    dtype = pd.api.types.pandas_dtype(dtype)
    if dtype.kind not in "Mm":
        return pd.Series(numbers).astype(dtype)
    # Whole microseconds, because a float of seconds would overflow nanoseconds in the year 2262.
    ticks = pd.Series(np.round(numbers * 1e6)).astype("Int64").fillna(pd.NaT.value).to_numpy("i8")
    times = pd.Series(ticks.view(f"{dtype.kind}8[us]"))
    if zone := getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None):
        first_of_two = np.ones(len(times), bool)
        times = times.dt.tz_localize(zone, ambiguous=first_of_two, nonexistent="shift_forward")
    return times.astype(dtype)


def with_numbers(values: pd.Series, rows: np.ndarray, numbers: np.ndarray) -> pd.Series:
    """A copy that holds `numbers` in these rows, in its own type if that can hold them."""
    if values.dtype.kind in "iu" and not _fits_integers(numbers, values.dtype):
        values = values.astype(float)
    if _is_plain(values.dtype):
        cells = values.to_numpy(copy=True)
        cells[rows] = numbers
        return pd.Series(cells, values.index, name=values.name, copy=False)
    result = values.copy()
    result.iloc[rows] = from_floats(numbers, result.dtype).array
    return result


def _is_plain(dtype: Any) -> bool:
    """NumPy's own numbers, for which it is several times as quick as pandas."""
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _fits_integers(numbers: np.ndarray, dtype: Any) -> bool:
    present = numbers[~np.isnan(numbers)]
    if isinstance(dtype, np.dtype) and len(present) < len(numbers):
        return False
    limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
    return bool(((present % 1 == 0) & (limits.min <= present) & (present <= limits.max)).all())


def grid_of(numbers: np.ndarray) -> tuple[float, int]:
    """The largest step that divides them all, such as 0.01, 100 or a day, and its decimals."""
    distinct = np.unique(numbers[np.isfinite(numbers)])
    for decimals in range(MOST_DECIMALS + 1):
        if not len(distinct) or np.abs(distinct).max() >= 2**53 / 10**decimals:
            break
        rounded = distinct.round(decimals)
        if ((rounded == distinct) | (rounded.astype(np.float32) == distinct)).all():
            ticks = np.round(distinct * 10**decimals).astype(np.int64)
            return float(np.gcd.reduce(ticks)) / 10**decimals, decimals
    return 0.0, 0


def whole_years(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Between two dates, as an age is counted."""
    first, last = (from_floats(each, "datetime64[s]").dt for each in (start, end))
    is_early = 100 * last.month + last.day < 100 * first.month + first.day
    return (last.year - first.year - is_early).to_numpy(float)


def years_later(dates: np.ndarray, years: np.ndarray) -> np.ndarray:
    """On the same day of the year."""
    months = from_floats(dates, "datetime64[s]").to_numpy().astype("datetime64[M]")
    later = months + (12 * np.nan_to_num(years)).astype(int)
    seconds = (later.astype("datetime64[s]") - months) / np.timedelta64(1, "s")
    return np.where(np.isnan(years), np.nan, dates + seconds)
