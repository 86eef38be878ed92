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


def is_upload(source: str) -> bool:
    return bool(re.fullmatch("file-[0-9a-f]{16}", source))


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
        summary = {
            "name": f"{table.name} ({sheet})" if sheet else table.name,
            "rows": table.n_rows,
            "columns": [asdict(profile) for profile in table.profiles.values()],
            "notation": asdict(table.notation),
            "notes": table.notes,
        }
        write_json(upload.folder / "table.json", summary)
        return upload

    @property
    def folder(self) -> Path:
        return home_folder() / "uploads" / self.source

    def table(self) -> Table:
        try:
            stored = read_json(self.folder / "table.json")
            profiles = {column["name"]: Profile(**column) for column in stored["columns"]}
            notation = Notation(**stored["notation"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._unreadable() from error
        return Table(
            stored["name"], stored["rows"], profiles, notation, stored["notes"], self._cells
        )

    def roles(self) -> Roles | None:
        """As last confirmed."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            return Roles.from_dict(read_json(self.folder / "roles.json"))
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
