"""Finding the table in rows of cells: under any title, and without the empty rows."""

import itertools
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator, Sequence

import pandas as pd

from fairviz.data.user.limits import check_shape
from fairviz.errors import InputError

CHUNK_CELLS = 2_000_000
_SAMPLE_ROWS, _FOOTER_ROWS, _ROWS_NAMED = 60, 8, 5
_TOTALS = ("total", "totals", "grand total", "sum")
_REMARK = re.compile(r"(?i)(sources?|notes?|quelle)\s*:|[*©]|```")
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|(?!n[./]?a\b|nan|null|none|unknown|missing)[^\d?.–—#\\-][^\d]*"
)
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_CURRENCY = re.compile("EUR|USD|GBP|CHF")
UNNAMED = "unnamed "

Numbered = tuple[int, Sequence[str]]


def tables_in(name: str, rows: Iterator[Sequence[str]], notes: list[str]) -> Iterator[pd.DataFrame]:
    """The table in blocks of rows, as text under its column names."""
    filled = _filled(rows, notes)
    sample = list(itertools.islice(filled, _SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{name} is empty.")
    position = _header_position([row for _, row in sample])
    header = [cell.strip() for cell in sample[position][1]]
    check_shape(name, 0, len(header))
    if position:
        notes.append(f"Skipped {position} line(s) above the column names.")
    if _is_data(header, [row for _, row in sample[position + 1 :]]):
        notes.append("The first row holds numbers, not names, so the columns were numbered.")
        header, position = [f"column {n + 1}" for n in range(len(header))], position - 1
    names, repeated = unique_names(header, notes), list(sample[position][1])

    if len(sample) > position + 2 and _is_units(sample[position + 1][1], sample[position + 2][1]):
        notes.append("Left out the row of units under the column names.")
        del sample[position + 1]
    body = _without_footer(itertools.chain(sample[position + 1 :], filled), len(names), notes)
    while block := list(itertools.islice(body, max(1000, CHUNK_CELLS // len(names)))):
        cells = [
            _fitted(name, n, row, len(names)) for n, row in block if row != repeated or position < 0
        ]
        if len(cells) < len(block):
            notes.append("Left out a repeat of the column names.")
        yield pd.DataFrame(cells, columns=names, dtype="str")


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


def _width(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _header_position(rows: list[Sequence[str]]) -> int:
    """The first row that is about as full as the rest. Titles fill a cell or two."""
    usual = Counter(map(_width, rows)).most_common(1)[0][0]
    for position, row in enumerate(rows):
        is_title = _width(row) == 1 < usual or (len(row) < usual and _width(row) <= 2)
        if not is_title and 2 * _width(row) > usual - (usual > 4):
            return position
    return 0


def _is_data(header: list[str], rows: list[Sequence[str]]) -> bool:
    """Whether the first row is numbers like the rest, as in a bare table of embeddings."""
    cells = [cell for cell in header if cell]
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    are_labels = len(set(numbers)) == len(numbers) and all(map(str.isdigit, numbers))  # 0, 1, 2…
    return bool(rows) and 2 * len(numbers) > len(cells) and not are_labels


def _is_units(row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a row has words, such as “years” but not “NA”, only above numbers."""
    pairs = [(cell.strip(), under.strip()) for cell, under in zip(row, below, strict=False)]
    filled = [(cell, under) for cell, under in pairs if cell not in ("", "-")]  # "-" is no unit
    are_units = all(_NUMBER.fullmatch(under) and _UNIT.fullmatch(cell) for cell, under in filled)
    return are_units and 0 < len(filled) < len(pairs)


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
    if not all(_is_total(each) or _width(each) == 1 < width for _, each in rows[position:]):
        return False
    is_apart = number > rows[position - 1][0] + 1 and " " in _label(row)
    return _is_total(row) or is_apart or bool(_REMARK.match(_label(row)))


def _is_total(row: Sequence[str]) -> bool:
    """Someone who is named Sum has other words in their row, or no blank."""
    label, *others = (cell.strip() for cell in row if cell.strip())
    word = name_key(label).rstrip(":")
    are_amounts = not any(re.search(r"[^\W\d_]", _CURRENCY.sub("", cell)) for cell in others)
    return word in _TOTALS and are_amounts and (word != "sum" or _width(row) < len(row))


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
