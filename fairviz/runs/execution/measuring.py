"""Measuring uncensored and censored rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.exposure import as_written
from fairviz.data.prepared import Prepared
from fairviz.evaluation.attackers.panel import STANDARD, THOROUGH, TREES
from fairviz.evaluation.audit import (
    AuditRows,
    cross_fit,
    measure,
    measure_briefly,
    measure_folds,
    with_training_rows,
)
from fairviz.evaluation.certificate import cell_counts
from fairviz.evaluation.contests import decision_contests
from fairviz.evaluation.explore.proxies import Proxy, rank_proxies
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import TaskFigures, variance_kept
from fairviz.groups import Groups, cap_groups
from fairviz.runs.execution.task_model import fit_scorer, task_on, task_scores, with_classifiers
from fairviz.runs.results import Figures, Point
from fairviz.runs.slider import Slider
from fairviz.runs.spec import RunSpec

_BASELINE_CELLS = 1_500_000
_QUICK_CELLS, _QUICK_ROWS, _QUICK_FOLDS = 1_000_000, 6_000, 3
_FEWEST_PER_GROUP = 200  # however wide the rows
_MOST_ROWS = 100_000  # for the variance kept


@dataclass(frozen=True)
class Measured:
    """Everything that a run stores about one fitted censor."""

    point: Point
    arrays: dict[str, np.ndarray]
    model: bytes
    is_kept: bool
    sample: pd.DataFrame | None = None  # the sample rows, if it returns the table itself
    slider: Slider | None = None


@dataclass(frozen=True)
class Released:
    """Every row as one censor releases it."""

    codes: np.ndarray
    again: np.ndarray | None  # the test rows, with other noise
    restore: Callable[[np.ndarray], np.ndarray] | None  # row numbers to their rebuilt features
    validation_report: AuditReport | None
    carried: Callable[[np.ndarray], list[np.ndarray]] = lambda rows: []  # attacked with the codes
    is_certified: bool = False
    is_untouched: bool = False


def _few_of_each_group(data: Prepared, rows: np.ndarray, most: int) -> np.ndarray:
    per_group = max(_FEWEST_PER_GROUP, most // data.groups.n_groups)
    return rows[cap_groups(data.groups.index[rows], per_group, 0)]


def quick_rows(data: Prepared, rows: np.ndarray) -> np.ndarray:
    return _few_of_each_group(data, rows, _QUICK_ROWS)


def quick_audit(numbers: np.ndarray, data: Prepared, rows: np.ndarray) -> AuditReport:
    """One cross-fitted round. `numbers` are those of `rows`."""
    groups = data.groups.take(rows)
    return measure_folds(numbers, groups, cross_fit(groups, len(rows), _QUICK_FOLDS, 0), 0)


def quick_look(data: Prepared, rows: np.ndarray) -> AuditReport:
    """Roughly what these uncensored rows leak."""
    rows = _few_of_each_group(data, rows, min(_QUICK_ROWS, _QUICK_CELLS // data.encoding.width))
    return quick_audit(data.features[rows], data, rows)


def find_proxies(data: Prepared) -> list[Proxy]:
    rows = quick_rows(data, data.split.all)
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
        scores = task_scores(data, data.features, [data.features[test]])
        task = _task(data, data.features, scores, test, thorough)
    figures = Figures(with_decisions(report, data, scores, test), 1.0, task)
    return figures, dict(zip(["scores"], scores, strict=False))


def _task(
    data: Prepared, codes: np.ndarray, scores: list[np.ndarray], part: np.ndarray, thorough: bool
) -> TaskFigures | None:
    if not scores:
        return None
    figures = task_on(data, scores[0], part)
    return with_classifiers(figures, data, codes, part) if thorough else figures


def measure_uncensored(spec: RunSpec, data: Prepared) -> Figures:
    """Like the baseline, but by the very audit that a censor gets."""
    released = Released(data.features, None, data.features.__getitem__, None)
    return measure_released(replace(spec, threshold=None, result_only=True), data, released)[1]


def audited_rows(data: Prepared, part: np.ndarray) -> AuditRows:
    """One part of the rows, with the training rows known to the adversaries."""
    return AuditRows.of(data.groups.index, part, data.split.training, 0)


def audit_sample(
    codes: np.ndarray, data: Prepared, rows: AuditRows, seed: int, thorough: bool
) -> AuditReport:
    """`codes` has one row for each of `rows`."""
    groups, adversaries = data.groups.take(rows.all), THOROUGH if thorough else STANDARD
    return measure(codes, groups, rows.n_scored, seed, adversaries, is_sampled=rows.is_sampled)


def audit_test_rows(
    numbers: np.ndarray, data: Prepared, rows: AuditRows, spec: RunSpec
) -> AuditReport:
    """Of a file. `numbers` has one row for each of `rows`."""
    with progress.span(0, 0.9):
        report = audit_sample(numbers, data, rows, spec.seed, spec.thorough)
    if data.outcomes is None:
        return report
    scored, known = slice(rows.n_scored), slice(rows.n_scored, None)
    with progress.span(0.9, 1):
        scores = fit_scorer(data, numbers[known], rows.all[known])(numbers[scored])
    return with_decisions(report, data, [scores], rows.all[scored])


def add_training_rows(
    report: AuditReport, numbers: np.ndarray, data: Prepared, rows: AuditRows, spec: RunSpec
) -> AuditReport:
    own, adversaries = slice(rows.n_scored, None), THOROUGH if spec.thorough else STANDARD
    groups = data.groups.take(rows.all[own])
    return with_training_rows(report, numbers[own], groups, spec.seed, adversaries)


def audit_alone(column: np.ndarray, groups: Groups, n_scored: int) -> AuditReport:
    """What one uncensored column gives away."""
    return measure_briefly(column, groups, n_scored, 0, [TREES])


def with_decisions(
    report: AuditReport, data: Prepared, scores: list[np.ndarray], part: np.ndarray
) -> AuditReport:
    if not scores:
        return report
    learned_from = min(len(data.split.training), report.adversary_rows)
    return report.including(decision_contests(scores[0], data.groups.take(part), learned_from))


def with_certificate(
    report: AuditReport, data: Prepared, cells: np.ndarray, part: np.ndarray
) -> AuditReport:
    counts = cell_counts(cells[part].argmax(axis=1), data.groups.take(part), cells.shape[1])
    return replace(report, cells=counts.tolist())


def audit_untouched(
    numbers: np.ndarray, data: Prepared, rows: np.ndarray, spec: RunSpec
) -> AuditReport:
    """No censor has learned from any row, so all are scored. `numbers` are those of `rows`."""
    adversaries = THOROUGH if spec.thorough else STANDARD
    report = measure(numbers, data.groups.take(rows), len(rows), spec.seed, adversaries)
    if data.outcomes is None:
        return report
    # The task model never sees the groups, so the rows that it learned from can be scored too.
    return with_decisions(report, data, [fit_scorer(data, numbers, rows)(numbers)], rows)


def untouched_rows(data: Prepared) -> np.ndarray:
    return AuditRows.of(data.groups.index, data.split.all, data.split.all[:0], 0).all


def carried_numbers(data: Prepared, rows: np.ndarray) -> list[np.ndarray]:
    """For each carried column, what it shows of these rows."""
    dataset, groups = data.dataset, data.groups.take(rows)
    return [
        as_written(
            cells.iloc[rows], dataset.carried_values[name].iloc[rows], dataset.carried_texts, groups
        )
        for name, cells in dataset.carried.items()
    ]


def measure_released(
    spec: RunSpec, data: Prepared, released: Released
) -> tuple[Figures | None, Figures, dict[str, np.ndarray]]:
    """The validation and test figures, and the arrays that the pages draw from."""
    split, codes = data.split, released.codes
    releases = [codes[split.test], codes[split.validation]]
    if released.again is not None:
        releases.append(released.again)
    with progress.span(0, 0.1):
        scores = task_scores(data, codes, releases)

    def audit(part: np.ndarray, thorough: bool) -> AuditReport:
        sample = audited_rows(data, part)
        rows = untouched_rows(data) if released.is_untouched else sample.all
        numbers = np.hstack([codes[rows], *released.carried(rows)])
        if released.is_untouched:
            return audit_untouched(numbers, data, rows, spec)
        return audit_sample(numbers, data, sample, spec.seed, thorough)

    def figures(part: np.ndarray, report: AuditReport | None, number: int) -> Figures:
        thorough, own = spec.thorough and part is split.test, scores[number : number + 1]
        report = report or audit(part, thorough)
        if report.rows <= len(part):  # a cross-fitted audit of more rows needs no such help
            report = with_decisions(report, data, own, part)
        if released.is_certified:
            report = with_certificate(report, data, codes, part)
        some, kept = part[:_MOST_ROWS], None
        if released.restore:
            kept = variance_kept(data.features[some], released.restore(some))
        return Figures(report.at(spec.threshold), kept, _task(data, codes, own, part, thorough))

    middle = 0.1 if spec.result_only or released.validation_report else 0.5
    with progress.span(0.1, middle):
        validation = (
            None if spec.result_only else figures(split.validation, released.validation_report, 1)
        )
    with progress.span(middle, 1):
        test = figures(split.test, None, 0)

    arrays = {"codes": codes[data.sample_rows]}
    arrays |= dict(zip(["scores", "scores again"], scores[::2], strict=False))
    if released.restore:
        arrays["restored"] = released.restore(data.sample_rows)
    return validation, test, arrays
