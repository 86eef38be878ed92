"""Where a download is written: the file that is handed over."""

from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.prepared import Prepared
from fairviz.data.reading.albums import FILE
from fairviz.data.reading.workbook import SheetStyle
from fairviz.data.uploads import style_of
from fairviz.data.writing.files import (
    ALBUMS,
    TYPED_FORMATS,
    check_room,
    row_blocks,
    write_images,
    write_table,
)
from fairviz.errors import InputError
from fairviz.evaluation.report import AuditReport
from fairviz.model.release import Release
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.release import data_of, draw, new_names, write_names
from fairviz.store import legacy
from fairviz.store.runs import DamagedRunError
from fairviz.store.spec import Form

_SEVERAL_FILES = (
    "A file was also made from this run at another limit, or by another method. Give each "
    "recipient only one: comparing two shows which rows were changed."
)
_IDENTIFYING = 0.9  # distinct values for each row


@dataclass(frozen=True)
class Written:
    cautions: list[str]
    audit: AuditReport | None = None  # of a new release


@dataclass(frozen=True)
class Export:
    candidate: Candidate
    form: Form

    @classmethod
    def of(cls, candidate: Candidate) -> "Export":
        """The run's own release."""
        run = candidate.run
        return cls(candidate, replace(run.spec.form, is_shuffled=run.data().is_shuffled))

    @property
    def is_new_release(self) -> bool:
        """Whether the run's verdict is not on this very file."""
        return self != Export.of(self.candidate) or not self.candidate.run.holds_release

    @property
    def renames(self) -> bool:
        """A user's images lose their names along with their order."""
        run = self.candidate.run
        return bool(self.form.is_shuffled and run.data().kind == "images" and run.spec.data.roles)

    @property
    def stem(self) -> str:
        """Of its files in the run."""
        flags = "".join(str(int(bool(option))) for option in astuple(self.form))
        return f"exports/{self.candidate.name}-{flags}"

    def written(self) -> Written | None:
        if self.candidate.run.has(f"{self.stem}.json"):
            with suppress(DamagedRunError):
                return self.candidate.run.record(self.stem, Written)
        return None

    def cautions_on_others(self) -> list[str]:
        """On the files made from this run's other results."""
        names = {
            Path(file).stem.partition("-")[0] for file in self.candidate.run.files("exports/*.json")
        }
        return [_SEVERAL_FILES] if names - {self.candidate.name} else []

    def release(self, data: Prepared, drawn: Release | None = None) -> Release:
        """`drawn` is this candidate's own release, from a caller that has it at hand."""
        candidate, run = self.candidate, self.candidate.run
        if drawn and not self.is_new_release:
            return drawn.at(candidate.strength)
        model = run.model(candidate.fit.number)
        release = draw(model, data, run.key(), self.form, every_strength=candidate.fit.has_slider)
        release = release.at(candidate.strength)
        if (kept := legacy.released_codes(run, candidate.name)) is not None:
            codes = pd.DataFrame(kept, columns=release.after.columns)
            release = replace(release, before=codes, after=codes)
        return release

    def write(
        self, destination: Path, data: Prepared | None = None, drawn: Release | None = None
    ) -> Written:
        run = self.candidate.run
        data = data or data_of(run)
        check_room(destination, len(data.features))
        with progress.span(0, 0.2, "Censoring every row"):
            release = self.release(data, drawn)
        audit = (self.written() or Written([])).audit
        if self.is_new_release and not audit:
            from fairviz.pipeline.measure import Effort, measure  # loads torch

            with progress.span(0.2, 0.8, "Auditing the new release"):
                audit = measure(
                    release, data, Effort(run.spec.seed, run.spec.thorough)
                ).figures.audit
        with progress.span(0.8, 1, "Writing the file"):
            style = style_of(run.spec.data.source)
            changes = _write(release, data, self._image_names(data), style, destination)
            if self.renames:
                self._list_names(release, data, destination)
        written = Written([*_cautions(release, data), *changes], audit)
        run.write_record(self.stem, written)
        return written

    def _image_names(self, data: Prepared) -> np.ndarray | None:
        """As they are handed over."""
        if (names := data.dataset.file_names) is None:
            return None
        return np.array(new_names(names, self.candidate.run.key()) if self.renames else names)

    def _list_names(self, release: Release, data: Prepared, destination: Path) -> None:
        """In the order of the file's own images or rows."""
        assert data.dataset.file_names is not None
        old = data.dataset.file_names.iloc[release.row_order]
        write_names(old, new_names(old, self.candidate.run.key()), destination)


def _write(
    release: Release,
    data: Prepared,
    image_names: np.ndarray | None,
    style: SheetStyle | None,
    destination: Path,
) -> list[str]:
    dataset, suffix = data.dataset, destination.suffix.lower()
    if image_names is not None and suffix in ALBUMS:
        if not release.rebuild:
            raise InputError("Codes are not images. Write them as .csv, .parquet or .npy.")
        rows = release.row_order
        pixels = (
            release.values(release.output(rows, 1)).to_numpy().reshape(-1, *dataset.image_shape)
        )
        write_images(pixels, image_names[rows], destination)
        return []
    blocks = (
        release.table(rows, is_typed=suffix in TYPED_FORMATS)
        for rows in row_blocks(release.row_order)
    )
    return write_table(blocks, destination, style, dataset.notation)


def _cautions(release: Release, data: Prepared) -> list[str]:
    return [
        f"“{name}” can identify a row. Whoever can look it up elsewhere needs no guessing."
        for name, values in data.dataset.carried.items()
        if values.nunique() > _IDENTIFYING * len(values)
        and not (name == FILE and release.shuffle is not None and data.dataset.kind == "images")
    ]
