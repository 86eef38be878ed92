"""Stored JSON as typed records."""

from typing import Any, TypeVar

import msgspec
import numpy as np

Parsed = TypeVar("Parsed")


def parse(stored: Any, kind: type[Parsed]) -> Parsed:
    """Check each field's type. Unknown fields are ignored, and absent ones get their defaults.

    So a field that is added later must have a default. Raises `ValueError`.
    """
    return msgspec.convert(stored, kind, dec_hook=_array)


def _array(kind: type, stored: Any) -> np.ndarray:
    """The one type in our records that msgspec does not know."""
    if np.asarray(stored).dtype.kind not in "iuf":
        raise ValueError("expected an array of numbers")
    return np.array(stored)
