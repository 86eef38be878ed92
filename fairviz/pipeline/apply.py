"""Applying a stored model to a new file, a block of rows at a time."""

import itertools
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.prepared import FEWEST_GROUP_ROWS
from fairviz.data.reading.albums import FILE, Album, album_table, open_album
from fairviz.data.reading.columns import Notation, match_columns
from fairviz.data.reading.grid import naming_rows
from fairviz.data.reading.images import as_features, check_shrinking, read_pixels
from fairviz.data.reading.profile import infer_notation, is_free_text
from fairviz.data.reading.reader import Reader
from fairviz.data.writing.files import (
    ALBUMS,
    TYPED_FORMATS,
    WORKBOOK,
    check_destination,
    write_images,
    write_table,
)
from fairviz.errors import InputError
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.table_audit import audit_cells
from fairviz.groups import Groups
from fairviz.model.keys import own_key
from fairviz.model.model import Model, Tally
from fairviz.pipeline.release import names_path, new_names, renaming_note, write_names

_MOST_AUDITED_ROWS = 20_000
_NOT_CARRIED = "row(s) have no “{}” to carry through, so it is left out."
_NO_IMAGE_IDS = (
    "No table gives these images' “{}”, so their people may get other answers than before. Put "
    "one with their file names among them."
)
_NOT_AUDITED = "These rows have not been audited: {}. The verdict holds if they are like the old."


@dataclass(frozen=True)
class Applied:
    notes: list[str]  # what the user should know about the new rows
    audit: AuditReport | None = None  # of them, if they hold their groups
    attribute: str = ""

    @property
    def verdict(self) -> str | None:
        return self.audit.verdict if self.audit else None

    @property
    def verdict_lines(self) -> list[str]:
        if self.audit is None:
            return []
        return [f"On {self.audit.rows:,} of the new rows: {self.audit.summary(self.attribute)}"]


def apply_model(
    model: Model,
    reader: Reader,
    destination: Path,
    given: Notation,
    *,
    as_codes: bool = False,
    id_column: str | None = None,
    key: bytes | None = None,
) -> Applied:
    tally, sample, key = Tally(), _Sample(model), model.key(key)
    model = model.with_layout(id_column=id_column) if id_column else model
    is_typed = destination.suffix.lower() in TYPED_FORMATS

    def blocks(chunks: Iterator[pd.DataFrame], notation: Notation) -> Iterator[pd.DataFrame]:
        for chunk in chunks:
            if id_column:
                match_columns(chunk, [id_column])  # one that was asked for must be there
            with naming_rows(partial(_row_name, reader, chunk)):
                inputs = model.read(chunk, notation, tally)
            for name in set(model.layout.carried) - set(inputs.carried):
                tally.notes[_NOT_CARRIED.format(name)] += len(chunk)
            release = model.release(inputs, key, as_codes=as_codes)
            block = release.table(np.arange(len(chunk)), is_typed=is_typed)
            sample.add(block, chunk, notation, None if model.ids_in(chunk) is None else inputs.ids)
            yield block

    with closing(reader.chunks()) as chunks:
        first = next(chunks)
        notation = _notation(model, first, reader, given)
        style = reader.style() if destination.suffix.lower() == WORKBOOK else None
        censored = blocks(itertools.chain([first], chunks), notation)
        changes = write_table(censored, destination, style, notation)
    notes = [*model.key_notes(key), *dict.fromkeys(reader.notes), *tally.cautions(), *changes]
    return sample.audited(notes)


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
    """The same for a folder or zip of images. `listing` has their ids beside their names."""
    shape, notes = model.layout.image_shape, list[str]()
    if not (shape and model.can_restore):
        raise InputError("This model was not trained on images, or cannot rebuild them.")
    check_destination(destination, ALBUMS)
    with open_album(source) as album:
        ids = _image_ids(model, album, id_column, listing, notes)
        pixels = read_pixels(album, notes, shape, model.layout.tones)
    check_shrinking(pixels.shrinking, is_accepted=shrink)
    key, old = key or own_key(model.layout.data_name), np.array(album.images)
    release = model.release(model.read(as_features(pixels.values), Notation(), Tally(), ids), key)
    censored = release.values(release.after).to_numpy().reshape(-1, *shape)
    # Nothing says what new subfolders stand for, and they are often the groups.
    has_folders = len({PurePosixPath(name).parent for name in old}) > 1
    if keep_names or (model.layout.keeps_names and not has_folders):
        write_images(censored, old, destination)
    else:
        new = np.array(new_names(old, key))
        order = np.argsort(new)
        write_images(censored[order], new[order], destination)
        write_names(old[order], new[order], destination)
        notes.append(renaming_note(names_path(destination).name))
    unaudited = _NOT_AUDITED.format("their groups are unknown")
    return Applied([*model.key_notes(key), *notes, unaudited])


