"""Times of day and durations, such as 14:30, 2:30 PM or 37:15:00. Both are time since zero."""

import pandas as pd

# The days are how a workbook's or a Parquet file's duration reads as text.
_TIME = (
    r"(?i)^(?:(?P<days>\d{1,5}) days?,? )?(?P<hours>\d{1,4}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?\s?(?:(?P<half>[ap])\.?m\.?)?$"
)
_SECONDS = pd.Series({"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1})


def look_like_times(cells: pd.Series) -> pd.Series:
    return to_times(cells).notna()


def to_times(cells: pd.Series) -> pd.Series:
    """NaT where a cell is no time."""
    parts = cells.str.extract(_TIME)
    amounts, half = parts[_SECONDS.index].astype(float), parts["half"].str.lower()
    hours = amounts["hours"].mask(half.notna() & (amounts["hours"] > 12))
    amounts["hours"] = hours.mask(half.notna(), hours % 12 + 12 * (half == "p"))
    return from_minutes((amounts.fillna(0) @ _SECONDS).where(hours.notna()) / 60).rename(cells.name)


def minutes(times: pd.Series) -> pd.Series:
    return times.dt.total_seconds() / 60


def from_minutes(numbers: pd.Series) -> pd.Series:
    return pd.to_timedelta((numbers * 60e6).round(), unit="us").dt.as_unit("us")


def time_text(time: pd.Timedelta) -> str:
    """Seconds only if there are any, so that a length typed as 3:45 stays minutes and seconds."""
    hours, rest = divmod(abs(time), pd.Timedelta(hours=1))
    whole, seconds = divmod(rest.total_seconds(), 60)
    clock = f"{'-' if time < pd.Timedelta(0) else ''}{hours:02}:{whole:02.0f}"
    return clock + f":{seconds:09.6f}".rstrip("0").removesuffix(".") if seconds else clock


def with_times_as_text(table: pd.DataFrame) -> pd.DataFrame:
    typed = table.copy(deep=False)
    for name, times in table.select_dtypes("timedelta").items():
        typed[name] = times.map(time_text, na_action="ignore").astype("str")
    return typed
