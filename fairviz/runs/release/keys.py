"""The secret that ties a release's noise to each person's id."""

import os
import secrets
from pathlib import Path

from fairviz.errors import InputError


def read_key(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"There is no key file {path}.")
    if not (key := path.read_bytes().strip()):
        raise InputError(f"The key file {path} is empty.")
    return key


def keep_key(path: Path, key: bytes | None = None) -> bytes:
    """The key in this file. If there is none yet, it gets `key` or a new one."""
    if not path.exists():
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            # Only its owner may read it.
            file.write(key or secrets.token_hex(32).encode())
    return read_key(path)