def _image_ids(
    model: Model, album: Album, asked: str | None, listing: Path | None, notes: list[str]
) -> np.ndarray | None:
    """From the column that was asked for, which must be there, or else from the model's own."""
    if not (name := asked or model.layout.id_column):
        return None
    if name == FILE:
        return np.array(album.images)
    table = album_table(album, listing, notes)
    if not asked and model.ids_in(table) is None:
        notes += [_NO_IMAGE_IDS.format(name)] if model.adds_noise else []
        return None
    ids = match_columns(table, [name])[name].str.strip()
    if (is_empty := ids.fillna("") == "").any():
        raise InputError(
            f"{is_empty.sum():,} image(s) have no “{name}”, and the first is "
            f"“{album.images[is_empty.argmax()]}”. Each image needs its person's id."
        )
    return np.asarray(ids)


def _row_name(reader: Reader, chunk: pd.DataFrame, position: int) -> str:
    return reader.row_name(chunk.index[position])


def _notation(model: Model, chunk: pd.DataFrame, reader: Reader, given: Notation) -> Notation:
    """What the user says, then what the file shows, then how the training file was read."""
    remembered, usual = model.layout.notation, reader.usual_decimal
    if reader.stores_numbers or not remembered.decimal:
        remembered = replace(remembered, decimal=usual)
    elif usual and usual != remembered.decimal:
        remembered = replace(remembered, decimal=None)  # they disagree, so the user must say
    return given.over(infer_notation(pd.DataFrame(model.match(chunk)), None)).over(remembered)


@dataclass
class _Sample:
    """The first censored rows with their groups, if the new file has the protected columns."""

    model: Model
    rows: list[pd.DataFrame] = field(default_factory=list)
    groups: list[pd.DataFrame] = field(default_factory=list)
    ids: list[np.ndarray] = field(default_factory=list)

    def add(
        self,
        censored: pd.DataFrame,
        chunk: pd.DataFrame,
        notation: Notation,
        ids: np.ndarray | None,
    ) -> None:
        groupings, room = self.model.groupings, _MOST_AUDITED_ROWS - sum(map(len, self.rows))
        if groupings and room > 0:
            with suppress(InputError):
                found = match_columns(chunk.head(room), [each.name for each in groupings])
                labels = {each.name: each.label(found[each.name], notation) for each in groupings}
                self.groups.append(pd.DataFrame(labels))
                self.rows.append(censored.head(room))
                self.ids += [] if ids is None else [ids[:room]]

    def audited(self, notes: list[str]) -> Applied:
        if not self.rows:
            return Applied([*notes, _NOT_AUDITED.format("the file lacks the protected column")])
        rows, labels = (pd.concat(parts, ignore_index=True) for parts in (self.rows, self.groups))
        try:
            groups = Groups.where_known(labels, np.concatenate(self.ids) if self.ids else None)
            groups.require_rows(FEWEST_GROUP_ROWS, "to audit")
        except InputError:
            return Applied(
                [*notes, _NOT_AUDITED.format(f"each group needs {FEWEST_GROUP_ROWS} rows")]
            )
        with progress.span(0, 1, "Attacking the new rows"):
            texts = [name for name, cells in rows.items() if is_free_text(cells)]
            texts += self.model.free_texts
            report = audit_cells(rows, groups, 0, texts=texts, text_model=self.model.text_model)
        return Applied(notes, report.at(self.model.threshold), " and ".join(labels))
