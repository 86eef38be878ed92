"""Measuring uncensored and censored rows, and storing what the pages show."""

from contextlib import suppress
from dataclasses import asdict

import numpy as np

from fairviz import progress
from fairviz.censors.base import Censor
from fairviz.censors.storage import dump_censor
from fairviz.data.prepared import Prepared
from fairviz.evaluation.adversaries import STANDARD, THOROUGH
from fairviz.evaluation.leakage import measure
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.utility import TaskFigures, fit_task_model, task_figures, variance_kept
from fairviz.files import write_bytes
from fairviz.groups import cap_groups
from fairviz.runs.results import DataSummary, Figures, Point
from fairviz.runs.store import DamagedRunError, Run, runs_on

_SAMPLE_ROWS = 1_500
_TEXT_SAMPLE_ROWS = 6_500  # topics need more
_BASELINE_CELLS = 3_000_000


def sample_rows(data: Prepared) -> np.ndarray:
    return data.split.test[: _TEXT_SAMPLE_ROWS if data.dataset.text_columns else _SAMPLE_ROWS]


def store_data(run: Run, data: Prepared) -> None:
    """Keep enough of the test rows that the run opens without its data set."""
    dataset, test, sample = data.dataset, data.split.test, sample_rows(data)
    arrays = {"groups": data.groups.index[test], "original": data.features[sample]}
    run.write_arrays(
        "test", arrays | ({} if data.outcomes is None else {"outcomes": data.outcomes[test]})
    )
    if dataset.kind != "images":
        run.write_sample(dataset.features.iloc[sample])
        run.write_document("encoding", data.encoding.to_list())
    summary = DataSummary(
        fingerprint=data.fingerprint,
        title=dataset.title,
        kind=dataset.kind,
        attribute=dataset.attribute,
        group_names=data.groups.names,
        group_rows={
            k: data.groups.take(rows).counts.tolist() for k, rows in vars(data.split).items()
        },
        n_columns=data.features.shape[1],
        target=None if dataset.target is None else str(dataset.target.name),
        outcome_names=data.outcome_names,
        favourable=dataset.favourable,
        text_columns=dataset.text_columns,
        notes=dataset.notes,
    )
    run.write_document("data", asdict(summary))


def audit_uncensored(
    data: Prepared, scored: np.ndarray, cells: int, thorough: bool = False
) -> AuditReport:
    """A brief audit that learns from at most `cells` values. Raw leaks are easy to find."""
    training = data.split.training
    per_group = max(200, cells // data.features.shape[1] // len(data.groups.levels))
    rows = np.concatenate([scored, training[cap_groups(data.groups.index[training], per_group, 0)]])
    adversaries = THOROUGH if thorough else STANDARD
    return measure(
        data.features[rows], data.groups.take(rows), len(scored), 0, adversaries, brief=True
    )


def store_baseline(run: Run, data: Prepared) -> None:
    """Measure the uncensored rows, unless another run on the same rows already has."""
    thorough = run.spec.thorough
    for other in runs_on(data.fingerprint):
        with suppress(DamagedRunError):
            if other.spec.thorough == thorough:
                run.write_arrays("baseline", other.arrays("baseline"))
                run.write_document("baseline", other.baseline().to_dict())
                return
    with progress.span(0, 0.7):
        report = audit_uncensored(data, data.split.test, _BASELINE_CELLS, thorough)
    with progress.span(0.7, 1):
        scores = _task_scores(data, [data.features])
    run.write_arrays("baseline", {"scores": scores[0][data.split.test]} if scores else {})
    run.write_document(
        "baseline", Figures(report, 1.0, _task(data, scores, data.split.test)).to_dict()
    )


def audit_rows(
    data: Prepared, codes: np.ndarray, part: np.ndarray, seed: int, thorough: bool = False
) -> AuditReport:
    """Audit one part of the rows, with the training rows known to the adversaries."""
    rows = np.concatenate([part, data.split.training])
    adversaries = THOROUGH if thorough else STANDARD
    return measure(codes[rows], data.groups.take(rows), len(part), seed, adversaries)


def store_point(
    run: Run, data: Prepared, censor: Censor, number: int, method: str, label: str
) -> Point:
    """Measure a fitted censor on the validation and test rows."""
    spec, split = run.spec, data.split
    codes = censor.transform(data.features)
    with progress.span(0, 0.85):
        test_report = audit_rows(data, codes, split.test, spec.seed, spec.thorough)
    with progress.span(0.85, 1):
        scores = _task_scores(data, [codes])

    def figures(report: AuditReport | None, rows: np.ndarray) -> Figures:
        assert report is not None  # runs always give their censors validation rows
        kept = variance_kept(data.features[rows], censor.inverse_transform(codes[rows]))
        return Figures(report.at(spec.threshold), kept, _task(data, scores, rows))

    sample = codes[sample_rows(data)]
    arrays = {"codes": sample, "restored": censor.inverse_transform(sample)}
    run.write_arrays(
        f"points/{number}", arrays | ({"scores": scores[0][split.test]} if scores else {})
    )
    write_bytes(run.model_path(number), dump_censor(censor))
    validation = figures(censor.validation_report_, split.validation)
    point = Point(number, method, label, validation, figures(test_report, split.test))
    run.write_document(f"points/{number}", point.to_dict())  # last: its presence means whole
    return point


def _task_scores(data: Prepared, releases: list[np.ndarray]) -> list[np.ndarray]:
    """A fresh model's probabilities for each release of the rows. It learns from the first."""
    if data.outcomes is None:
        return []
    rows = data.split.training[data.outcomes[data.split.training] >= 0]
    predict = fit_task_model(releases[0][rows], data.outcomes[rows], len(data.outcome_names), 0)
    return [predict(release) for release in releases]


def _task(data: Prepared, scores: list[np.ndarray], rows: np.ndarray) -> TaskFigures | None:
    if data.outcomes is None:
        return None
    rows = rows[data.outcomes[rows] >= 0]
    return task_figures(scores[0][rows], data.outcomes[rows], data.groups.index[rows])
