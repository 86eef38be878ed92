"""Sentence embeddings, cached block by block so that a cancelled job resumes.

The model's weights are not cut to 8 bits, since dynamic quantisation spoils the vectors.
"""

import hashlib
import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from fairviz import progress
from fairviz.data.dataset import WORD_COUNTS
from fairviz.errors import InputError
from fairviz.files import private_folder, write_bytes

_BLOCK = 200
_CPU_BATCH_CHARACTERS = 5_000  # small batches stay in the cache, and need little padding
# A run's audits and costs read the same texts several times. Only the latest stay in memory.
_MOST_REMEMBERED = 50_000
_remembered: dict[str, np.ndarray] = {}
_remembering = threading.Lock()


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


def embed_whole(texts: Sequence[str], model: str) -> np.ndarray:
    """As `embed`, but a text that is too long for the model is the mean of its passages."""
    version = _version(model)
    keys = {text: _digest([*version, text]) for text in texts}
    with _remembering:
        found = {text: _remembered[key] for text, key in keys.items() if key in _remembered}
    if new := [text for text in keys if text not in found]:
        progress.report(0, "Loading the sentence model")
        encoder = _in_fastest_precision(_load_model(model))
        for start in range(0, len(new), _BLOCK):
            block = new[start : start + _BLOCK]
            with progress.span(start / len(new), (start + len(block)) / len(new)):
                vectors = _encode_whole(encoder, block, f"Reading {len(new):,} texts")
            found.update(zip(block, vectors, strict=True))
        with _remembering:
            _remembered.update({keys[text]: found[text] for text in new})
            for key in list(_remembered)[:-_MOST_REMEMBERED]:
                del _remembered[key]
    return np.array([found[text] for text in texts])


def _encode_whole(encoder: Any, block: list[str], message: str) -> list[np.ndarray]:
    passages = [_passages(encoder, text) for text in block]
    vectors = _encode(encoder, [passage for own in passages for passage in own], message)
    ends = np.cumsum([len(own) for own in passages])
    return [own.mean(axis=0) for own in np.split(vectors, ends[:-1])]


def _passages(encoder: Any, text: str) -> list[str]:
    """The text, halved at a space until the model can read all of each part."""
    whole, read = _token_counts(encoder, [text]).sum(axis=1)
    if whole == read or len(text) < 2:
        return [text]
    middle = len(text) // 2
    cut = text.rfind(" ", middle // 2, middle) + 1 or middle
    return _passages(encoder, text[:cut]) + _passages(encoder, text[cut:])


def word_vectors(words: Sequence[str], model: str) -> np.ndarray:
    """Of length 1: the mean of a word's pieces in the model's input table. No network is run."""
    encoder = _load_model(model)
    if callable(encoder.tokenizer):
        table = encoder[0].auto_model.get_input_embeddings().weight.detach().float().cpu().numpy()
        pieces = encoder.tokenizer(list(words), add_special_tokens=False, verbose=False)
        vectors = np.array([table[own].sum(axis=0) for own in pieces["input_ids"]])
    else:  # a static model is nothing but such a table
        vectors = encoder.encode(list(words), show_progress_bar=False)
    directions: np.ndarray = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return directions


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
    return cache / _digest([*_version(model), block])


def _version(model: str) -> tuple[str, list[int]]:
    # A folder's model can be retrained in place.
    edits = [f.stat().st_mtime_ns for f in sorted(Path(model).expanduser().glob("*.safetensors"))]
    return model, edits


def _digest(parts: list[Any]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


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
    if model == WORD_COUNTS:
        from fairviz.data.word_counts import WordCounts  # loads torch

        return WordCounts()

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
