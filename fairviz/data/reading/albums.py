"""The files in a folder or zip of images, and the columns that come beside images or embeddings."""

import lzma
import os
import re
import tempfile
import unicodedata
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pandas as pd

from fairviz.data.reading import limits
from fairviz.data.reading.grid import unique_names
from fairviz.data.reading.reader import Reader
from fairviz.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff")
_LISTS = (".csv", ".tsv", ".xlsx")
_ENCRYPTED, _NAMED_IN_UTF_8 = 0x1, 0x800  # flags of a zip's entry
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)

FILE, FOLDER = "file", "folder"
_OUTER = "outer folder"


@dataclass(frozen=True)
class Album:
    """The files in a folder or zip, by their paths within it."""

    name: str
    sizes: dict[str, int]
    read: Callable[[str], bytes]
    notes: list[str]

    @property
    def images(self) -> list[str]:
        return self._with(SUFFIXES)

    @property
    def lists(self) -> list[str]:
        """Tables that may give each image's group."""
        return self._with(_LISTS)

    def _with(self, suffixes: tuple[str, ...]) -> list[str]:
        return sorted(n for n in self.sizes if PurePosixPath(n).suffix.lower() in suffixes)


def is_album(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


@contextmanager
def open_album(path: Path) -> Iterator[Album]:
    """Refuses one that is past the limits before reading any image."""
    if path.is_dir():
        yield _checked(_in_folder(path))
        return
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    limits.check_bytes(path.name, path.stat().st_size)
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
        except (*_DAMAGE, NotImplementedError) as error:
            raise InputError(f"{path.name} is damaged or is not a zip file.") from error
        yield _checked(_in_zip(path.name, archive))


def _in_folder(root: Path) -> Album:
    """Each folder is read once, and by its own name if it has one here."""
    files: dict[str, Path] = {}
    waiting, seen, n_skipped = deque([root]), set(root.resolve().parents), 0
    while waiting:
        folder = waiting.popleft()
        if (real := folder.resolve()) in seen or real in folder.parent.resolve().parents:
            n_skipped += 1
            continue
        seen.add(real)
        for path in sorted(each for each in folder.iterdir() if not _is_hidden(each.name)):
            name = os.fsencode(path.relative_to(root).as_posix())
            if path.is_dir():
                (waiting.append if path.is_symlink() else waiting.appendleft)(path)
            elif path.is_file():
                files[_decoded(name)] = path
            elif path.is_symlink():
                raise InputError(f"The link “{_decoded(name)}” in {root} leads nowhere.")
    note = f"Left out {n_skipped:,} link(s) to folders that were already read, or that hold these."
    sizes = {name: path.stat().st_size for name, path in files.items()}
    notes = [note] if n_skipped else []
    return Album(root.resolve().name, sizes, lambda name: files[name].read_bytes(), notes)


def _in_zip(title: str, archive: zipfile.ZipFile) -> Album:
    members: dict[str, zipfile.ZipInfo] = {}
    n_copies = 0
    for entry in archive.infolist():
        if entry.flag_bits & _ENCRYPTED:
            raise InputError(f"{title} is password-protected.")
        typed = _entry_name(entry)
        if typed.startswith("/") or ":" in typed[:2] or ".." in typed.split("/"):
            raise InputError(f"{title} holds “{typed}”, a path that leads out of it.")
        path = PurePosixPath(typed)  # which drops any “./”
        if typed.endswith("/") or any(map(_is_hidden, path.parts)):
            continue
        first = members.setdefault(str(path), entry)
        if first is entry or path.suffix.lower() not in (*SUFFIXES, *_LISTS):
            continue
        if (first.CRC, first.file_size) != (entry.CRC, entry.file_size):
            raise InputError(
                f"{title} holds two different files named “{path}”. Give each its own name."
            )
        n_copies += 1

    def read(name: str) -> bytes:
        try:
            return archive.read(members[name])
        except NotImplementedError as error:
            raise InputError(
                f"“{name}” in {title} is packed in a way that fairviz cannot read. Unpack the "
                "zip, and give the folder or zip it again."
            ) from error
        except _DAMAGE as error:
            raise InputError(f"“{name}” in {title} is damaged.") from error

    note = f"Left out {n_copies:,} second copies of files with the same name and contents."
    sizes = {name: entry.file_size for name, entry in members.items()}
    return Album(title, sizes, read, [note] if n_copies else [])


def _entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _NAMED_IN_UTF_8:  # `zip -r` writes UTF-8 without saying so
        with suppress(UnicodeEncodeError):  # from Python 3.12, it may be from a Unicode field
            name = _decoded(name.encode("cp437"))
    return name.replace("\\", "/")


def _decoded(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("cp437")


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def _checked(album: Album) -> Album:
    name = album.name
    limits.check_bytes(name, sum(album.sizes.values()), unpacked=True)
    if len(album.images) > limits.MOST_IMAGES:
        raise InputError(f"{name} has more than the limit of {limits.MOST_IMAGES:,} images.")
    if not album.images:
        raise InputError(f"{name} holds no images; expected files ending in {', '.join(SUFFIXES)}.")
    return album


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
