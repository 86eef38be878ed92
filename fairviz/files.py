"""Where fairviz keeps files, and how it writes them whole."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs


def home_folder() -> Path:
    """Runs, uploads and caches."""
    return Path(
        os.environ.get("FAIRVIZ_HOME") or platformdirs.user_data_dir("fairviz")
    ).expanduser()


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
        draft.replace(path)
    except OSError as error:
        error.filename = str(path) if error.filename in (None, str(draft)) else error.filename
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, json.dumps(value, default=lambda array: array.tolist()).encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
