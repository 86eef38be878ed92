"""Telling codes that only look like numbers from amounts."""

import re

import pandas as pd

from fairviz.data.reading.numbers import are_long

_AMOUNT_NAME = re.compile(
    r"(?i)(^|[\W_])(age|amount|balance|count|quantity|qty|total|hours|minutes|days|years)($|[\W_])"
)
_TIME_NAME = re.compile(r"(?i)time|date|epoch|nanos|[\W_](at|ns|ts)$")
_DIALLING_NAME = re.compile(r"(?i)phone|dial|calling|country|prefix")
_VERSION_NAME = re.compile(r"(?i)(^|[\W_])(version|ver|release|section)($|[\W_])")
_STRAY_SHARE = 0.01  # of cells, below which a spelling is a slip
_FEW_VALUES = 12
_HIGHEST_GRADE = 10
_HIGHEST_MINOR = 49  # of a version; 1.5 beside 1.50 is an amount, typed in two ways


def are_codes(cells: pd.Series) -> bool:
    """Of a column in which most cells could be read as numbers."""
    name, distinct = str(cells.name), cells.drop_duplicates()
    return (
        _has_leading_zeros(name, cells, distinct)
        or _are_too_long(name, distinct)
        or _are_dialled(name, distinct)
        or _are_grades(name, distinct)
        or _are_versions(name, distinct)
    )


def _has_leading_zeros(name: str, cells: pd.Series, distinct: pd.Series) -> bool:
    is_padded = distinct.str.match(r"0\d")
    if not is_padded.any():
        return False
    if distinct.str.fullmatch(r"\d+").all() and distinct.str.match(r"0\d\d").any():
        return True
    # Such as 08.50 or -04, which are filled to a width.
    is_amount = distinct.str.fullmatch(r"\d+[.,]\d\d?").all() and distinct.str.len().nunique() == 1
    if is_amount or _AMOUNT_NAME.search(name) or distinct.str.match(r"[-+]\d").any():
        return False
    return len(distinct) <= _FEW_VALUES or cells.str.match(r"0\d").mean() >= _STRAY_SHARE


def _are_too_long(name: str, distinct: pd.Series) -> bool:
    """As amounts they would be rounded, and two of them could become one."""
    return are_long(distinct) and not (_AMOUNT_NAME.search(name) or _TIME_NAME.search(name))


def _are_dialled(name: str, distinct: pd.Series) -> bool:
    """A change, such as +5, is short or has a negative one beside it."""
    with_plus = distinct[distinct.str.startswith("+")]
    if with_plus.empty or not distinct.str.fullmatch(r"\+?[\d ]+").all():
        return False
    return bool(_DIALLING_NAME.search(name) or with_plus.str.count(r"\d").min() >= 8)


def _are_grades(name: str, distinct: pd.Series) -> bool:
    """Such as 2-, which in a column of amounts is an accountant's -2."""
    if not (distinct.str.endswith("-").any() and distinct.str.fullmatch(r"\d\d?[-+]?").all()):
        return False
    is_low = distinct.str.rstrip("+-").astype(int).max() <= _HIGHEST_GRADE
    return bool(distinct.str.endswith("+").any() or (is_low and not _AMOUNT_NAME.search(name)))


def _are_versions(name: str, distinct: pd.Series) -> bool:
    """Such as 1.1 and 1.10. What follows the point is counted up, so 1.05 is none."""
    if not distinct.str.fullmatch(r"\d{1,4}(\.(0|[1-9]\d?))?").all():
        return False
    dotted = distinct[distinct.str.contains(".", regex=False)]
    if _VERSION_NAME.search(name):
        return not dotted.empty
    if not (dotted + "0").isin(dotted).any():
        return False
    return bool(dotted.str.partition(".")[2].astype(int).max() <= _HIGHEST_MINOR)
