"""Finding the table in rows of cells, and naming its rows as their owner sees them."""

import itertools
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd

from fairviz.data.reading import numbers
from fairviz.data.reading.limits import check_shape
from fairviz.errors import InputError

CHUNK_CELLS = 2_000_000
SAMPLE_ROWS = 60
_FOOTER_ROWS, _ROWS_NAMED = 8, 5
_TOTAL = re.compile(r"(grand |sub-?)?totals?|gesamt|insgesamt")
# These could also name a person or a firm.
_SUMMARY = re.compile(rf"({_TOTAL.pattern})\b.*|sum|summe")
_STATISTICS = ("average", "mean", "median", "count", "min", "max")  # only beside a total
_ASIDE = re.compile(r"\([^)]*\)|\[[^]]*\]")
_COUNT = re.compile(r"(?i)\bn ?= ?\d|\d [^\W\d_]{3,}")  # such as 2,500 staff
_COUNTED = re.compile(r"[\s:,–—-]+(n ?= ?)?\d.*")  # after the word Total
_REMARK = re.compile(r"(?i)(sources?|notes?|quelle)\s*:|[*©]|```")
_DASHES = re.compile(r"[-–—_=: ]*")
_FORM = re.compile(
    r"(?i)[(\[]\D.*[)\]]|[(\[].*[a-z].*[)\]]|text|[dmy]+([./-][dmy]+){1,2}|hh?:mm(:ss)?"
)
_UNIT = re.compile(
    r"(?i)(?!n[./]?a\b|nan|null|none|unknown|missing|<na>|inf)[^\d?.–—#\\-](\D|(?<=m)[23]\b)*"
)
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_CURRENCY = re.compile("EUR|USD|GBP|CHF")
UNNAMED = "unnamed "

Numbered = tuple[int, Sequence[str]]

SHEET_ROW = "row"  # names an index that holds the numbers that a spreadsheet shows


