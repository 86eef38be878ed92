"""The censored file that is handed over, and an audit of what that file holds."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.exposure import TRAINED_ON, exposed
from fairviz.data.prepared import Prepared
from fairviz.data.user.grid import unique_names
from fairviz.data.writing import ALBUMS, blocks_of, write_images, write_table
from fairviz.errors import InputError
from fairviz.evaluation.report import AuditReport
from fairviz.runs.release.keys import keep_key
from fairviz.runs.release.novelty import filled_gaps
from fairviz.runs.release.run_data import data_of
from fairviz.runs.results import LEFT_ALONE, Point
from fairviz.runs.store import DamagedRunError, Run

if TYPE_CHECKING:
    from fairviz.evaluation.audit import AuditRows
    from fairviz.runs.release.model import Model

_SEVERAL_FILES = (
    "A file was also made from this run at another limit, or by another method. Give each "
    "recipient only one: comparing two shows which rows were changed."
)
_TELLING = 0.55  # a lower bound on leakage that is worth a caution
_IDENTIFYING = 0.9  # distinct values for each row


@dataclass(frozen=True)
class Findings:
    audit: AuditReport
    cautions: list[str]
    judges_every_part: bool = False  # at first, only the test rows were judged


@dataclass(frozen=True)
class Export:
    run: Run
    point: Point
    as_codes: bool = False
    with_target: bool = False
    mark_training: bool = False
    shuffled: bool = False

    @property
    def _stem(self) -> str:
        options = (self.as_codes, self.with_target, self.mark_training)
        flags = "".join(str(int(option)) for option in options)
        return f"exports/{self.point.name}-{flags}{'s' if self.shuffled else ''}"

    def path(self, suffix: str) -> Path:
        return self.run.folder / f"{self._stem}{suffix}"

    def findings(self) -> Findings | None:
        """The file's audit and cautions, once it has been judged by today's rules."""
        with suppress(DamagedRunError):
            stored = self.run.record(self._stem, Findings)
            if stored.judges_every_part:
                return stored
        return None

    def cautions_on_others(self) -> list[str]:
        """On the files made from this run's other results."""
        names = {path.stem.partition("-")[0] for path in self.run.folder.glob("exports/*.json")}
        return [_SEVERAL_FILES] if names - {self.point.name} else []

    def write(self, destination: Path, data: Prepared | None = None) -> Findings:
        data = replace(data or data_of(self.run), key=keep_key(self.run.key_path))
        with progress.span(0, 0.15, "Censoring every row"):
            model, censored, codes = self._release(data)
        if self.with_target and data.dataset.target is not None:
            data = _carrying_target(data)
        if not (findings := self.findings()):
            with progress.span(0.15, 0.8, "Attacking the file"):
                findings = self._audit(data, censored, codes)
        with progress.span(0.8, 1, "Writing the file"):
            changes = self._write(destination, data, model, censored)
        if not set(changes) <= set(findings.cautions):
            findings = replace(findings, cautions=findings.cautions + changes)
        self.run.write_document(self._stem, asdict(findings))
        return findings

    def _write(
        self, destination: Path, data: Prepared, model: "Model", censored: pd.DataFrame
    ) -> list[str]:
        dataset = data.dataset
        if dataset.file_names is not None and destination.suffix.lower() in ALBUMS:
            if self.as_codes or not model.can_restore:
                raise InputError("Codes are not images. Write them as .csv, .parquet or .npy.")
            pixels = censored.to_numpy().reshape(-1, *dataset.image_shape)
            write_images(pixels, dataset.file_names, destination)
            return []
        table = model.arranged(pd.concat([censored, dataset.carried], axis=1))
        if self.mark_training:
            is_seen = np.isin(np.arange(len(censored)), data.split.seen)
            table = pd.concat([table, pd.Series(is_seen, name=TRAINED_ON)], axis=1)
        if self.shuffled:  # by the secret key, so that nobody can undo it
            table = table.sample(frac=1, random_state=np.random.default_rng(list(data.key or b"")))
        table = table.set_axis(unique_names(list(table), []), axis=1)
        return write_table(blocks_of(table), destination)

    def _release(self, data: Prepared) -> tuple["Model", pd.DataFrame, np.ndarray | None]:
        """All downloads are one release: its noise follows from the run's secret key."""
        from fairviz.runs.release.model import code_table  # loads torch
        from fairviz.runs.release.run_model import model_of

        model, keying = model_of(self.run, self.point), data.keying
        inputs, stored = model.prepared_inputs(data), f"exports/{self.point.name}-codes"
        if inputs.table is not None and not self.as_codes:
            return model, model.censored_table(inputs, **keying), None
        if self.run.has(f"{stored}.safetensors"):  # released before runs had keys
            codes = self.run.arrays(stored)["codes"]
        else:
            codes = model.codes(inputs, **keying)
        return model, code_table(codes) if self.as_codes else model.table_of(codes), codes

    def _audit(self, data: Prepared, censored: pd.DataFrame, codes: np.ndarray | None) -> Findings:
        from fairviz.runs.execution import measuring

        spec, test, point = self.run.spec, data.split.test, self.point
        rows, carried = measuring.audited_rows(data, test), data.dataset.carried

        def shown(chosen: np.ndarray) -> np.ndarray:
            parts = measuring.carried_numbers(data, chosen)
            return np.hstack([exposed(censored.iloc[chosen], []), *parts])

        report = point.test.audit.at(None)
        is_measured = point.is_the_release and not (self.as_codes or self.with_target)
        if point.label != LEFT_ALONE:
            numbers = shown(rows.all)
            if not is_measured:
                with progress.span(0, 0.45):
                    report = measuring.audit_test_rows(numbers, data, rows, spec)
            with progress.span(0.45, 0.9):
                report = measuring.add_training_rows(report, numbers, data, rows, spec)
        elif not is_measured:
            everyone = measuring.untouched_rows(data)
            with progress.span(0, 0.9):
                report = measuring.audit_untouched(shown(everyone), data, everyone, spec)
        if point.test.audit.cells and codes is not None and carried.empty:
            report = measuring.with_certificate(report, data, codes, test)
        with progress.span(0.9, 0.9):
            return Findings(report, self._cautions(data, censored, rows), True)

    def _cautions(self, data: Prepared, censored: pd.DataFrame, rows: "AuditRows") -> list[str]:
        from fairviz.runs.execution import measuring

        dataset, groups = data.dataset, data.groups.take(rows.all)
        parts = zip(dataset.carried, measuring.carried_numbers(data, rows.all), strict=True)
        suspects = {f"The uncensored column “{name}”": (part, "") for name, part in parts}
        if dataset.file_names is not None:
            names = exposed(dataset.file_names.iloc[rows.all].to_frame(), [])
            suspect = "A file's name and folder, which the verdict does not cover,"
            suspects[suspect] = names, " Rename the files before you hand them over."
        elif not self.shuffled:
            suspect = "The order of the rows, which the verdict does not cover,"
            suspects[suspect] = rows.all[:, None], " Shuffle the rows (--shuffle)."
        cautions = [
            f"{suspect} gives {dataset.attribute} away by itself: an attacker with nothing else "
            f"guesses right {alone.leakage * 100:.0f} times in 100.{advice}"
            for suspect, (values, advice) in suspects.items()
            if (alone := measuring.audit_alone(values, groups, rows.n_scored)).lower > _TELLING
        ]
        cautions += [
            f"“{name}” can identify a row. Whoever can look it up elsewhere needs no guessing."
            for name, values in dataset.carried.items()
            if values.nunique() > _IDENTIFYING * len(values)
        ]
        return cautions + _filled(dataset.features, censored)


def _filled(before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    amounts = before.select_dtypes(["number", "datetime"]).items()
    gaps = (filled_gaps(old) for name, old in amounts if name in after and not after[name].hasnans)
    return [f"{count:,} {note}" for each in gaps for note, count in each.items() if count]


def _carrying_target(data: Prepared) -> Prepared:
    dataset = data.dataset
    target = dataset.target if dataset.amounts is None else dataset.amounts.convert_dtypes()
    if target is None or target.name in dataset.carried:
        return data
    carried, values = (
        pd.concat([t, target], axis=1) for t in (dataset.carried, dataset.carried_values)
    )
    return replace(data, dataset=replace(dataset, carried=carried, carried_values=values))
