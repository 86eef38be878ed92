"""The second step: a release is drawn from its key, with its order and any new names."""

import hmac
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairviz.data.prepared import Prepared, prepare
from fairviz.data.reading.albums import FILE
from fairviz.data.writing.files import lossless_names, write_table
from fairviz.errors import InputError
from fairviz.model.release import TRAINED_ON, Release
from fairviz.store.record import Record
from fairviz.store.spec import Form

if TYPE_CHECKING:
    from fairviz.model.model import Model

_NAME_LENGTH = 16


def data_of(run: Record) -> Prepared:
    """The rows that a run was trained on, read again."""
    data = prepare(run.spec.data, encoding=run.encoding() if run.has("encoding.json") else None)
    if data.fingerprint != run.data().fingerprint:
        raise InputError("The data has changed since this run. Train again to use it.")
    return data


def draw(
    model: "Model", data: Prepared, key: bytes, form: Form, *, every_strength: bool = True
) -> Release:
    """Of every row."""
    inputs = model.inputs_of(data)
    release = model.release(inputs, key, as_codes=form.as_codes, every_strength=every_strength)
    return in_form(release, data, key, form)


def redraw(model: "Model", data: Prepared, key: bytes) -> Release | None:
    """The test rows from another key, which show how many decisions luck makes."""
    if not model.adds_noise or data.outcomes is None:
        return None
    inputs = model.inputs_of(data, data.split.test[: len(data.costed_rows)])
    return model.release(inputs, key + b" again", every_strength=True)


def untouched(data: Prepared, key: bytes, form: Form) -> Release:
    """The data with the protected columns merely dropped. Texts have their embeddings."""
    dataset, levels = data.dataset, np.zeros(len(data.features))
    carried = dataset.carried.reindex(dataset.features.index)
    if dataset.shape.has_cells:
        cells = dataset.features.drop(columns=dataset.text_columns)
        names = [name for text in data.encoding.texts for name in text.decoded_names]
        scales = [text.scale for text in data.encoding.texts for _ in text.decoded_names]
        vectors = data.text_features / np.array(scales, np.float32)
        table = pd.concat([cells, pd.DataFrame(vectors, cells.index, names)], axis=1)
        release = Release(table, table, levels, carried, cells, cells=dataset.cells)
    else:
        table = pd.DataFrame(data.features, copy=False)
        release = Release(table, table, levels, carried, restore=np.asarray)
    return in_form(replace(release, shows_words=True, is_untouched=True), data, key, form)


def in_form(release: Release, data: Prepared, key: bytes, form: Form) -> Release:
    """With the added columns, names and order that were asked for."""
    dataset = data.dataset
    if form.with_target and dataset.target is not None:
        amounts = dataset.amounts
        release = release.carrying(dataset.target if amounts is None else amounts.convert_dtypes())
    if form.marks_training:
        seen = data.split.all if release.learned_all_rows else data.split.seen
        is_seen = np.isin(np.arange(len(release)), seen)
        release = release.carrying(pd.Series(is_seen, name=TRAINED_ON))
    if not form.is_shuffled:
        return replace(release, labels=dataset.row_labels)
    if dataset.file_names is not None and FILE in release.carried:
        release = replace(
            release, carried=release.carried.assign(**{FILE: new_names(dataset.file_names, key)})
        )
    return replace(release, shuffle=secret_order(len(release), key))


def secret_order(n_rows: int, key: bytes) -> np.ndarray:
    """By the key, so that nobody can undo it."""
    return np.random.default_rng(list(key)).choice(n_rows, n_rows, replace=False)


def new_names(names: Iterable[str], key: bytes) -> list[str]:
    """Only the key ties them to the old ones. Mixed formats become PNG, since those can tell."""
    names = list(names)
    suffixes = {PurePosixPath(name).suffix.lower() for name in names}
    suffix = suffixes.pop() if len(suffixes) == 1 else ".png"
    digests = (hmac.new(key, f"name\0{name}".encode(), "sha256").hexdigest() for name in names)
    return lossless_names(f"{digest[:_NAME_LENGTH]}{suffix}" for digest in digests)


def names_path(output: Path) -> Path:
    """Beside the output, and never in it."""
    return output.with_name(f"{output.name}.names.csv")


def write_names(old: Iterable[str], new: Iterable[str], output: Path) -> None:
    table = pd.DataFrame({"old name": list(old), "new name": list(new)}, dtype="str")
    write_table([table], names_path(output))


def renaming_note(list_name: str) -> str:
    return (
        "The images are shuffled and have new names that say nothing. The old and new names are "
        f"in {list_name}. Keep that file to yourself."
    )
