"""Stored JSON as typed records."""

from typing import Any, TypeVar

import msgspec

Record = TypeVar("Record")


def parse(stored: Any, kind: type[Record]) -> Record:
    """Check each field's type. Unknown fields are ignored, and absent ones get their defaults.

    So a field that is added later must have a default. Raises `ValueError`.
    """
    return msgspec.convert(stored, kind)
