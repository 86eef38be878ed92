"""Proposing what kind each column is."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.reading import dates, numbers, times
from fairviz.data.reading.columns import (
    ORDERED_KINDS,
    ColumnKind,
    Notation,
    decimal_marks,
    is_missing,
    present,
)
from fairviz.data.reading.grid import UNNAMED
from fairviz.data.reading.numbers import are_long
from fairviz.data.reading.people import looks_personal

_SAMPLE = 5_000
_MOSTLY = 0.9  # a few stray values make a column faulty, not another kind
_MOST_CODES = 12
_FAR_OUT = 1_000  # times the usual range
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese, which leave no space between words.
_UNSPACED = "[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_LETTERS_PER_WORD = 2.5
_COUNT_NAME = re.compile(r"(?i)count|num|score|rating|grade|level|years|months|days|[^su]s$")
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|uuid|index|no|nr|number|phone)\.?$)|[a-z]I[Dd]$")
_CODE_NAME = re.compile(r"(?i)post.?code|postal|(^|[\W_])(zip|plz)($|[\W_]|code)|postleitzahl")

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


@dataclass(frozen=True)
class Profile:
    name: str
    kind: ColumnKind
    missing: int
    distinct: int
    examples: list[str]


def profile_column(values: pd.Series) -> Profile:
    cells = present(values)
    distinct = cells.nunique()
    kind = _kind(cells, distinct)
    known = cells[~is_missing(cells, numeric=True)] if kind in ORDERED_KINDS else cells
    examples = [cell[:60] for cell in known.head(200).unique()[:3]]
    return Profile(str(values.name), kind, len(values) - len(known), distinct, examples)


def is_free_text(values: pd.Series) -> bool:
    return values.dtype.kind == "O" and profile_column(values).kind == "text"


def _sample(cells: pd.Series) -> pd.Series:
    return cells.iloc[:: len(cells) // _SAMPLE + 1]


def _kind(cells: pd.Series, distinct: int) -> ColumnKind:
    name, sample = str(cells.name), present(_sample(cells), numeric=True)
    if sample.empty or _CODE_NAME.search(name):
        return "category"
    if looks_personal(cells):
        return "identifier"
    is_unique = distinct >= 0.95 * len(cells) and len(cells) > 1
    is_named_id = bool(_ID_NAME.search(name)) or name.startswith((UNNAMED, "Unnamed: "))
    bare = numbers.bare(sample)
    numeric = (numbers.fits(bare, ".") | numbers.fits(bare, ",")).mean()
    if numeric == 1 or (numeric >= _MOSTLY and distinct > 20):
        is_whole = bool(sample.str.fullmatch(r"\d+").all())
        is_key = is_whole and name.lower().endswith("id") and is_named_id and distinct > 50
        if is_key or (is_whole and is_unique and (is_named_id or _counts_up(cells))):
            return "identifier"
        if sample.str.fullmatch(dates.COMPACT).all() and distinct > _MOST_CODES:
            return "date"
        if are_codes(present(cells, numeric=True)):
            return "identifier" if is_unique and distinct > 50 else "category"
        return "number"
    if dates.look_like_dates(sample).mean() >= _MOSTLY:
        return "date"
    if distinct > _MOST_CODES and times.look_like_times(sample).mean() >= _MOSTLY:
        return "time"
    if times.name_their_unit(sample) and times.look_like_times(cells.drop_duplicates()).all():
        return "time"
    is_varied = distinct > min(50, len(cells) / 2)
    if is_varied and _word_gaps(sample).mean() >= 3.5:
        return "text"
    return (
        "identifier" if (is_unique and distinct > 20) or (is_named_id and is_varied) else "category"
    )


def likely_values(cells: pd.Series, notation: Notation) -> pd.Series:
    """The numbers, dates or times that most cells spell, and else the cells. It refuses nothing."""
    places, distinct = pd.factorize(cells, use_na_sentinel=False)
    texts = present(pd.Series(distinct), numeric=True)
    values = _spelled_by(texts, notation)
    if values is None:
        return cells
    return values.reindex(places).set_axis(cells.index).rename(cells.name)


def _spelled_by(texts: pd.Series, notation: Notation) -> pd.Series | None:
    if texts.empty:
        return None
    sample, usual = _sample(texts), notation.decimal or "."
    fitting = {mark: numbers.fits(numbers.bare(sample), mark).mean() for mark in (usual, *".,")}
    mark = max(fitting, key=fitting.__getitem__)
    if fitting[mark] >= _MOSTLY:
        bare = numbers.bare(texts)
        return numbers.to_numbers(bare[numbers.fits(bare, mark)], mark)
    if dates.look_like_dates(sample).mean() >= _MOSTLY:
        orders = dates.possible_orders(texts) or {True, False}
        return dates.to_dates(texts, orders.pop() if len(orders) == 1 else bool(notation.day_first))
    return times.to_times(texts) if times.look_like_times(sample).mean() >= _MOSTLY else None


def _word_gaps(cells: pd.Series) -> pd.Series:
    return cells.str.count(r"\s+") + cells.str.count(_UNSPACED) / _LETTERS_PER_WORD


def doubts(columns: dict[str, pd.Series], chosen_kinds: dict[str, str]) -> list[str]:
    """About columns that were read as numbers."""
    notes = []
    codes = [n for n, v in columns.items() if n not in chosen_kinds and _looks_like_codes(n, v)]
    if codes:
        notes.append(
            f"Read as amounts, but with so few values they may be codes for categories: "
            f"{', '.join(codes[:10])}. If so, change their kind (--kind)."
        )
    for name, values in columns.items():
        low, middle, high = values.quantile([0.02, 0.5, 0.98])
        farthest = values[(values - middle).abs().idxmax()]
        if abs(farthest - middle) > _FAR_OUT * (high - low) > 0:
            notes.append(
                f"“{name}”: the {'highest' if farthest > middle else 'lowest'} value is so far "
                "from the others that any method but table repair will lose them. If it stands "
                "for a missing value, empty that cell."
            )
    return notes


def _looks_like_codes(name: str, values: pd.Series) -> bool:
    """Such as race, coded 1 to 9: a short run of whole numbers, with no sign that they count."""
    distinct = values.dropna().unique()
    is_few = 2 < len(distinct) <= _MOST_CODES and bool((distinct % 1 == 0).all())
    return is_few and 0 <= distinct.min() <= 1 and not _COUNT_NAME.search(name)


def _counts_up(cells: pd.Series) -> bool:
    head = pd.to_numeric(cells.head(1000), errors="coerce").to_numpy(float)
    return len(head) > 20 and bool((np.diff(head) == 1).all())


def infer_notation(
    table: pd.DataFrame | dict[str, pd.Series], usual_decimal: str | None
) -> Notation:
    """What the clear columns say about how to read the unclear ones."""
    marks: set[str] = set()
    orders: set[bool] = set()
    for _, values in table.items():
        cells = present(_sample(values), numeric=True)
        if len(found := decimal_marks(numbers.bare(cells))) == 1:
            marks.add(found[0])
        elif not found and len(possible := dates.possible_orders(cells) or ()) == 1:
            orders.update(possible)
    decimal = marks.pop() if len(marks) == 1 else usual_decimal
    return Notation(decimal, orders.pop() if len(orders) == 1 else None, refuses_overflow=True)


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
