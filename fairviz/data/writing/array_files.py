"""Tables written as NumPy files."""

import itertools
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from fairviz.data.reading.numbers import EXACT_BELOW
from fairviz.errors import InputError


def write_arrays(table: pd.DataFrame, path: Path, suffix: str) -> None:
    if suffix == ".npy":
        stem, values = check_one_array(table.columns), _values(table)
        with path.open("wb") as file:
            np.save(file, values[:, 0] if list(table) == [stem] else values, False)
        return
    with zipfile.ZipFile(path, "w") as archive:  # np.savez reserves some names for itself
        for name, array in _named_arrays(table):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def check_one_array(columns: Iterable[str]) -> str:
    """Returns its name."""
    stem, *others = dict.fromkeys(map(_stem, columns))
    if others:
        names = ", ".join([stem, *others])
        raise InputError(f"A .npy file holds one array, not {names}. Write .npz.")
    return stem


def _stem(name: str) -> str:
    return re.sub(r" \d+$", "", name)


def _named_arrays(table: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """The columns “x 1”, “x 2” and so on become one array, x, if they would be read back alike."""
    for stem, own in itertools.groupby(table, _stem):
        names = list(own)
        is_counted = names == [f"{stem} {n + 1}" for n in range(len(names))]
        is_whole = stem not in table and sum(_stem(name) == stem for name in table) == len(names)
        is_alike = len({_is_held_as_numbers(table[name]) for name in names}) == 1
        if is_counted and is_whole and is_alike:
            yield stem, _values(table[names])
        else:
            yield from ((name, _values(table[[name]])[:, 0]) for name in names)


def _is_held_as_numbers(values: pd.Series) -> bool:
    """NumPy has no gap among whole numbers, so those with one must fit into floats."""
    if values.dtype.kind in "iu" and values.hasnans:
        return not (values.astype("Float64").abs() >= EXACT_BELOW).any()
    return values.dtype.kind in "biuf"


def _values(part: pd.DataFrame) -> np.ndarray:
    if all(_is_held_as_numbers(values) for _, values in part.items()):
        common = np.result_type(*{getattr(each, "numpy_dtype", each) for each in part.dtypes})
        if common.kind != "f" and not part.isna().any(axis=None):
            return part.to_numpy(common)
        whole = part.select_dtypes("integer").to_numpy(float, na_value=np.nan)
        if not (np.abs(whole) >= EXACT_BELOW).any():
            return part.to_numpy(common if common.kind == "f" else float, na_value=np.nan)
    return np.array(part.astype("str").fillna("").to_numpy(), dtype=str)
