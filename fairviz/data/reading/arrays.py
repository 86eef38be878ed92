"""NumPy files as blocks of rows. Nothing is ever unpickled."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairviz.data.reading.grid import CHUNK_CELLS, unique_names
from fairviz.data.reading.limits import check_archive, check_shape, refusing_damage
from fairviz.data.reading.numbers import EXACT_BELOW
from fairviz.errors import InputError

ARRAYS = (".npy", ".npz")
_UNNAMED = "column"


def array_blocks(path: Path) -> Iterator[pd.DataFrame]:
    """As text. An array of several columns, named x, gives “x 1”, “x 2” and so on."""
    arrays = _load(path)
    if len({len(array) for array in arrays.values()}) != 1:
        sizes = ", ".join(f"{name} has {len(array):,}" for name, array in arrays.items())
        raise InputError(f"The arrays of {path.name} need equally many rows, but {sizes}.")
    n_rows, widths = len(next(iter(arrays.values()))), [a[:1].size for a in arrays.values()]
    check_shape(path.name, n_rows, sum(widths))
    names, values = [], []
    for name, array in arrays.items():
        names += [name] if array.ndim == 1 else [f"{name} {n + 1}" for n in range(array.shape[1])]
        values += list(np.atleast_2d(array.T))
    columns = dict(zip(unique_names(names, []), values, strict=True))
    step = max(1, CHUNK_CELLS // max(1, sum(widths)))
    for start in range(0, n_rows, step):
        yield pd.DataFrame({n: _text(cells[start : start + step]) for n, cells in columns.items()})


def _load(path: Path) -> dict[str, np.ndarray]:
    with refusing_damage(f"{path.name} is damaged; expected plain NumPy arrays."):
        if path.suffix.lower() == ".npz":
            arrays = _members(path)
        else:
            with path.open("rb") as file:
                array = _array(path.name, file)
            arrays = {_UNNAMED if array.ndim > 1 else path.stem: array}
    arrays = {name: array for name, array in arrays.items() if array.ndim}
    for array in arrays.values():
        if array.ndim > 2 or array.dtype.kind not in "biufUSMm":
            raise InputError(
                f"{path.name} holds a {array.dtype} array of shape {array.shape}; expected rows of "
                "numbers, or one label for each row."
            )
    if not any(array.size for array in arrays.values()):
        raise InputError(f"{path.name} is empty.")
    return arrays


def _members(path: Path) -> dict[str, np.ndarray]:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        check_archive(path.name, archive)
        for entry in archive.infolist():
            with archive.open(entry) as member:
                if entry.filename.endswith(".npy"):
                    arrays[entry.filename.removesuffix(".npy")] = _array(path.name, member)
                member.read()  # the checksum is compared only at the end
    return arrays


def _array(name: str, file: IO[bytes]) -> np.ndarray:
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        if "Object arrays" in str(error):
            raise InputError(f"{name} holds Python objects; expected plain NumPy arrays.") from None
        raise


def _text(cells: np.ndarray) -> pd.Series:
    """Numbers go through Arrow, which is many times quicker."""
    kind = cells.dtype.kind
    if kind in "iu":
        return pd.Series(pa.array(cells.astype(f"{kind}8")).cast(pa.string()), dtype="str")
    if kind == "f":
        return _float_text(cells.astype("f4" if cells.itemsize <= 4 else "f8"))
    if kind == "S":
        cells = np.strings.decode(cells, "utf-8", "backslashreplace")
    if kind in "Mm":
        return _time_text(cells)
    return pd.Series(cells.astype(str), dtype="str")


def _float_text(cells: np.ndarray) -> pd.Series:
    texts = pa.array(cells).cast(pa.string())
    # Arrow would write an id of eleven digits with an exponent.
    is_whole = (cells == np.trunc(cells)) & (np.abs(cells) < EXACT_BELOW)
    if is_whole.any():
        digits = pa.array(np.where(is_whole, cells, 0).astype("i8")).cast(pa.string())
        texts = pc.if_else(is_whole, digits, texts)
    return pd.Series(texts, dtype="str")


def _time_text(cells: np.ndarray) -> pd.Series:
    """In microseconds, which every unit converts to, and which reach the year 9999."""
    return pd.Series(cells.astype(f"{cells.dtype.kind}8[us]")).astype("str")
