"""Measuring uncensored and censored rows."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairviz import progress
from fairviz.censors.base import Censor
from fairviz.censors.reversal.noise_module import NoiseModule
from fairviz.censors.storage import stored_parameters
from fairviz.data.prepared import Prepared
from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.attackers.panel import STANDARD, THOROUGH, TREES
from fairviz.evaluation.audit import (
    AuditRows,
    cross_fit,
    measure,
    measure_briefly,
    measure_folds,
    measure_release,
)
from fairviz.evaluation.certificate import cell_counts
from fairviz.evaluation.contests import decision_contests
from fairviz.evaluation.explore.proxies import Proxy, rank_proxies
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import (
    TaskFigures,
    classical_accuracies,
    fit_task_model,
    task_figures,
    variance_kept,
)
from fairviz.groups import Groups, cap_groups
from fairviz.runs.results import Figures, Point
from fairviz.runs.spec import RunSpec

_BASELINE_CELLS = 3_000_000
_QUICK_CELLS, _QUICK_ROWS, _QUICK_FOLDS = 1_000_000, 6_000, 3
_FEWEST_PER_GROUP = 200  # however wide the rows
_MOST_ROWS = 100_000  # for the task model to learn from, and for the variance kept


@dataclass(frozen=True)
class Measured:
    """Everything that a run stores about one fitted censor."""

    point: Point
    arrays: dict[str, np.ndarray]
    model: bytes
    is_kept: bool


def _few_of_each_group(data: Prepared, rows: np.ndarray, most: int) -> np.ndarray:
    per_group = max(_FEWEST_PER_GROUP, most // len(data.groups.levels))
    return rows[cap_groups(data.groups.index[rows], per_group, 0)]


def quick_look(data: Prepared, rows: np.ndarray) -> AuditReport:
    """Roughly what these uncensored rows leak, cross-fitted."""
    rows = _few_of_each_group(data, rows, min(_QUICK_ROWS, _QUICK_CELLS // data.encoding.width))
    groups = data.groups.take(rows)
    folds = cross_fit(groups, len(rows), _QUICK_FOLDS, 0)
    return measure_folds(data.features[rows], groups, folds, 0)


def find_proxies(data: Prepared) -> list[Proxy]:
    rows = _few_of_each_group(data, data.split.all, _QUICK_ROWS)
    places = {column.name: place for column, place in data.encoding.blocks()}
    return rank_proxies(data.features[rows], places, data.groups.take(rows))


def measure_baseline(data: Prepared, thorough: bool) -> tuple[Figures, dict[str, np.ndarray]]:
    """The test figures and task scores with the protected column merely dropped."""
    test = data.split.test
    # Raw leaks are easy to find, so a brief audit with few rows to learn from will do.
    known = _few_of_each_group(data, data.split.training, _BASELINE_CELLS // data.encoding.width)
    rows, adversaries = np.r_[test, known], THOROUGH if thorough else STANDARD
    with progress.span(0, 0.7):
        groups = data.groups.take(rows)
        report = measure_briefly(data.features[rows], groups, len(test), 0, adversaries)
    with progress.span(0.7, 1):
        scores = _task_scores(data, data.features, [data.features[test]])
        task = _task(data, data.features, scores, test, thorough)
    figures = Figures(_with_decisions(report, data, scores, test), 1.0, task)
    return figures, dict(zip(["scores"], scores, strict=False))


def audited_rows(data: Prepared, part: np.ndarray) -> AuditRows:
    """One part of the rows, with the training rows known to the adversaries."""
    return AuditRows.of(data.groups.index, part, data.split.training, 0)


def audit_sample(
    codes: np.ndarray, data: Prepared, rows: AuditRows, seed: int, thorough: bool
) -> AuditReport:
    """`codes` has one row for each of `rows`."""
    groups, adversaries = data.groups.take(rows.all), THOROUGH if thorough else STANDARD
    return measure(codes, groups, rows.n_scored, seed, adversaries, is_sampled=rows.is_sampled)


def audit_release(
    numbers: np.ndarray, data: Prepared, rows: AuditRows, seed: int, thorough: bool
) -> AuditReport:
    """The test rows and the training rows of a file. `numbers` has one row for each of `rows`."""
    groups, adversaries = data.groups.take(rows.all), THOROUGH if thorough else STANDARD
    with progress.span(0, 0.95):
        report = measure_release(
            numbers, groups, rows.n_scored, seed, adversaries, is_sampled=rows.is_sampled
        )
    if data.outcomes is None:
        return report
    examples = Examples(numbers, data.outcomes[rows.all], groups.units)
    known = examples.take(rows.n_scored + np.flatnonzero(examples.labels[rows.n_scored :] >= 0))
    with progress.span(0.95, 1):
        scores = fit_task_model(known, len(data.outcome_names), 0)(numbers[: rows.n_scored])
    return _with_decisions(report, data, [scores], rows.all[: rows.n_scored])


def audit_alone(column: np.ndarray, groups: Groups, n_scored: int) -> AuditReport:
    """What one uncensored column gives away."""
    return measure_briefly(column, groups, n_scored, 0, [TREES])


def _with_decisions(
    report: AuditReport, data: Prepared, scores: list[np.ndarray], part: np.ndarray
) -> AuditReport:
    if not scores:
        return report
    learned_from = min(len(data.split.training), _MOST_ROWS, report.adversary_rows)
    return report.including(decision_contests(scores[0], data.groups.take(part), learned_from))


def with_certificate(
    report: AuditReport, data: Prepared, cells: np.ndarray, part: np.ndarray
) -> AuditReport:
    counts = cell_counts(cells[part].argmax(axis=1), data.groups.take(part), cells.shape[1])
    return replace(report, cells=counts.tolist())


def encode_rows(
    censor: Censor, data: Prepared, rows: np.ndarray | slice = slice(None)
) -> np.ndarray:
    if not censor.needs_sensitive_features:
        return censor.transform(data.features[rows])
    index = data.groups.index[rows]
    labels = data.groups.levels.iloc[np.where(index < 0, data.groups.counts.argmax(), index)]
    return censor.transform(data.features[rows], sensitive_features=labels)  # type: ignore[call-arg]


def measure_censor(
    spec: RunSpec, data: Prepared, censor: Censor, label: str
) -> tuple[Point, dict[str, np.ndarray]]:
    """The figures of a fitted censor, and the arrays that the pages draw from."""
    split, codes = data.split, encode_rows(censor, data)
    can_restore = hasattr(censor, "inverse_transform")
    releases = [codes[split.test], codes[split.validation]]
    if censor.adds_noise:
        again = copy.copy(censor).set_params(noise_seed=spec.seed + 1)
        releases.append(encode_rows(again, data, split.test))
    with progress.span(0, 0.1):
        scores = _task_scores(data, codes, releases)

    def figures(part: np.ndarray, report: AuditReport | None, number: int) -> Figures:
        thorough = spec.thorough and part is split.test
        rows = audited_rows(data, part)
        report = report or audit_sample(codes[rows.all], data, rows, spec.seed, thorough)
        report = _with_decisions(report, data, scores[number : number + 1], part)
        if hasattr(censor, "certify"):
            report = with_certificate(report, data, codes, part)
        some = part[:_MOST_ROWS]
        restored = censor.inverse_transform(codes[some]) if can_restore else None
        kept = None if restored is None else variance_kept(data.features[some], restored)
        task = _task(data, codes, scores[number : number + 1], part, thorough)
        return Figures(report.at(spec.threshold), kept, task)

    middle = 0.1 if spec.result_only or censor.validation_report_ else 0.5
    with progress.span(0.1, middle):
        validation = (
            None if spec.result_only else figures(split.validation, censor.validation_report_, 1)
        )
    with progress.span(middle, 1):
        test = figures(split.test, None, 0)

    sample = codes[data.sample_rows]
    arrays = {"codes": sample} | dict(zip(["scores", "scores again"], scores[::2], strict=False))
    if can_restore:
        arrays["restored"] = censor.inverse_transform(sample)
    if isinstance(censor, NoiseModule):
        arrays |= {"w1": censor.w1_, "w2": censor.w2_, "weight": np.array([censor.weight_])}
    return Point(0, spec.method, label, validation, test, stored_parameters(censor)), arrays


def _labelled(data: Prepared, rows: np.ndarray) -> np.ndarray:
    assert data.outcomes is not None
    return rows[data.outcomes[rows] >= 0]


def _task_scores(
    data: Prepared, codes: np.ndarray, releases: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """A fresh model's probabilities for each release. It learns from the training rows' codes."""
    if data.outcomes is None:
        return []
    rows = _labelled(data, data.split.training)[:_MOST_ROWS]
    examples = Examples(codes, data.outcomes, data.groups.units).take(rows)
    predict = fit_task_model(examples, len(data.outcome_names), 0)
    return [predict(release) for release in releases]


def _task(
    data: Prepared, codes: np.ndarray, scores: list[np.ndarray], part: np.ndarray, thorough: bool
) -> TaskFigures | None:
    if data.outcomes is None:
        return None
    known, scored = _labelled(data, data.split.training), _labelled(data, part)
    answers = scores[0][data.outcomes[part] >= 0]
    figures = task_figures(answers, data.outcomes[scored], data.groups.index[scored])
    if not thorough:
        return figures
    parts = [(codes[rows], data.outcomes[rows]) for rows in (known, scored)]
    return replace(figures, by_classifier=classical_accuracies(*parts))
