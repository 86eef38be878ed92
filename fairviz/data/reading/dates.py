"""Dates as people type them."""

import re
import warnings

import numpy as np
import pandas as pd

_TIME = r"(?:[T ,]+\d{1,2}:\d\d.*)?"
_NUMERIC = rf"\d{{1,2}}[./-] ?\d{{1,2}}[./-] ?(?:\d{{4}}|\d\d){_TIME}"
_YEAR_FIRST = rf"\d{{4}}[./-]\d{{1,2}}[./-]\d{{1,2}}{_TIME}|\d{{4}}-(?:0[1-9]|1[0-2])"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"\d{1,2}[a-z.]*[ ,-]+"
_NAMED = rf"(?:[a-z]+,? )?(?:{_DAY})?{_MONTH}[ .,-]+(?:{_DAY})?\d{{2,4}}{_TIME}"
COMPACT = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_SHORT_YEAR = rf"(?!\d{{4}})([^:]*?[^\d:])(\d\d)({_TIME})"
_FIRST_YEAR = 1940  # that two digits can mean; births are commoner than dates so far ahead
_FIRST_YEARS = (1, 1753, 1899, 1900)  # of the calendars of databases and spreadsheets


def look_like_dates(cells: pd.Series) -> pd.Series:
    return cells.str.fullmatch(f"{_NUMERIC}|{_YEAR_FIRST}|{_NAMED}", case=False)


def possible_orders(cells: pd.Series) -> set[bool] | None:
    """Which values of "day first" the cells allow. None if the order does not matter."""
    numeric = cells[cells.str.fullmatch(_NUMERIC)].drop_duplicates()
    parts = numeric.str.extract(r"(\d+)\D+(\d+)").astype(int)
    if (parts[0] == parts[1]).all():
        return None
    orders = {first for first, month in ((True, parts[1]), (False, parts[0])) if month.max() <= 12}
    is_dotted = numeric.str.match(r"\d+\.").all()  # nobody writes month.day.year
    return {True} if is_dotted and True in orders else orders


def against_order(cells: pd.Series, day_first: bool) -> pd.Series:
    """The cells whose month would be above 12."""
    parts = cells[cells.str.fullmatch(_NUMERIC)].str.extract(r"(\d+)\D+(\d+)").astype(int)
    return cells[parts.index[parts[1 if day_first else 0] > 12]]


def to_dates(cells: pd.Series, day_first: bool) -> pd.Series:
    """NaT where a cell is no date."""
    typed = cells.drop_duplicates()
    distinct = typed.map(_with_century)
    parsed = pd.to_datetime(distinct, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    # Only for d/m/y cells: pandas would also swap the day and month of 2024/01/02.
    numeric = distinct.str.fullmatch(_NUMERIC)
    for chosen, first in ((numeric, day_first), (~numeric, False)):
        rest = distinct[parsed.isna() & chosen & look_like_dates(distinct)]
        with warnings.catch_warnings(action="ignore"):
            found = pd.to_datetime(rest, format="mixed", dayfirst=first, errors="coerce", utc=True)
        parsed[rest.index] = found.dt.as_unit("us")
    lookup = pd.Series(parsed.dt.tz_localize(None).to_numpy(), index=typed.to_numpy())
    return pd.Series(lookup[cells.to_numpy()].to_numpy(), index=cells.index, name=cells.name)


def _with_century(cell: str) -> str:
    """pandas would pick the century by today's date, and read Jan-24 as a day of the year 1."""
    if not (match := re.fullmatch(_SHORT_YEAR, cell)):
        return cell
    start, year, time = match.groups()
    return f"{start}{_FIRST_YEAR + (int(year) - _FIRST_YEAR) % 100}{time}"


def assumptions(cells: pd.Series) -> list[str]:
    """What `to_dates` had to decide."""
    typed, notes = cells.drop_duplicates(), []
    if any(re.fullmatch(_SHORT_YEAR, cell) for cell in typed):
        notes.append(f"read two-digit years as {_FIRST_YEAR} to {_FIRST_YEAR + 99}")
    if typed.str.contains(r":\d\d(?:\.\d+)? ?[+-]\d\d").any():
        notes.append("gave times with a zone in UTC")
    return notes


def days(dates: pd.Series) -> pd.Series:
    """Since 1970."""
    return (dates - pd.Timestamp(0, unit="s")) / pd.Timedelta(1, "D").as_unit("s")


def are_open(dates: pd.Series) -> np.ndarray:
    """Which of them only stand for “no date”, as 9999-12-31 and 1900-01-01 do in databases."""
    year, month, day = dates.dt.year, dates.dt.month, dates.dt.day
    is_new_year = ((month == 12) & (day >= 30)) | ((month == 1) & (day == 1))
    is_open = (year >= 2200) | (is_new_year & ((year >= 2099) | year.isin(_FIRST_YEARS)))
    return is_open.to_numpy(bool, na_value=False)
