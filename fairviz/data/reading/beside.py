"""The columns that come beside embeddings or images: their groups, and perhaps a target."""

import re
import tempfile
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import pandas as pd

from fairviz.data.reading.albums import Album
from fairviz.data.reading.grid import unique_names
from fairviz.data.reading.reader import Reader
from fairviz.errors import InputError

FILE, FOLDER = "file", "folder"
_OUTER = "outer folder"


def joined(table: pd.DataFrame, name: str, groups: Path, notes: list[str]) -> pd.DataFrame:
    """With the columns of a second file, row for row."""
    theirs = Reader(groups, notes=notes).table()
    if len(theirs) != len(table):
        raise InputError(
            f"{name} has {len(table):,} rows, and {groups.name} {len(theirs):,}; expected the same "
            "rows in the same order, under a line of column names."
        )
    return _side_by_side(table, theirs, notes)


def album_table(album: Album, groups: Path | None, notes: list[str]) -> pd.DataFrame:
    """A row for each image: its file, its folders, and its line in any list of the images."""
    table = pd.DataFrame({FILE: album.images, **_folders(album.images)}, dtype="str")
    if groups:
        return _with_list(table, Reader(groups, notes=notes), notes)
    if len(album.lists) == 1:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / PurePosixPath(album.lists[0]).name
            path.write_bytes(album.read(album.lists[0]))
            return _with_list(table, Reader(path, notes=notes), notes)
    return table


def folder_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if re.fullmatch(rf"{FOLDER}|{_OUTER}( \d+)?", name)]


def _folders(names: list[str]) -> dict[str, list[str]]:
    """A column for each level whose folders differ, from the outermost in."""
    paths = [unicodedata.normalize("NFC", name).split("/")[:-1] for name in names]
    depths = range(max(map(len, paths)))
    levels = [[path[depth] if depth < len(path) else "" for path in paths] for depth in depths]
    levels = [level for level in levels if len(set(level) - {""}) > 1]
    nearest = [path[-1] if path else "" for path in paths]
    if len(set(nearest)) > 1:
        levels = [*(level for level in levels if level != nearest), nearest]
    if not levels:
        return {}
    *outer, inner = levels
    titles = [f"{_OUTER} {place + 1}" if place else _OUTER for place in range(len(outer))]
    return dict(zip(titles, outer, strict=True)) | {FOLDER: inner}


def _with_list(table: pd.DataFrame, reader: Reader, notes: list[str]) -> pd.DataFrame:
    listed, endings = reader.table(), _endings(table[FILE])
    matches = {name: _keys(cells).map(endings) for name, cells in listed.items()}
    column = max(matches, key=lambda name: matches[name].nunique())
    rows = matches[column].dropna().astype(int)
    if rows.empty:
        raise InputError(
            f"No column of {reader.path.name} names the images, such as “{table[FILE][0]}”."
        )
    if rows.duplicated().any():
        again = rows.duplicated().idxmax()
        raise InputError(
            f"{reader.path.name} lists “{listed[column][again]}” twice in the column “{column}”, "
            f"the second time in {reader.row_name(again)}."
        )
    if len(rows) < len(listed):
        notes.append(f"{len(listed) - len(rows):,} row(s) of {reader.path.name} name no one image.")
    theirs = listed.drop(columns=column).loc[rows.index].set_axis(rows).reindex(table.index)
    return _side_by_side(table, theirs, notes)


def _keys(names: pd.Series) -> pd.Series:
    plain = names.str.strip().str.replace("\\", "/").str.removeprefix("./")
    return plain.str.normalize("NFC").str.lower()


def _endings(names: pd.Series) -> dict[str, int]:
    """Each unmistakable way to name an image, with or without folders and suffix, and its row."""
    rows: dict[str, set[int]] = {}
    for row, name in enumerate(_keys(names)):
        for whole in (name, name.rpartition(".")[0]):
            parts = whole.split("/")
            for start in range(len(parts)):
                rows.setdefault("/".join(parts[start:]), set()).add(row)
    return {ending: own.pop() for ending, own in rows.items() if len(own) == 1}


def _side_by_side(left: pd.DataFrame, right: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    both = pd.concat([left, right], axis=1)
    return both.set_axis(unique_names(list(both.columns), notes), axis=1)
