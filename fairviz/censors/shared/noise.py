"""The random draws of a release: fresh ones, or ones that a secret key ties to each row's id."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fairviz.data.floats import as_floats, holds_numbers
from fairviz.data.reading.columns import id_texts
from fairviz.errors import InputError

Shape = tuple[int, ...]  # (rows, draws for each)
_AS_FLOAT = re.compile(r"^([0-9]+)\.0$")


class Noise(Protocol):
    """`purpose` keeps one row's different uses of the noise apart."""

    def take(self, rows: np.ndarray | slice) -> "Noise": ...
    def uniform(self, shape: Shape, purpose: str) -> np.ndarray: ...
    def normal(self, shape: Shape, purpose: str) -> np.ndarray: ...
    def gumbel(self, shape: Shape, purpose: str) -> np.ndarray: ...


class FreshNoise:
    """From the operating system, unless it is given a seed."""

    def __init__(self, seed: Any = None) -> None:
        self._rng = np.random.default_rng(seed)

    def take(self, rows: np.ndarray | slice) -> "FreshNoise":
        return self

    def uniform(self, shape: Shape, purpose: str) -> np.ndarray:
        return self._rng.random(shape, np.float32)

    def normal(self, shape: Shape, purpose: str) -> np.ndarray:
        return self._rng.standard_normal(shape, np.float32)

    def gumbel(self, shape: Shape, purpose: str) -> np.ndarray:
        return self._rng.gumbel(size=shape)


@dataclass(frozen=True, repr=False)
class KeyedNoise:
    """Each row's draws are a keyed hash of its id, so no one without the key can replay them."""

    secret: bytes
    ids: np.ndarray  # of text

    @classmethod
    def of(cls, ids: Any, key: str | bytes | None, n_rows: int) -> "KeyedNoise":
        if ids is None or not key:
            raise InputError("Repeatable noise needs both the rows' ids and a secret key.")
        values = id_texts(ids)
        if len(values) != n_rows:
            raise InputError(f"Got {len(values):,} ids for {n_rows:,} rows; expected one each.")
        # 7, 7.0 and " 7" are one person, however each file stored them.
        texts = np.array([_AS_FLOAT.sub(r"\1", each) for each in values], object)
        if missing := int((texts == "").sum()):
            raise InputError(f"{missing:,} row(s) have no id. Each row needs its person's id.")
        secret = hashlib.sha256(key.encode() if isinstance(key, str) else key).digest()
        return cls(secret, texts)

    def take(self, rows: np.ndarray | slice) -> "KeyedNoise":
        return KeyedNoise(self.secret, self.ids[rows])

    def uniform(self, shape: Shape, purpose: str) -> np.ndarray:
        prefix, n_bytes = self.secret + f"{purpose}\0".encode(), 4 * int(np.prod(shape[1:]))
        stream = b"".join(hashlib.shake_256(prefix + i.encode()).digest(n_bytes) for i in self.ids)
        bits = np.frombuffer(stream, "<u4") >> 9  # 23 bits, which float32 holds with a half added
        return ((bits + 0.5) / 2**23).astype(np.float32).reshape(shape)

    def normal(self, shape: Shape, purpose: str) -> np.ndarray:
        return ndtri(self.uniform(shape, purpose))

    def gumbel(self, shape: Shape, purpose: str) -> np.ndarray:
        return -np.log(-np.log(self.uniform(shape, purpose), dtype=float))


def content_ids(columns: Sequence[pd.Series], n_rows: int, seen: Counter[int]) -> np.ndarray:
    """Ids for rows that have none. Equal rows are counted off, so that each has its own draws.

    `seen` counts the rows of a file's earlier blocks, and gains these.
    """
    hashes = np.zeros(n_rows, np.uint64)
    for values in columns:
        if holds_numbers(values):
            cells = as_floats(values) + 0.0
        else:
            cells = (values if values.dtype == "str" else values.astype("str")).to_numpy(
                object, na_value=""
            )
        hashes = hashes * np.uint64(1_000_003) + pd.util.hash_array(cells, categorize=False)
    ids = []
    for each in hashes.tolist():
        ids.append(f"{each:x} {seen[each]}")
        seen[each] += 1
    return np.array(ids, object)