def tables_in(name: str, rows: Iterator[Sequence[str]], notes: list[str]) -> Iterator[pd.DataFrame]:
    """The table in blocks of rows, as text under its column names and beside its row numbers."""
    filled = _filled(rows, notes)
    sample = list(itertools.islice(filled, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{name} is empty.")
    position = header_position([row for _, row in sample])
    header = [cell.strip() for cell in sample[position][1]]
    check_shape(name, 0, len(header))
    if position:
        notes.append(f"Skipped {position} line(s) above the column names.")
    if _is_data(header, [row for _, row in sample[position + 1 :]]):
        notes.append("The first row holds numbers, not names, so the columns were numbered.")
        header, position = [f"column {n + 1}" for n in range(len(header))], position - 1
    names, repeated = unique_names(header, notes), list(sample[position][1])

    if position >= 0 and _starts_with_units([row for _, row in sample[position + 1 :]]):
        notes.append("Left out the row of units under the column names.")
        del sample[position + 1]
    body = _without_footer(itertools.chain(sample[position + 1 :], filled), len(names), notes)
    while block := list(itertools.islice(body, max(1000, CHUNK_CELLS // len(names)))):
        kept = {n: row for n, row in block if row != repeated or position < 0}
        cells = [_fitted(name, n, row, len(names)) for n, row in kept.items()]
        if len(cells) < len(block):
            notes.append("Left out a repeat of the column names.")
        yield pd.DataFrame(cells, pd.Index(list(kept), name=SHEET_ROW), names, dtype="str")


def _filled(rows: Iterator[Sequence[str]], notes: list[str]) -> Iterator[Numbered]:
    n_empty, among_rows, has_begun = 0, list[int](), False
    waiting: list[int] = []  # empty rows since the last that held something
    for number, row in enumerate(rows, start=1):
        if any(map(str.strip, row)):
            among_rows += waiting if has_begun and len(among_rows) <= _ROWS_NAMED else []
            waiting, has_begun = [], True
            yield number, row
        else:
            n_empty += 1
            waiting = [*waiting[:_ROWS_NAMED], number]
    if n_empty:
        named = ", ".join(map(str, among_rows[:_ROWS_NAMED]))
        more = " and more" if len(among_rows) > _ROWS_NAMED else ""
        where = f" (row {named}{more}), so the rows below them move up" if among_rows else ""
        notes.append(f"Left out {n_empty:,} empty row(s){where}.")


def n_filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def header_position(rows: list[Sequence[str]]) -> int:
    """The first row that is about as full as the rest. Titles fill a cell or two."""
    usual = Counter(map(n_filled, rows)).most_common(1)[0][0]
    if _names_a_series(rows):
        return 0
    for position, row in enumerate(rows):
        is_title = n_filled(row) == 1 < usual or (len(row) < usual and n_filled(row) <= 2)
        if not is_title and 2 * n_filled(row) > usual - (usual > 4):
            return position
    return 0


def _names_a_series(rows: list[Sequence[str]]) -> bool:
    """pandas saves one column as “,sex” above its index and values."""
    is_unnamed = len(rows[0]) == 2 and not rows[0][0].strip()
    return is_unnamed and all(len(row) == 2 for row in rows) and _is_indexed(rows[1:])


def _is_indexed(rows: list[Sequence[str]]) -> bool:
    """Whether each first cell is written as the others are, so that none is a column's name."""
    return len({re.sub(r"\d+", "0", row[0]) for row in rows}) == 1


def _is_data(header: list[str], rows: list[Sequence[str]]) -> bool:
    """Whether the first row is numbers like the rest, as in a bare table of embeddings."""
    cells = [cell for cell in header if cell]
    numeric = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    are_labels = len(set(numeric)) == len(numeric) and all(map(str.isdigit, numeric))  # 0, 1, 2…
    return bool(rows) and 2 * len(numeric) > len(cells) and not are_labels


def _starts_with_units(rows: list[Sequence[str]]) -> bool:
    """Whether the first row has nothing but dashes, words above numbers, and forms such as (m/f).

    “years” is such a word, and “NA” is not.
    """
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    first, *others = rows
    for place, cell in enumerate(map(str.strip, first)):
        below = [row[place].strip() for row in others if place < len(row)]
        if _DASHES.fullmatch(cell) or (
            _FORM.fullmatch(cell) and not any(map(_FORM.fullmatch, below))
        ):
            continue
        if not (_UNIT.fullmatch(cell) and cell not in below and _are_numbers(below)):
            return False
    return True


def _are_numbers(cells: list[str]) -> bool:
    bare = numbers.bare(pd.Series([cell for cell in cells if cell], dtype="str"))
    return bool((numbers.fits(bare, ".") | numbers.fits(bare, ",")).mean() > 0.5)


def _without_footer(rows: Iterator[Numbered], width: int, notes: list[str]) -> Iterator[Numbered]:
    """A footer is a row of totals and any remarks, each alone in its row."""
    tail = deque(itertools.islice(rows, _FOOTER_ROWS))
    for row in rows:
        yield tail.popleft()
        tail.append(row)
    last = list(tail)
    start = next((n for n in range(1, len(last)) if _starts_footer(last, n, width)), len(last))
    yield from last[:start]
    notes += [f"Left out row {n} at the end, as a total or a remark." for n, _ in last[start:]]


def _starts_footer(rows: list[Numbered], position: int, width: int) -> bool:
    number, row = rows[position]
    rest = [each for _, each in rows[position:]]
    if any(_is_total(each, width) for each in rest):
        rest = [each for each in rest if not _is_statistic(each)]
    if not all(_is_total(each, width) or n_filled(each) == 1 < width for each in rest):
        return False
    is_apart = number > rows[position - 1][0] + 1 and " " in _label(row)
    is_summary = _is_total(row, width) or row not in rest
    return is_summary or is_apart or bool(_REMARK.match(_label(row)))


def _is_statistic(row: Sequence[str]) -> bool:
    label, *others = (cell.strip() for cell in row if cell.strip())
    return name_key(label).rstrip(":") in _STATISTICS and _are_amounts(others)


def _are_amounts(cells: list[str]) -> bool:
    rests = (_CURRENCY.sub("", _COUNT.sub("", cell)) for cell in cells)
    return not any(re.search(r"[^\W\d_]", rest) for rest in rests)


def _is_total(row: Sequence[str], width: int) -> bool:
    """Someone who is named Sum has other words in their row, or no blank."""
    filled = [cell.strip() for cell in row if cell.strip()]
    # A merged label repeats, and an unquoted “(2,500 staff)” falls into two cells.
    cells = [filled[0], *(cell for cell in filled if cell != filled[0])]
    label, *others = _ASIDE.sub("", "\0".join(cells)).split("\0")
    word = name_key(label).strip(":* ")
    is_certain = _TOTAL.fullmatch(_COUNTED.sub("", word))
    is_likely = len(cells) < width and _SUMMARY.fullmatch(word)
    return bool(is_certain or is_likely) and _are_amounts(others)


def _label(row: Sequence[str]) -> str:
    return next(cell.strip() for cell in row if cell.strip())


def _fitted(name: str, number: int, row: Sequence[str], width: int) -> Sequence[str]:
    if len(row) == width:
        return row
    if any(map(str.strip, row[width:])):
        raise InputError(
            f"Row {number} of {name} has {len(row)} cells under {width} column names. A value "
            "may hold the separator without quotation marks around it."
        )
    return [*row[:width], *[""] * (width - len(row))]


def name_key(name: object) -> str:
    """Equal for names or labels that differ only in case, spaces, Unicode form or a full stop."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold().removesuffix(".")


def unique_names(header: Sequence[object], notes: list[str]) -> list[str]:
    names: dict[str, None] = {}  # a set that keeps its order
    for position, cell in enumerate(header, start=1):
        name = wanted = " ".join(str(cell).split()) or f"{UNNAMED}{position}"
        copies = itertools.count(2)
        while name in names:
            name = f"{wanted} ({next(copies)})"
        if name != wanted:
            notes.append(f"A second column named “{wanted}” became “{name}”.")
        names[name] = None
    return list(names)


def row_name(position: int, numbers: np.ndarray | None = None) -> str:
    """Without the spreadsheet's numbers, the records are counted from 1."""
    return f"record {position + 1}" if numbers is None else f"row {numbers[position]}"


class CellError(InputError):
    """Its message holds the row's name between two parts. `naming_rows` supplies a better one."""

    def __init__(self, before: str, position: int, after: str) -> None:
        super().__init__(before, position, after)
        self.before, self.position, self.after = before, position, after
        self.row = row_name(position)

    @property
    def message(self) -> str:
        return f"{self.before} {self.row}{self.after}"


@contextmanager
def naming_rows(name: Callable[[int], str]) -> Iterator[None]:
    try:
        yield
    except CellError as error:
        error.row = name(error.position)
        raise
