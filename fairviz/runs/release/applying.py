"""Applying a stored model to a new file, a block of rows at a time."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.exposure import exposed
from fairviz.data.prepared import FEWEST_GROUP_ROWS
from fairviz.data.user.columns import Notation, match_columns
from fairviz.data.user.images import as_features, open_album, read_pixels
from fairviz.data.user.profile import infer_notation
from fairviz.data.user.reading import Reader
from fairviz.data.writing import ALBUMS, check_destination, write_images, write_table
from fairviz.errors import InputError
from fairviz.evaluation.audit import measure
from fairviz.groups import Groups
from fairviz.runs.release.model import Model, code_table

_MOST_AUDITED_ROWS = 20_000
_NOT_AUDITED = "These rows have not been audited: {}. The verdict holds if they are like the old."


def apply_model(
    model: Model,
    reader: Reader,
    destination: Path,
    given: Notation,
    *,
    as_codes: bool = False,
    id_column: str | None = None,
    key: bytes | None = None,
) -> list[str]:
    """Write the censored rows, and return what the user should know about them."""
    notes: Counter[str] = Counter()
    keying: dict[str, Any] = {}
    sample = _Sample(model)

    def blocks(chunks: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        notation = None
        for chunk in chunks:
            notation = notation or _notation(model, chunk, reader, given)
            if id_column:
                keying.update(ids=match_columns(chunk, [id_column])[id_column].to_numpy(), key=key)
            inputs = model.read(chunk, notation, notes)
            if as_codes:
                censored = code_table(model.codes(inputs, **keying))
            else:
                censored = model.censored_table(inputs, **keying)
            carried = model.carried_cells(chunk).reset_index(drop=True)
            for name in set(model._layout.carried) - set(carried):
                notes[f"row(s) have no “{name}” to carry through, so it is left out."] += len(chunk)
            block = model.arranged(pd.concat([censored, carried], axis=1))
            sample.add(block, chunk, notation)
            yield block

    with closing(reader.chunks()) as chunks:
        changes = write_table(blocks(chunks), destination)
    read = dict.fromkeys(reader.notes)
    return [*read, *model.cautions(notes, keying), *changes, sample.verdict()]


def apply_to_images(model: Model, source: Path, destination: Path) -> list[str]:
    """The same for a folder or zip of images."""
    shape, notes = model._layout.image_shape, list[str]()
    if not (shape and model.can_restore):
        raise InputError("This model was not trained on images, or cannot rebuild them.")
    check_destination(destination, ALBUMS)
    with open_album(source) as album:
        pixels = as_features(read_pixels(album, notes, shape))
    censored = model.censored_table(model.read(pixels, Notation(), Counter())).to_numpy()
    write_images(censored.reshape(-1, *shape), album.images, destination)
    return [*notes, *model.cautions(Counter(), {}), _NOT_AUDITED.format("their groups are unknown")]


def _notation(model: Model, chunk: pd.DataFrame, reader: Reader, given: Notation) -> Notation:
    """What the user says, then what the file shows, then how the training file was read."""
    remembered, usual = model._layout.notation, reader.usual_decimal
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

    def add(self, censored: pd.DataFrame, chunk: pd.DataFrame, notation: Notation) -> None:
        groupings, room = self.model._groupings, _MOST_AUDITED_ROWS - sum(map(len, self.rows))
        if groupings and room > 0:
            with suppress(InputError):
                found = match_columns(chunk.head(room), [each.name for each in groupings])
                labels = {each.name: each.label(found[each.name], notation) for each in groupings}
                self.groups.append(pd.DataFrame(labels))
                self.rows.append(censored.head(room))

    def verdict(self) -> str:
        if not self.rows:
            return _NOT_AUDITED.format("the file lacks the protected column")
        rows, labels = (pd.concat(parts, ignore_index=True) for parts in (self.rows, self.groups))
        known = np.flatnonzero(labels.notna().all(axis=1))
        try:
            groups = Groups.of(labels.iloc[known])
            groups.require_rows(FEWEST_GROUP_ROWS, "to audit")
        except InputError:
            return _NOT_AUDITED.format(f"each group needs {FEWEST_GROUP_ROWS} rows")
        with progress.span(0, 1, "Attacking the new rows"):
            report = measure(exposed(rows.iloc[known], []), groups, len(known), 0)
        found = report.at(getattr(self.model._censor, "threshold", None))
        return f"On {len(known):,} of the new rows: {found.summary(' and '.join(labels))}"
