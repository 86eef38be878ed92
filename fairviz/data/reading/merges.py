"""Merged cells, whose value a workbook stores only in the first of them."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, NamedTuple
from xml.parsers import expat

from fairviz.data.reading import grid

Row = list[str]


class Merge(NamedTuple):
    """Counted from 0."""

    rows: range
    columns: range


def merges_in(sheet: IO[bytes]) -> list[Merge]:
    """From a sheet's XML, since openpyxl skips them when it streams the rows."""
    from openpyxl.utils import range_boundaries

    merges = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("mergeCell"):
            left, top, right, bottom = range_boundaries(attributes["ref"])
            if left and top and right and bottom:
                merges.append(Merge(range(top - 1, bottom), range(left - 1, right)))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(sheet)
    return merges


def unmerged(rows: Iterator[Row], merges: list[Merge], notes: list[str]) -> Iterator[Row]:
    """The same rows, with the value of a merged cell in each cell of the table that it covers."""
    head = _head(rows) if merges else []
    filled = [number for number, row in enumerate(head) if grid.n_filled(row)]
    if not filled:
        yield from itertools.chain(head, rows)
        return
    early = [merge for merge in merges if merge.rows.start < len(head)]
    header = filled[grid.header_position([_as_full(head[n], n, early) for n in filled])]
    spans = [merge.rows for merge in merges if header in merge.rows]
    top = min((span.start for span in spans), default=header)
    end = min(len(head), max((span.stop for span in spans), default=header + 1))
    names = _names(head[top:end], [m for m in merges if top <= m.rows.start < end], top)
    yield from head[:top]
    yield from ([] for _ in range(top + 1, end))  # so that each row keeps its number
    yield names
    body = enumerate(itertools.chain(head[end:], rows), start=end)
    yield from _filled(body, merges, names, notes)


def _head(rows: Iterator[Row]) -> list[Row]:
    """Enough rows to find the column names in."""
    head, n_rows = [], 0
    for row in rows:
        head.append(row)
        n_rows += bool(grid.n_filled(row))
        if n_rows == grid.SAMPLE_ROWS:
            break
    return head


def _as_full(row: Row, number: int, merges: list[Merge]) -> Row:
    """With a cell for each merged one that reaches down into it, so that it is no title."""
    return row + ["merged" for merge in merges if number in merge.rows[1:]]


def _names(tiers: list[Row], merges: list[Merge], top: int) -> Row:
    """“Score”, merged above “2023” and “2024”, gives “Score 2023” and “Score 2024”."""
    columns = list(itertools.zip_longest(*tiers, fillvalue=""))
    words = [list(column) for column in columns]
    for merge in merges:
        tier = merge.rows.start - top
        for place in range(merge.columns.start + 1, min(merge.columns.stop, len(columns))):
            if any(columns[place]):  # or it only makes its neighbour wider
                words[place][tier] = columns[merge.columns.start][tier]
    return [" ".join(filter(None, column)) for column in words]


def _filled(
    rows: Iterator[tuple[int, Row]], merges: list[Merge], names: Row, notes: list[str]
) -> Iterator[Row]:
    starting = defaultdict(list)
    for merge in merges:
        starting[merge.rows.start].append(merge)
    values: dict[Merge, str] = {}  # of those that reach this row
    n_given = 0
    for number, row in rows:
        cells = row + [""] * (len(names) - len(row))
        values = {merge: value for merge, value in values.items() if number in merge.rows}
        for merge in starting.get(number, ()):
            if merge.columns.start < len(names) and (value := cells[merge.columns.start]):
                values[merge] = value
        is_continued = any(merge.rows.start < number for merge in values)
        # An empty row stays empty, and a remark stays alone in its row.
        if grid.n_filled(row) > 1 or (grid.n_filled(row) and is_continued):
            for merge, value in values.items():
                for place in range(merge.columns.start, min(merge.columns.stop, len(names))):
                    if not cells[place] and (names[place] or place == merge.columns.start):
                        cells[place] = value
                        n_given += 1
        yield cells
    if n_given:
        notes.append(f"Gave {n_given:,} merged cell(s) the value that is shown across them.")
