"""The files in a folder or zip of images."""

import lzma
import os
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fairviz.data.reading import limits
from fairviz.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff")
_LISTS = (".csv", ".tsv", ".xlsx")
_ENCRYPTED, _NAMED_IN_UTF_8 = 0x1, 0x800  # flags of a zip's entry
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)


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
