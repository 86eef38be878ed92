"""The secret that a release's random draws follow from."""

import hashlib
import hmac
import re
import secrets
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from fairviz.data.reading.columns import id_texts
from fairviz.errors import InputError
from fairviz.files import private_folder, replacing

_CHECK_LENGTH = 4
_PREFIX = "fvkey1-"
_SEALED = re.compile(r"([0-9a-f]{64})-[0-9a-f]{8}")
_SECRET = re.compile(rb"[0-9a-f]{64}")
_PADDED = re.compile(r"^0*([0-9]+)(?:\.0)?$")


def new_key() -> bytes:
    return secrets.token_hex(32).encode()


def read_key(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"There is no key file {path}.")
    if not (content := path.read_bytes()).strip():
        raise InputError(f"The key file {path} is empty.")
    return key_in(content, f"The key file {path.name}").strip()


def key_file(key: bytes) -> bytes:
    """A file's content. One of our own keys gets a checksum, so that damage shows."""
    if not _SECRET.fullmatch(key):
        return key
    return _PREFIX.encode() + key + b"-" + hashlib.sha256(key).hexdigest()[:8].encode()


def key_in(content: str | bytes, name: str = "The key") -> bytes:
    """The key in what `key_file` gave. Anything else was written by hand, and is the key itself."""
    if not (isinstance(content, str | bytes) and content):
        raise InputError(f"Got key={content!r}; expected a secret text that is not empty.")
    content = content.encode() if isinstance(content, str) else content
    # Our keys are ASCII, so whatever else an editor saved with one is no part of it.
    text = re.sub(rb"[^!-~]", b"", content).decode()
    sealed = _SEALED.search(text)
    if sealed and key_file(sealed[1].encode()).decode() in text:
        return sealed[1].encode()
    if sealed or _PREFIX in text.lower() or (text and _PREFIX.startswith(text.lower())):
        raise InputError(
            f"{name} was cut short or altered, so it would give people other answers. Use a "
            "whole copy of it."
        )
    return content


def keep_key(path: Path, key: bytes | None = None) -> bytes:
    """The key in this file. If there is none yet, it gets `key` or a new one."""
    if not path.exists():
        lock = path.with_name(f".{path.name}.lock")  # so that two cannot both make one
        with FileLock(lock), replacing(path) as draft:
            draft.touch(0o600)  # only its owner may read it
            draft.write_bytes(path.read_bytes() if path.exists() else key_file(key or new_key()))
        with suppress(OSError):
            lock.unlink()
    return read_key(path)


def own_key(data_name: str) -> bytes:
    """The key that is kept for the user. Each data set has its own, so one can be given out."""
    secret = keep_key(private_folder("keys") / "own.key")
    return hmac.new(secret, data_name.encode(), "sha256").hexdigest().encode()


def key_check(key: bytes) -> str:
    """Enough to notice a wrong key, and too little to find the right one."""
    return hmac.new(key, b"check", "sha256").hexdigest()[:_CHECK_LENGTH]


def without_leading_zeros(ids: np.ndarray) -> np.ndarray:
    """A spreadsheet turns 007 into 7, who is still the same person."""
    return np.array([_PADDED.sub(r"\1", text) for text in id_texts(ids)], object)
