"""NumPy files as blocks of rows. Nothing is ever unpickled."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fairviz.data.user.grid import CHUNK_CELLS
from fairviz.data.user.limits import check_archive, check_shape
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
    columns = {}
    for name, array in arrays.items():
        if array.ndim == 1:
            columns[name] = array
        else:
            columns |= {f"{name} {n + 1}": cells for n, cells in enumerate(array.T)}
    step = max(1, CHUNK_CELLS // max(1, sum(widths)))
    for start in range(0, n_rows, step):
        yield pd.DataFrame({n: _text(cells[start : start + step]) for n, cells in columns.items()})


def _load(path: Path) -> dict[str, np.ndarray]:
    try:
        if path.suffix.lower() == ".npz":
            with zipfile.ZipFile(path) as archive:
                check_archive(path.name, archive)
            with np.load(path, allow_pickle=False) as stored:
                arrays = {name: np.asarray(array) for name, array in stored.items()}
        else:
            with path.open("rb") as file:
                array = np.lib.format.read_array(file, allow_pickle=False)
            arrays = {_UNNAMED if array.ndim > 1 else path.stem: array}
    except InputError:
        raise
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        cause = "holds Python objects" if "allow_pickle" in str(error) else "is damaged"
        raise InputError(f"{path.name} {cause}; expected plain NumPy arrays.") from error
    arrays = {name: array for name, array in arrays.items() if array.ndim}
    for array in arrays.values():
        if array.ndim > 2 or array.dtype.kind not in "biufUS":
            raise InputError(
                f"{path.name} holds a {array.dtype} array of shape {array.shape}; expected rows of "
                "numbers, or one label for each row."
            )
    if not any(array.size for array in arrays.values()):
        raise InputError(f"{path.name} is empty.")
    return arrays


def _text(cells: np.ndarray) -> pd.Series:
    if cells.dtype.kind in "iuf":  # Arrow is many times quicker
        native = cells.astype(
            np.result_type(cells.dtype, "f4") if cells.dtype.kind == "f" else "i8"
        )
        return pd.Series(pa.array(native).cast(pa.string()), dtype="str")
    return pd.Series(cells.astype(str), dtype="str")
