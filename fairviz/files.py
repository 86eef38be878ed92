"""Where fairviz keeps files, and how it writes them whole."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

Returned = TypeVar("Returned")

_WAITS = (0.01, 0.03, 0.1, 0.3, 1.0)
_STALE_SECONDS = 3_600


def home_folder() -> Path:
    """Runs, uploads and caches."""
    return Path(
        os.environ.get("FAIRVIZ_HOME") or platformdirs.user_data_dir("fairviz")
    ).expanduser()


def private_folder(name: str) -> Path:
    """A folder of the home folder that only its owner can enter."""
    folder = home_folder() / name
    folder.mkdir(0o700, parents=True, exist_ok=True)  # Windows heeds the mode only here
    with suppress(OSError):  # some file systems have no modes
        folder.chmod(0o700)
    return folder


def data_folder() -> Path:
    """Downloaded data sets. May be read-only."""
    folder = os.environ.get("FAIRVIZ_DATA") or platformdirs.user_cache_dir("fairviz")
    return Path(folder).expanduser().absolute()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that takes the place of `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        _patiently(lambda: draft.replace(path))
    except OSError as error:
        error.filename = str(path) if error.filename in (None, str(draft)) else error.filename
        raise
    finally:
        _remove(draft)


def _patiently(action: Callable[[], Returned]) -> Returned:
    """Windows refuses to replace a file that is being read, and to read one being replaced."""
    for seconds in _WAITS:
        with suppress(PermissionError):
            return action()
        time.sleep(seconds)
    return action()


def remove_stale_drafts(folder: Path, pattern: str = "") -> None:
    """Those that a killed process left. `pattern` leads to the subfolders to look in."""
    for draft in folder.glob(f"{pattern}.{'?' * 32}.draft"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _STALE_SECONDS:
                _remove(draft)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, json.dumps(value, default=lambda array: array.tolist()).encode())


def read_json(path: Path) -> Any:
    return json.loads(_patiently(path.read_bytes))
