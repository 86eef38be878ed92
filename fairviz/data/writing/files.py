"""Tables written as CSV, Excel, Parquet or NumPy files, or as images, whole or not at all."""

import io
import itertools
import os
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from fairviz import progress
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.numbers import EXACT_BELOW
from fairviz.data.reading.times import with_times_as_text
from fairviz.data.reading.workbook import SheetStyle
from fairviz.data.writing.workbook import check_sheet_size, write_workbook
from fairviz.errors import InputError
from fairviz.files import remove_stale_drafts, replacing

WORKBOOK = ".xlsx"
TYPED_FORMATS = (".parquet", ".npy", ".npz")  # which store numbers as such, and not as text
FORMATS = (".csv", WORKBOOK, *TYPED_FORMATS)
ALBUMS = (".zip", "")  # the second is a folder
_BLOCK_ROWS = 20_000
_LOSSY = (".jpg", ".jpeg", ".gif")
_MARK = "\ufeff"  # without it, Excel garbles every letter that is not ASCII
_FORMULA = r"\s*[=+@-]|[\t\r]"
# Signs, digits and units alone, as in a phone number or -3 days, can do nothing in a spreadsheet.
_HARMLESS = (
    "\\s*[+-](?:[\\d\\s().,:/%+'’€$£¥₹\u00a0\u202f\u2009-]|\\d[eE][+-]?\\d|EUR|USD|GBP|CHF"
    r"|\d ?(?:(?:week|day|hour|minute|second|hr|min|sec)s?|ms|[wdhms])\b)*"
)


def check_destination(path: Path, suffixes: tuple[str, ...] = ()) -> None:
    """Refuse before the work, rather than after it."""
    if suffixes and path.suffix.lower() not in suffixes:
        expected = " or ".join(f"a {each} file" if each else "a new folder" for each in suffixes)
        raise InputError(f"Got the output {path.name}; expected {expected}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder that exists; expected a new name.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"The folder {path.parent} does not exist or cannot be written to.")
    remove_stale_drafts(path.parent)


def check_room(path: Path | None, n_rows: int) -> None:
    if path and path.suffix.lower() == WORKBOOK:
        check_sheet_size(n_rows)


def row_blocks(rows: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(rows), _BLOCK_ROWS):
        progress.report(start / len(rows))
        yield rows[start : start + _BLOCK_ROWS]


def write_table(
    blocks: Iterable[pd.DataFrame],
    path: Path,
    style: SheetStyle | None = None,
    notation: Notation | None = None,
) -> list[str]:
    """Returns a note on anything that the format made it change.

    A workbook or a CSV file follows the `style` and `notation` of the file that the rows came from.
    """
    suffix, notation = path.suffix.lower(), notation or Notation()
    with replacing(path) as draft:
        if suffix == WORKBOOK:
            return write_workbook(blocks, draft, style or SheetStyle(), notation)
        if suffix == ".parquet":
            _write_parquet(map(_in_parquet_types, blocks), draft)
        elif suffix in (".npy", ".npz"):
            write_arrays(with_times_as_text(pd.concat(blocks)), draft, suffix)
        else:
            return _write_csv(iter(blocks), draft, notation)
    return []


def write_images(pixels: np.ndarray, names: Iterable[str], path: Path) -> None:
    """`pixels` is (images, height, width, channels), from 0 to 1. Into a zip, or a new folder."""
    named = zip(lossless_names(names), pixels, strict=True)
    files = ((name, _image_file(each, name)) for name, each in named)
    with replacing(path) as draft:
        if path.suffix:
            with zipfile.ZipFile(draft, "w") as archive:
                for name, content in files:
                    archive.writestr(zipfile.ZipInfo(name), content)
            return
        for name, content in files:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)


