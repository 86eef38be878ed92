"""The user's files, kept as tables of text under the fairviz folder."""

import errno
import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from fairviz.data.embedding import cache_folder
from fairviz.data.reading.albums import is_album, open_album
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.grid import unique_names
from fairviz.data.reading.images import Tones
from fairviz.data.reading.profile import Profile
from fairviz.data.reading.reader import Reader, check_file
from fairviz.data.reading.roles import Roles
from fairviz.data.reading.table import Holds, Table
from fairviz.data.reading.workbook import SheetStyle
from fairviz.errors import InputError
from fairviz.files import home_folder, private_folder, read_json, replacing, write_bytes, write_json
from fairviz.records import parse

_FORMAT = 4  # raise it when the same file would be read differently


def is_upload(source: str) -> bool:
    return bool(re.fullmatch("file-[0-9a-f]{16}", source))


@dataclass(frozen=True)
class _Summary:
    name: str
    rows: int
    columns: list[Profile]
    notation: Notation
    notes: list[str]
    beside: tuple[str, ...] = ()
    holds: Holds = "cells"
    format: int = 0
    tones: Tones = ()
    shrinking: str = ""


@dataclass(frozen=True)
class Upload:
    source: str  # as in a DataSpec

    @classmethod
    def add(cls, path: Path, sheet: str | None = None, groups: Path | None = None) -> "Upload":
        """Read a file, or a folder of images, and keep its table. Each is kept only once."""
        digest = _digest(path)
        digest.update(f"{path.name} {sheet}".encode(errors="replace"))
        if groups:
            digest.update(_digest(groups).digest())
        upload = cls(f"file-{digest.hexdigest()[:16]}")
        with suppress(InputError):
            if upload._summary().format != _FORMAT:  # its runs need it as it was read then
                digest.update(f"format {_FORMAT}".encode())
                upload = cls(f"file-{digest.hexdigest()[:16]}")
            upload._check()
            upload._keep_style(path, sheet)
            return upload
        table = Table.read(path, sheet, groups)
        private_folder("uploads")
        with replacing(upload.folder / "cells.parquet") as draft:
            pd.DataFrame({name: table.cells(name) for name in table.profiles}).to_parquet(draft)
        if table.pixels:
            write_bytes(upload.folder / "pixels.safetensors", save({"pixels": table.pixels()}))
        if table.row_numbers and (numbers := table.row_numbers()) is not None:
            write_bytes(upload.folder / "rows.safetensors", save({"numbers": numbers}))
        name, profiles = f"{table.name} ({sheet})" if sheet else table.name, table.profiles.values()
        facts = table.notation, table.notes, table.beside, table.holds
        summary = _Summary(
            name, table.n_rows, list(profiles), *facts, _FORMAT, table.tones, table.shrinking
        )
        write_json(upload.folder / "table.json", asdict(summary))
        upload._keep_style(path, sheet)
        return upload

    def _check(self) -> None:
        """Raises if the copy is damaged."""
        table = self.table()
        for name in table.profiles:
            table.cells(name)
        if table.pixels:
            table.pixels()

    def _keep_style(self, path: Path, sheet: str | None) -> None:
        if not (is_album(path) or self.style()) and (style := Reader(path, sheet).style()):
            write_json(self.folder / "sheet.json", asdict(style))

    def style(self) -> SheetStyle | None:
        """Of an upload that was a workbook."""
        with suppress(OSError, ValueError):
            return parse(read_json(self.folder / "sheet.json"), SheetStyle)
        return None

    @property
    def folder(self) -> Path:
        return home_folder() / "uploads" / self.source

    def _summary(self) -> _Summary:
        try:
            return parse(read_json(self.folder / "table.json"), _Summary)
        except (FileNotFoundError, ValueError) as error:
            raise self._unreadable() from error

    def table(self) -> Table:
        stored = self._summary()
        profiles = {profile.name: profile for profile in stored.columns}
        return Table(
            stored.name,
            stored.rows,
            profiles,
            stored.notation,
            stored.notes,
            _Columns(self),
            stored.beside,
            stored.holds,
            self._pixels if stored.holds == "images" else None,
            self._row_numbers,
            stored.tones,
            stored.shrinking,
        )

    def roles(self) -> Roles | None:
        """As last confirmed."""
        with suppress(OSError, ValueError):
            return parse(read_json(self.folder / "roles.json"), Roles)
        return None

    def confirm(self, roles: Roles) -> None:
        write_json(self.folder / "roles.json", asdict(roles))

    def delete(self) -> None:
        for folder in (cache_folder(self.source), self.folder):
            if folder.exists():
                shutil.rmtree(folder)

    def _pixels(self) -> np.ndarray:
        with self.reading():
            return load_file(self.folder / "pixels.safetensors")["pixels"]

    def _row_numbers(self) -> np.ndarray | None:
        """Only messages need them, so they may be absent."""
        with suppress(OSError, SafetensorError):
            return load_file(self.folder / "rows.safetensors")["numbers"]
        return None

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, KeyError, pa.ArrowException, SafetensorError) as error:
            if getattr(error, "errno", None) not in (None, errno.ENOENT):
                raise  # the computer's trouble, which may pass
            raise self._unreadable() from error

    def _unreadable(self) -> InputError:
        return InputError("fairviz's copy of this file was deleted or damaged. Add the file again.")


@dataclass
class _Columns:
    """Reads one column at a time. It keeps the file in memory, so that the upload can still be
    deleted, and so that it can be sent to a cluster."""

    upload: Upload

    @cached_property
    def _content(self) -> bytes:
        return (self.upload.folder / "cells.parquet").read_bytes()

    @cached_property
    def _file(self) -> pq.ParquetFile:
        """Opened once, since that takes time for each of its columns."""
        return pq.ParquetFile(pa.BufferReader(self._content))

    def __call__(self, name: str) -> pd.Series:
        with self.upload.reading():
            column = self._file.reader.read_column(self._file.reader.column_name_idx(name))
        return pd.Series(column, name=name, dtype="str")

    def __getstate__(self) -> dict[str, object]:
        return {"upload": self.upload, "_content": self._content}


def _digest(path: Path) -> "hashlib._Hash":
    if not is_album(path):
        check_file(path)
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256")
    digest = hashlib.sha256()
    with open_album(path) as album:
        for name in (*album.images, *album.lists):
            digest.update(name.encode(errors="replace") + album.read(name))
    return digest


def style_of(source: str) -> SheetStyle | None:
    return Upload(source).style() if is_upload(source) else None


def list_uploads() -> dict[str, str]:
    """Each readable upload's source and name, oldest first. No two names are alike."""
    names = {}
    for summary in sorted(
        home_folder().glob("uploads/*/table.json"), key=lambda p: p.stat().st_mtime
    ):
        with suppress(InputError, OSError):
            names[summary.parent.name] = Upload(summary.parent.name).table().name
    return dict(zip(names, unique_names(list(names.values()), []), strict=True))


def find_upload(wanted: str) -> str:
    """The source of the one upload with this id, or that was made from a file of this name."""
    if is_upload(wanted) and Upload(wanted).folder.exists():
        return wanted
    listed, name = list_uploads(), Path(wanted).name
    found = [each for each in listed if name in (listed[each], Upload(each).table().name)]
    if len(found) > 1:
        raise InputError(
            f"fairviz holds {len(found)} files named {name}. Give one or more of their ids, which "
            f"are, oldest first: {' '.join(found)}"
        )
    if not found:
        raise InputError(
            f"fairviz holds no copy of {wanted}. `fairviz delete` lists what it holds."
        )
    return found[0]
