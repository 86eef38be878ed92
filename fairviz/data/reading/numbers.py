"""Numbers as people type them."""

import pandas as pd

EXACT_BELOW = 2**53  # a float holds every whole number up to here
_UNITS = "€$£¥₹%"
_GAPS = "'’ \u00a0\u202f\u2009"


def _pattern(decimal: str, thousands: str) -> str:
    gap = f"[{thousands}{_GAPS}]"
    whole = rf"[1-9]\d{{0,2}}(?:{gap}\d{{2,3}})*{gap}\d{{3}}|\d+"
    return rf"[-+]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def bare(cells: pd.Series) -> pd.Series:
    """Without currency or percent signs, and with a plain minus in front."""
    if not cells.str.contains(f"[{_UNITS}−–(A-Z]|-$").any():
        return cells
    cells = cells.str.replace(
        rf"[{_GAPS}]?(?:[{_UNITS}]|EUR|USD|GBP|CHF)[{_GAPS}]?", "", regex=True
    )
    cells = cells.str.replace("^[−–]", "-", regex=True)
    return cells.str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)


def fits(cells: pd.Series, decimal: str) -> pd.Series:
    return cells.str.fullmatch(_PATTERNS[decimal])


def to_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """Every cell must fit."""
    other = "," if decimal == "." else "."
    if cells.str.contains(f"[,{other}{_GAPS}]").any():
        cells = cells.str.replace(f"[{other}{_GAPS}]", "", regex=True).str.replace(",", ".")
    return cells.str.removeprefix("+").astype("float64[pyarrow]").astype("float64")


def are_long(cells: pd.Series) -> bool:
    """Whether these are whole numbers, of which a float would round some."""
    long = cells[cells.str.len() >= len(str(EXACT_BELOW))]
    if long.empty or not cells.str.fullmatch(r"[-+]?[0-9]+").all():
        return False
    return bool(to_numbers(long, ".").abs().max() >= EXACT_BELOW)
