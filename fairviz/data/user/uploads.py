"""The user's files, kept as tables of text under the fairviz folder."""

import hashlib
import re
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from fairviz.data.embedding import cache_folder
from fairviz.data.user.columns import Notation
from fairviz.data.user.profile import Profile
from fairviz.data.user.roles import Roles
from fairviz.data.user.table import Table
from fairviz.errors import InputError
from fairviz.files import home_folder, read_json, replacing, write_json
from fairviz.records import parse


def is_upload(source: str) -> bool:
    return bool(re.fullmatch("file-[0-9a-f]{16}", source))


@dataclass(frozen=True)
class _Summary:
    name: str
    rows: int
    columns: list[Profile]
    notation: Notation
    notes: list[str]


@dataclass(frozen=True)
class Upload:
    source: str  # as in a DataSpec

    @classmethod
    def add(cls, path: Path, sheet: str | None = None) -> "Upload":
        """Read a file and keep its table. The same file is kept only once."""
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(f"{path.name} {sheet}".encode())
        upload = cls(f"file-{digest.hexdigest()[:16]}")
        with suppress(InputError):
            upload.table()
            return upload
        table = Table.read(path, sheet)
        with replacing(upload.folder / "cells.parquet") as draft:
            pd.DataFrame({name: table.cells(name) for name in table.profiles}).to_parquet(draft)
        name, profiles = f"{table.name} ({sheet})" if sheet else table.name, table.profiles.values()
        summary = _Summary(name, table.n_rows, list(profiles), table.notation, table.notes)
        write_json(upload.folder / "table.json", asdict(summary))
        return upload

    @property
    def folder(self) -> Path:
        return home_folder() / "uploads" / self.source

    def table(self) -> Table:
        try:
            stored = parse(read_json(self.folder / "table.json"), _Summary)
        except (OSError, ValueError) as error:
            raise self._unreadable() from error
        profiles = {profile.name: profile for profile in stored.columns}
        return Table(stored.name, stored.rows, profiles, stored.notation, stored.notes, self._cells)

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

    def _cells(self, name: str) -> pd.Series:
        try:
            return pd.read_parquet(self.folder / "cells.parquet", columns=[name])[name]
        except (OSError, pa.ArrowException) as error:
            (self.folder / "table.json").unlink(missing_ok=True)  # so that adding it again mends it
            raise self._unreadable() from error

    def _unreadable(self) -> InputError:
        return InputError("fairviz's copy of this file was deleted or damaged. Add the file again.")


def list_uploads() -> dict[str, str]:
    """Each readable upload's source and name."""
    names = {}
    for summary in sorted(
        home_folder().glob("uploads/*/table.json"), key=lambda p: p.stat().st_mtime
    ):
        with suppress(InputError):
            names[summary.parent.name] = Upload(summary.parent.name).table().name
    return names