def lossless_names(names: Iterable[str]) -> list[str]:
    """JPEG and GIF would change the pixels that were audited, so those images become PNG."""
    paths = [PurePosixPath(name) for name in names]
    n_alike = Counter(str(path.with_suffix("")).casefold() for path in paths)

    def lossless(path: PurePosixPath) -> str:
        stem = str(path.with_suffix(""))
        return f"{stem if n_alike[stem.casefold()] == 1 else path}.png"

    return [lossless(path) if path.suffix.lower() in _LOSSY else str(path) for path in paths]


def _image_file(pixels: np.ndarray, name: str) -> bytes:
    progress.report(0)
    values = np.round(255 * pixels.clip(0, 1)).astype(np.uint8)
    picture = Image.fromarray(values[..., 0] if values.shape[2] == 1 else values)
    kind = Image.registered_extensions()[PurePosixPath(name).suffix.lower()]
    picture.save(file := io.BytesIO(), kind, lossless=True)
    return file.getvalue()


def _in_parquet_types(table: pd.DataFrame) -> pd.DataFrame:
    """It has none for the bands that `pandas.cut` makes, nor for numbers beside “(other)”."""
    labels = {
        name: cells.cat.categories if cells.dtype == "category" else cells
        for name, cells in table.items()
        if cells.dtype.kind == "O"
    }
    unfit = ("interval", "mixed", "mixed-integer")
    return table.astype({n: "str" for n in labels if pd.api.types.infer_dtype(labels[n]) in unfit})


def _write_parquet(blocks: Iterator[pd.DataFrame], path: Path) -> None:
    first = pa.Table.from_pandas(next(blocks), preserve_index=False)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for block in blocks:
            try:
                writer.write_table(pa.Table.from_pandas(block, first.schema, preserve_index=False))
            except pa.ArrowInvalid as error:
                raise InputError(
                    f"A column changes type after its first rows, which Parquet cannot hold "
                    f"({error.args[-1]}). Write CSV instead."
                ) from error


def _write_csv(blocks: Iterator[pd.DataFrame], path: Path, notation: Notation) -> list[str]:
    is_ascii, n_defused = True, 0
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, block in enumerate(blocks):
            file.write(text := _csv_lines(block, notation, header=number == 0))
            is_ascii &= text.isascii()
            n_defused += sum(_is_formula(v).sum() for v in _texts(block).values())
    if not is_ascii:
        with replacing(path) as draft, draft.open("wb") as marked, path.open("rb") as plain:
            marked.write(_MARK.encode())
            shutil.copyfileobj(plain, marked)
    note = (
        f"{n_defused:,} cell(s) got a leading apostrophe, so that no spreadsheet runs them as "
        "formulas. Parquet holds them as they were."
    )
    return [note] if n_defused else []


def csv_text(table: pd.DataFrame) -> str:
    text = _csv_lines(table, Notation(), header=True)
    return text if text.isascii() else _MARK + text


def _csv_lines(table: pd.DataFrame, notation: Notation, *, header: bool) -> str:
    """With a leading apostrophe on any text that a spreadsheet would run as a formula."""
    safe = with_times_as_text(table)
    for name, cells in _texts(table).items():
        safe[name] = _defused(cells)
    names = list(_defused(pd.Series(table.columns, dtype="str")))
    return safe.to_csv(
        sep=notation.delimiter or ",",
        decimal=(notation.delimiter and notation.decimal) or ".",
        index=False,
        header=header and names,
        lineterminator="\r\n",  # so that a carriage return inside a cell is quoted too
    )


def _texts(table: pd.DataFrame) -> dict[str, pd.Series]:
    """A data frame may hold its texts as objects or categories."""
    return {name: cells.astype("str") for name, cells in table.items() if cells.dtype.kind == "O"}


def _is_formula(cells: pd.Series) -> pd.Series:
    return cells.str.match(_FORMULA) & ~cells.str.fullmatch(_HARMLESS)


def _defused(cells: pd.Series) -> pd.Series:
    return cells.mask(_is_formula(cells), "'" + cells)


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
