"""The censored file that is handed over, and an audit of what that file holds."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.exposure import TRAINED_ON, exposed
from fairviz.data.prepared import Prepared, prepare
from fairviz.data.user.grid import unique_names
from fairviz.data.user.uploads import Upload
from fairviz.data.writing import blocks_of, write_table
from fairviz.errors import InputError
from fairviz.evaluation.report import AuditReport
from fairviz.runs.store import DamagedRunError, Run

if TYPE_CHECKING:
    from fairviz.runs.release.model import Model

_TELLING = 0.55  # a lower bound on leakage that is worth a caution


@dataclass(frozen=True)
class Findings:
    audit: AuditReport
    cautions: list[str]


@dataclass(frozen=True)
class Export:
    run: Run
    point: int
    as_codes: bool = False
    with_target: bool = False
    mark_training: bool = False

    @property
    def _stem(self) -> str:
        options = (self.as_codes, self.with_target, self.mark_training)
        return f"exports/{self.point}-{''.join(str(int(option)) for option in options)}"

    def path(self, suffix: str) -> Path:
        return self.run.folder / f"{self._stem}{suffix}"

    def findings(self) -> Findings | None:
        """The file's audit and cautions, once it has been judged by today's rules."""
        with suppress(DamagedRunError):
            stored = self.run.record(self._stem, Findings)
            if any(contest.on_training_rows for contest in stored.audit.contests):
                return stored
        return None

    def write(self, destination: Path, data: Prepared | None = None) -> None:
        from fairviz.runs.release.model import code_table, load  # loads torch

        data = data or prepare(self.run.spec.data)
        if data.fingerprint != self.run.data().fingerprint:
            raise InputError("The data has changed since this run. Train again to export it.")
        with progress.span(0, 0.15, "Censoring every row"):
            model = load(self.run.model_path(self.point))
            codes = self._release(model, data)
            censored = code_table(codes) if self.as_codes else model.table_of(codes)
        extras, texts = self._extras(data)
        if not self.findings():
            with progress.span(0.15, 0.8, "Attacking the file"):
                self._audit(data, censored, extras, texts, codes)
        if self.mark_training:
            extras[TRAINED_ON] = np.isin(np.arange(len(censored)), data.split.seen)
        table = pd.concat([censored, extras], axis=1)
        with progress.span(0.8, 1, "Writing the file"):
            write_table(
                blocks_of(table.set_axis(unique_names(list(table), []), axis=1)), destination
            )

    def _release(self, model: "Model", data: Prepared) -> np.ndarray:
        """Noise is drawn once, from the operating system, so all downloads are one release."""
        name = f"exports/{self.point}-codes"
        if not self.run.has(f"{name}.safetensors"):
            self.run.write_arrays(name, {"codes": model.encode_prepared(data)})
        return self.run.arrays(name)["codes"]

    def _extras(self, data: Prepared) -> tuple[pd.DataFrame, list[str]]:
        """The uncensored columns, and which of them are free text."""
        spec, columns, texts = self.run.spec.data, {}, []
        if spec.roles:
            table = Upload(spec.source).table()
            columns = {name: table.cells(name) for name in spec.roles.carried}
            for name in columns:
                if (kind := table.kind(name, spec.roles)) in ("number", "date"):
                    columns[name] = _whole_if_possible(table.parse(name, spec.roles).values)
                elif kind == "text":
                    texts.append(name)
        if self.with_target and data.dataset.target is not None:
            columns[str(data.dataset.target.name)] = data.dataset.target
        return pd.DataFrame(columns, index=range(len(data.features))), texts

    def _audit(
        self,
        data: Prepared,
        censored: pd.DataFrame,
        extras: pd.DataFrame,
        texts: list[str],
        codes: np.ndarray,
    ) -> None:
        from fairviz.runs.execution import measuring

        spec, test = self.run.spec, data.split.test
        rows = measuring.audited_rows(data, test)

        def gives_away(numbers: np.ndarray) -> AuditReport:
            return measuring.audit_alone(numbers, data.groups.take(rows.all), rows.n_scored)

        parts = {name: exposed(extras[[name]].iloc[rows.all], texts) for name in extras}
        numbers = np.hstack([exposed(censored.iloc[rows.all], []), *parts.values()])
        with progress.span(0, 0.9):
            report = measuring.audit_release(numbers, data, rows, spec.seed, spec.thorough)
        if self.run.point(self.point).test.audit.cells and extras.empty:
            report = measuring.with_certificate(report, data, codes, test)
        suspects = {f"The uncensored column “{name}”": part for name, part in parts.items()}
        suspects["The order of the rows, which the verdict does not cover,"] = rows.all[:, None]
        with progress.span(0.9, 0.9):
            cautions = [
                f"{suspect} gives {data.dataset.attribute} away by itself: an attacker with "
                f"nothing else guesses right {alone.leakage * 100:.0f} times in 100."
                for suspect, values in suspects.items()
                if (alone := gives_away(values)).lower > _TELLING
            ]
        cautions += [
            f"“{name}” can identify a row. Whoever can look it up elsewhere needs no guessing."
            for name, values in extras.items()
            if values.nunique() > 0.9 * len(values)
        ]
        self.run.write_document(self._stem, asdict(Findings(report, cautions)))


def _whole_if_possible(values: pd.Series) -> pd.Series:
    return values.convert_dtypes(convert_floating=False) if values.dtype == float else values
