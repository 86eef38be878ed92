"""Saying where a faulty cell is, in the terms in which its owner sees the table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from fairviz.errors import InputError

SHEET_ROW = "row"  # names an index that holds the numbers that a spreadsheet shows


def row_name(position: int, numbers: np.ndarray | None = None) -> str:
    """Without the spreadsheet's numbers, the records are counted from 1."""
    return f"record {position + 1}" if numbers is None else f"row {numbers[position]}"


class CellError(InputError):
    """Its message holds the row's name between two parts. `naming_rows` supplies a better one."""

    def __init__(self, before: str, position: int, after: str) -> None:
        super().__init__(before, position, after)
        self.before, self.position, self.after = before, position, after
        self.row = row_name(position)

    def __str__(self) -> str:
        return f"{self.before} {self.row}{self.after}"


@contextmanager
def naming_rows(name: Callable[[int], str]) -> Iterator[None]:
    try:
        yield
    except CellError as error:
        error.row = name(error.position)
        raise
