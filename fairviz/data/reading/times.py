"""Times of day and durations, such as 14:30, 37:15:00 or 90 min. Both are time since zero."""

import pandas as pd

_SECOND = 10**9
# How each is spelled, and its nanoseconds. Months and years have no one length.
UNITS = {
    "weeks": ("(?i:weeks?|wks?)|w", 604_800 * _SECOND),
    "days": ("(?i:days?)|d", 86_400 * _SECOND),
    "hours": ("(?i:hours?|hrs?)|h", 3_600 * _SECOND),
    "minutes": ("(?i:minutes?|mins?)|m", 60 * _SECOND),
    "seconds": ("(?i:seconds?|secs?)|s", _SECOND),
    "milliseconds": ("(?i:milliseconds?)|ms", 10**6),
    "microseconds": ("(?i:microseconds?)|[uµμ]s", 10**3),
    "nanoseconds": ("(?i:nanoseconds?)|ns", 1),
}
_AMOUNT = r"\d+(?:\.\d+)?"
# The days are how a workbook's or a Parquet file's duration reads as text.
_CLOCK = (
    r"(?i)^(?:(?P<days>-?\d{1,6}) days?,? \+?|(?P<minus>-))?"
    r"(?P<hours>\d{1,7}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?\s?(?:(?P<half>[ap])\.?m\.?)?$"
)
_PARTS = (rf"(?:(?P<{unit}>{_AMOUNT}) ?(?:{word})\.?,? ?)?" for unit, (word, _) in UNITS.items())
_WORDS = f"^(?P<minus>-)?{''.join(_PARTS)}$"
_ISO = (
    rf"^(?P<minus>-)?P(?:(?P<weeks>{_AMOUNT})W)?(?:(?P<days>{_AMOUNT})D)?"
    rf"(?:T(?:(?P<hours>{_AMOUNT})H)?(?:(?P<minutes>{_AMOUNT})M)?(?:(?P<seconds>{_AMOUNT})S)?)?$"
)
_UNCLEAR = rf"-?{_AMOUNT} ?m|\d*0s"  # metres, millions or decades, unless other cells are times
_LONGEST = 1e12  # seconds, which microseconds still hold


def look_like_times(cells: pd.Series) -> pd.Series:
    if not (has_digits := cells.str.contains(r"\d", na=False)).any():  # most labels, and quickly
        return has_digits
    are_times = to_times(cells).notna()
    return are_times & (not cells[are_times].str.fullmatch(_UNCLEAR).all())


def name_their_unit(cells: pd.Series) -> bool:
    """Such as 3 days, which is a quantity however few different ones there are."""
    return bool(cells.str.contains(r"(?i)\d ?(?:week|day|hour|hr|min|sec|milli|micro)|^-?P").all())


def to_times(cells: pd.Series) -> pd.Series:
    """NaT where a cell is no time."""
    parts = cells.str.extract(_CLOCK)
    hours, half = parts["hours"].astype(float), parts["half"].str.lower()
    parts["hours"] = hours.mask(half.notna(), hours % 12 + 12 * (half == "p"))
    seconds = _seconds(parts).mask(half.notna() & (hours > 12)).to_numpy(copy=True)
    for pattern in (_WORDS, _ISO):
        if (is_left := pd.isna(seconds)).any():
            seconds[is_left] = _seconds(cells[is_left].str.extract(pattern))
    lengths = pd.Series(seconds, cells.index, name=cells.name)
    return from_minutes(lengths.where(lengths.abs() < _LONGEST) / 60)


def _seconds(parts: pd.DataFrame) -> pd.Series:
    amounts = parts.filter(UNITS).astype(float)
    total = amounts.fillna(0) @ pd.Series({unit: UNITS[unit][1] / _SECOND for unit in amounts})
    return total.mask(parts["minus"] == "-", -total).where(amounts.notna().any(axis=1))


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
