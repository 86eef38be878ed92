"""The files that are refused: those that are too large, and those that are damaged."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from fairviz.errors import InputError

MOST_BYTES = 2_000_000_000  # also after decompression
MOST_ROWS = 5_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 250_000_000
MOST_IMAGES = 100_000
MOST_PIXELS = 50_000_000  # of one image, as it comes
MOST_IMAGE_VALUES = 3_072  # once it is scaled down: 32 × 32 in colour, or 55 × 55 in grey


def check_bytes(name: str, size: int, *, unpacked: bool = False) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{name} holds {size / 1e6:,.0f} MB{' once unpacked' if unpacked else ''}; "
            f"the limit is {MOST_BYTES / 1e6:,.0f} MB."
        )


def check_archive(name: str, archive: zipfile.ZipFile) -> None:
    check_bytes(name, sum(each.file_size for each in archive.infolist()), unpacked=True)


def check_shape(name: str, n_rows: int, n_columns: int) -> None:
    sizes = {
        "rows": (n_rows, MOST_ROWS),
        "columns": (n_columns, MOST_COLUMNS),
        "cells": (n_rows * n_columns, MOST_CELLS),
    }
    for unit, (size, most) in sizes.items():
        if size > most:
            raise InputError(f"{name} has more than the limit of {most:,} {unit}.")


@contextmanager
def refusing_damage(message: str) -> Iterator[None]:
    """Parsers raise nearly every kind of error on bytes that they do not expect."""
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:
        raise InputError(message) from error
