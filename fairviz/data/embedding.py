"""Sentence embeddings, cached block by block so that a cancelled job resumes."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from fairviz import progress
from fairviz.errors import InputError
from fairviz.files import private_folder, write_bytes

_BLOCK = 200
_CPU_BATCH_CHARACTERS = 5_000  # small batches stay in the cache, and need little padding


def cache_folder(owner: str) -> Path:
    """Each data set has its own, so that deleting it leaves nothing behind."""
    return private_folder("embeddings") / owner


def is_cached(texts: Sequence[str], model: str, cache: Path) -> bool:
    return all(_block_path(block, model, cache).exists() for block in _blocks(texts))


def embed(texts: Sequence[str], model: str, cache: Path | None = None) -> np.ndarray:
    """(texts, dimensions), by a sentence-transformers model given as a name or a folder."""
    blocks = _blocks(texts)
    paths = [_block_path(block, model, cache) if cache else None for block in blocks]
    found = {n: v for n, path in enumerate(paths) if path and (v := _read(path)) is not None}
    if len(found) < len(blocks):
        progress.report(len(found) / len(blocks), "Loading the sentence model")
        encoder = _in_fastest_precision(_load_model(model))
    for number, (block, path) in enumerate(zip(blocks, paths, strict=True)):
        if number not in found:
            with progress.span(len(found) / len(blocks), (len(found) + 1) / len(blocks)):
                found[number] = _encode(encoder, block, f"Embedding {len(texts):,} texts")
            if path:
                stored = {"vectors": found[number], "tokens": _token_counts(encoder, block)}
                write_bytes(path, save(stored))
    return np.vstack([found[number] for number in range(len(blocks))])


def share_cut(texts: Sequence[str], model: str, cache: Path) -> tuple[float, float]:
    """Of embedded texts: the share that was too long for the model, and of their tokens, lost."""
    found = [_read(_block_path(block, model, cache), "tokens") for block in _blocks(texts)]
    whole, read = np.hstack([np.zeros((2, 0)), *(each for each in found if each is not None)])
    is_cut = whole > read
    return (is_cut.mean(), 1 - read[is_cut].sum() / whole[is_cut].sum()) if is_cut.any() else (0, 0)


def _token_counts(encoder: Any, block: list[str]) -> np.ndarray:
    """(2, texts): how many tokens each has, and how many of them the model reads."""
    if not callable(encoder.tokenizer):  # a static model reads them all
        return np.zeros((2, 0))
    whole = np.array([len(ids) for ids in encoder.tokenizer(block, verbose=False)["input_ids"]])
    return np.array([whole, whole.clip(max=encoder.max_seq_length)])


def _blocks(texts: Sequence[str]) -> list[list[str]]:
    return [list(texts[start : start + _BLOCK]) for start in range(0, len(texts), _BLOCK)]


def _block_path(block: list[str], model: str, cache: Path) -> Path:
    # A folder's model can be retrained in place.
    edits = [f.stat().st_mtime_ns for f in sorted(Path(model).expanduser().glob("*.safetensors"))]
    return cache / f"{hashlib.sha256(json.dumps([model, edits, block]).encode()).hexdigest()[:32]}"


def _read(path: Path, part: str = "vectors") -> np.ndarray | None:
    try:
        return load_file(path).get(part)
    except (FileNotFoundError, SafetensorError):
        return None


def _encode(encoder: Any, block: list[str], message: str) -> np.ndarray:
    by_length = np.argsort([len(text) for text in block], kind="stable")  # less padding
    size = len(block)
    if encoder.device.type == "cpu":
        size = max(4, _CPU_BATCH_CHARACTERS * len(block) // (sum(map(len, block)) + 1))
    parts = []
    for start in range(0, len(block), size):
        progress.report(start / len(block), message)
        batch = [block[row] for row in by_length[start : start + size]]
        parts.append(encoder.encode(batch, batch_size=min(size, 64), show_progress_bar=False))
    return np.vstack(parts).astype(np.float32)[np.argsort(by_length)]


def _in_fastest_precision(encoder: Any) -> Any:
    from fairviz.nn.device import has_bfloat16  # loads torch

    return encoder.bfloat16() if has_bfloat16(encoder.device) else encoder


def _load_model(model: str) -> Any:
    from sentence_transformers import SentenceTransformer  # takes ten seconds to import

    from fairviz.nn.device import pick_device

    if not model.strip():
        raise InputError("Got no sentence model; expected a name or a folder.")
    name = str(Path(model).expanduser()) if model.startswith("~") else model
    try:
        try:
            # A model that is already here needs no word with its hub.
            return SentenceTransformer(name, device=str(pick_device()), local_files_only=True)
        except (OSError, ValueError):
            return SentenceTransformer(name, device=str(pick_device()))
    except Exception as error:  # the hub's client raises many kinds
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"Could not load the sentence model {model!r}: {cause} Check the name and the "
            "connection, or give a folder that holds the model."
        ) from error
