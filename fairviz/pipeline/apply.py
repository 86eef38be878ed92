"""Applying a stored model to a new file, a block of rows at a time."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.reading.albums import FILE, album_table, open_album
from fairviz.data.reading.columns import Notation, match_columns
from fairviz.data.reading.grid import name_key, naming_rows
from fairviz.data.reading.images import as_features, check_shrinking, read_pixels
from fairviz.data.reading.profile import infer_notation
from fairviz.data.reading.reader import Reader
from fairviz.data.writing.files import (
    ALBUMS,
    TYPED_FORMATS,
    WORKBOOK,
    check_destination,
    row_blocks,
    write_images,
    write_table,
)
from fairviz.errors import InputError
from fairviz.evaluation.clues import are_worded
from fairviz.model.keys import own_key
from fairviz.model.model import Model, Tally
from fairviz.pipeline.monitoring import Block, Check, Sample, labels_in
from fairviz.pipeline.release import names_path, new_names, renaming_note, secret_order, write_names

_NOT_CARRIED = "row(s) have no “{}” to carry through, so it is left out."
_NO_IMAGE_IDS = (
    "No table gives these images' “{}”, so their people may get other answers than before. Put "
    "one with their file names among them."
)
_NOT_AUDITED = (
    "These rows have not been audited, since the file does not give their {}. The verdict holds "
    "only if they are like the old."
)


@dataclass(frozen=True)
class Applied:
    notes: list[str]  # what the user should know about the new rows
    check: Check | None  # of them, if they hold their groups

    @classmethod
    def of(cls, notes: list[str], sample: Sample) -> "Applied":
        if check := sample.check():
            return cls([*notes, *check.coverage], check)
        names = " or ".join(f"“{each.name}”" for each in sample.model.groupings)
        return cls([*notes, _NOT_AUDITED.format(names or "groups")], None)

    @property
    def verdict(self) -> str | None:
        return self.check.verdict if self.check else None

    def to_dict(self) -> dict[str, Any]:
        found = self.check.to_dict() if self.check else {"verdict": None, "finding": None}
        return found | {"cautions": self.notes}


def apply_model(
    model: Model,
    reader: Reader,
    destination: Path,
    given: Notation,
    *,
    as_codes: bool = False,
    id_column: str | None = None,
    key: bytes | None = None,
    shuffle: bool = False,
) -> Applied:
    tally, sample, key = Tally(), Sample(model), model.key(key)
    model = model.with_layout(id_column=id_column) if id_column else model
    is_typed = destination.suffix.lower() in TYPED_FORMATS

    def censored(chunk: pd.DataFrame, notation: Notation) -> Block:
        if id_column:
            match_columns(chunk, [id_column])  # one that was asked for must be there
        with naming_rows(partial(_row_name, reader, chunk)):
            inputs, labels = model.read(chunk, notation, tally), labels_in(chunk, model, notation)
        for name in set(model.layout.carried) - set(inputs.carried):
            tally.notes[_NOT_CARRIED.format(name)] += len(chunk)
        release = model.release(inputs, key, as_codes=as_codes)
        cells = release.table(np.arange(len(chunk)), is_typed=is_typed)
        return Block(cells, labels, None if model.ids_in(chunk) is None else inputs.ids)

    def written(blocks: Iterator[Block]) -> Iterator[pd.DataFrame]:
        for block in _shuffled(blocks, key) if shuffle else blocks:
            sample.add(block)
            yield block.cells

    with closing(reader.chunks()) as chunks:
        first = next(chunks)
        notation = _notation(model, first, reader, given)
        style = reader.style() if destination.suffix.lower() == WORKBOOK else None
        blocks = (censored(chunk, notation) for chunk in itertools.chain([first], chunks))
        changes = write_table(written(blocks), destination, style, notation)
    notes = [*model.key_notes(key), *dict.fromkeys(reader.notes), *tally.cautions(), *changes]
    return Applied.of([*notes, *_note_on_new_columns(model, list(first))], sample)


def _note_on_new_columns(model: Model, names: list[str]) -> list[str]:
    """One of them may be a protected column under another name."""
    known = set(map(name_key, [*model.layout.order, *model.columns, model.layout.id_column]))
    known |= {name_key(each.name) for each in model.groupings}
    new = [f"“{name}”" for name in names if name_key(name) not in known]
    if not (new and model.layout.order):
        return []
    return [f"Left out, since the model does not know them: {shorten(', '.join(new), 300)}."]


def _shuffled(blocks: Iterator[Block], key: bytes) -> Iterator[Block]:
    whole = Block.joining(list(blocks))
    return map(whole.take, row_blocks(secret_order(len(whole.cells), key)))


def apply_to_images(
    model: Model,
    source: Path,
    destination: Path,
    *,
    key: bytes | None = None,
    keep_names: bool = False,
    shrink: bool = False,
    id_column: str | None = None,
    listing: Path | None = None,
) -> Applied:
    """The same for a folder or zip of images. `listing` has their ids or groups, by name."""
    shape, notes = model.layout.image_shape, list[str]()
    if not (shape and model.can_restore):
        raise InputError("This model was not trained on images, or cannot rebuild them.")
    check_destination(destination, ALBUMS)
    with open_album(source) as album:
        listed = album_table(album, listing, notes)
        ids = _image_ids(model, listed, id_column, notes)
        pixels = read_pixels(album, notes, shape, model.layout.tones)
    check_shrinking(pixels.shrinking, is_accepted=shrink)
    key, old = key or own_key(model.layout.data_name), np.array(album.images)
    release = model.release(model.read(as_features(pixels.values), Notation(), Tally(), ids), key)
    block = Block(release.values(release.after), labels_in(listed, model, Notation()), ids)
    censored, order = block.cells.to_numpy().reshape(-1, *shape), np.arange(len(old))
    # Nothing says what new subfolders stand for, and they are often the groups.
    has_folders = len({PurePosixPath(name).parent for name in old}) > 1
    if keep_names or (model.layout.keeps_names and not (has_folders or are_worded(old))):
        write_images(censored, old, destination)
    else:
        new = np.array(new_names(old, key))
        order = np.argsort(new)
        write_images(censored[order], new[order], destination)
        write_names(old[order], new[order], destination)
        notes.append(renaming_note(names_path(destination).name))
    sample = Sample(model)
    sample.add(block.take(order))
    return Applied.of([*model.key_notes(key), *notes], sample)


def _image_ids(
    model: Model, table: pd.DataFrame, asked: str | None, notes: list[str]
) -> np.ndarray | None:
    """From the column that was asked for, which must be there, or else from the model's own."""
    if not (name := asked or model.layout.id_column):
        return None
    if name == FILE:
        return np.array(table[FILE])
    if not asked and model.ids_in(table) is None:
        notes += [_NO_IMAGE_IDS.format(name)] if model.adds_noise else []
        return None
    ids = match_columns(table, [name])[name].str.strip()
    if (is_empty := ids.fillna("") == "").any():
        raise InputError(
            f"{is_empty.sum():,} image(s) have no “{name}”, and the first is "
            f"“{table[FILE].iloc[is_empty.argmax()]}”. Each image needs its person's id."
        )
    return np.asarray(ids)


def _row_name(reader: Reader, chunk: pd.DataFrame, position: int) -> str:
    return reader.row_name(chunk.index[position])


def _notation(model: Model, chunk: pd.DataFrame, reader: Reader, given: Notation) -> Notation:
    """What the user says, then what the file shows, then how the training file was read."""
    remembered = replace(model.layout.notation, delimiter=reader.delimiter)
    usual = reader.usual_decimal
    if reader.stores_numbers or not remembered.decimal:
        remembered = replace(remembered, decimal=usual)
    elif usual and usual != remembered.decimal:
        remembered = replace(remembered, decimal=None)  # they disagree, so the user must say
    return given.over(infer_notation(pd.DataFrame(model.match(chunk)), None)).over(remembered)
