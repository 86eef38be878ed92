"""The one place where a release is attacked, and its figures are put together."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.prepared import Prepared
from fairviz.evaluation.attackers.panel import STANDARD, THOROUGH, Adversary
from fairviz.evaluation.audit import AuditRows, attack, attack_briefly
from fairviz.evaluation.certificate import cell_counts
from fairviz.evaluation.contests import decision_contests
from fairviz.evaluation.curve import STRENGTHS, LeakCurve
from fairviz.evaluation.curve_audit import BothVersions, attack_strengths
from fairviz.evaluation.report import AuditReport
from fairviz.runs.execution.analysing import analyse
from fairviz.runs.execution.costing import Costing
from fairviz.runs.execution.outlook import few_of_each_group
from fairviz.runs.execution.showing import features_of, numbers_of, reading_of
from fairviz.runs.execution.task_model import learning_rows, with_classifiers
from fairviz.runs.release.release import TRAINED_ON, Release
from fairviz.runs.results import Analysis, Costs, Figures
from fairviz.runs.slider import FigureCurve, Slider

_BRIEF_CELLS = 1_500_000
_FEW_COLUMN_SETS = 2**12  # with more, the test rows alone give narrower bounds


@dataclass(frozen=True)
class Effort:
    seed: int = 0
    is_thorough: bool = False
    is_brief: bool = False  # enough to show a raw leak, and too little for a verdict
    task_model: Any = None  # a scikit-learn estimator, in place of ours

    @property
    def adversaries(self) -> tuple[Adversary, ...]:
        return THOROUGH if self.is_thorough else STANDARD


@dataclass(frozen=True)
class Evidence:
    """All that is known of one release."""

    test: Figures  # at full strength, if it has several
    validation: Costs
    arrays: dict[str, np.ndarray]  # that the pages draw from
    samples: dict[str, pd.DataFrame] = field(default_factory=dict)  # by their file's suffix
    slider: Slider | None = None
    baseline: "Evidence | None" = None  # of its strength 0, if that is the data as it was
    analysis: Analysis | None = None


def measure(
    release: Release, data: Prepared, effort: Effort, redrawn: Release | None = None
) -> Evidence:
    """`redrawn` holds the test rows from another key, to count the decisions that luck makes."""
    costing = Costing(release, data, effort.task_model, redrawn)
    with progress.span(0, 0.15):
        test, validation = costing.curve(data.split.test), costing.curve(costing.validation_rows)
    arrays, samples = _arrays(costing), _samples(release, data)
    analysis = None if effort.is_brief else analyse(release, data, costing.strengths)
    if not release.has_strengths:
        with progress.span(0.15, 1):
            figures = Figures.of(_audit(costing, effort), test.at(0))
        if effort.is_thorough:
            figures = _with_classifiers(figures, release, data)
        return Evidence(figures, validation.at(0), arrays, samples, analysis=analysis)

    is_altered = release.starts_untouched and _is_altered(test.at(0))
    with progress.span(0.15, 0.7 if is_altered else 1):
        leaks, unchanged = _audit_strengths(costing, effort)
    baseline = None
    if is_altered:
        with progress.span(0.7, 1):
            baseline = measure(release.at(0), data, effort)
    elif release.starts_untouched:
        scores = {} if data.outcomes is None else {"scores": costing.scores(data.split.test, 0)}
        baseline = Evidence(Figures.of(unchanged, test.at(0)), validation.at(0), scores)
    curve = FigureCurve(leaks=leaks, kept=test.kept, tasks=test.tasks, changes=test.changes)
    slider = Slider(
        validation, curve, release.starts_untouched, baseline.test if baseline else None
    )
    last = len(STRENGTHS) - 1
    return Evidence(
        slider.figures(last), validation.at(last), arrays, samples, slider, baseline, analysis
    )


def _is_altered(costs: Costs) -> bool:
    return bool(costs.changes and (costs.changes.cells or costs.changes.dropped))


def _audit(costing: Costing, effort: Effort) -> AuditReport:
    release, data, split = costing.release, costing.data, costing.data.split
    scored, known, column_sets = split.test, split.seen, 1
    if effort.is_brief:
        known = few_of_each_group(data, split.training, _BRIEF_CELLS // data.encoding.width)
    elif release.is_untouched:  # no censor has learned from any row, so all are scored alike
        scored, known = split.all, split.all[:0]
    elif 0 < release.column_sets <= _FEW_COLUMN_SETS:  # likewise, with bounds that cover every set
        scored, known, column_sets = split.all, split.all[:0], release.column_sets
    rows = AuditRows.of(data.groups.index, scored, known, 0)
    reading, groups = reading_of(release, data, rows.all), data.groups.take(rows.all)
    if effort.is_brief:
        report = attack_briefly(reading, groups, rows.n_scored, effort.seed, effort.adversaries)
    else:
        report = attack(
            reading,
            groups,
            rows.n_scored,
            effort.seed,
            effort.adversaries,
            is_sampled=rows.is_sampled,
            judges_known=len(known) > 0,
        )
    report = replace(report, column_sets=column_sets)
    (report,) = _with_decisions([report], costing, [1], is_pooled=not len(known))
    if (
        release.cell_numbers is None
        or release.carried.columns.drop(TRAINED_ON, errors="ignore").size
    ):
        return report
    cells, groups = release.cell_numbers[split.test], data.groups.take(split.test)
    n_cells = max(release.after.shape[1], release.cell_numbers.max() + 1)
    counts = cell_counts(cells, groups, n_cells).tolist()
    # Topics are many, which loosens a certificate, so they are judged like any column of labels.
    return replace(report, cells=counts, needs_certificate=not release.topic_columns)


def _audit_strengths(costing: Costing, effort: Effort) -> tuple[LeakCurve, AuditReport]:
    """Also the audit of strength 0 on all rows alike."""
    release, data = costing.release, costing.data
    rows = AuditRows.of(data.groups.index, data.split.test, data.split.seen, 0)
    found = attack_strengths(
        BothVersions(reading_of(release, data, rows.all), release.levels[rows.all]),
        data.groups.take(rows.all),
        rows.n_scored,
        effort.seed,
        effort.adversaries,
        is_sampled=rows.is_sampled,
    )
    reports = _with_decisions(found.reports, costing, STRENGTHS, is_pooled=False)
    (unchanged,) = _with_decisions([found.unchanged], costing, [0], is_pooled=True)
    return LeakCurve.of(reports).in_fixed_order(), unchanged


def _with_decisions(
    reports: list[AuditReport], costing: Costing, strengths: Iterable[float], *, is_pooled: bool
) -> list[AuditReport]:
    """The task model never sees the groups, so the rows that it learned from can be scored too."""
    data = costing.data
    if data.outcomes is None:
        return reports
    rows = costing.scored_rows if is_pooled else data.split.test
    groups = data.groups.take(rows)
    learned_from = min(len(data.split.training), reports[0].adversary_rows)
    return [
        report.including(decision_contests(costing.scores(rows, strength), groups, learned_from))
        for report, strength in zip(reports, strengths, strict=True)
    ]


def _with_classifiers(figures: Figures, release: Release, data: Prepared) -> Figures:
    if figures.task is None:
        return figures
    rows = np.r_[learning_rows(data), data.split.test]
    numbers = numbers_of(release, data, release.output(rows, 1))
    return replace(figures, task=with_classifiers(figures.task, data, numbers))


def _arrays(costing: Costing) -> dict[str, np.ndarray]:
    """With several strengths, each array holds both versions of its rows."""
    release, data, test = costing.release, costing.data, costing.data.split.test
    output = release.versions(data.sample_rows)[0]
    shown = {"restored": features_of(release, data, output)}
    if release.original is None:
        shown["codes"] = output.to_numpy()
    arrays = {
        name: np.asarray(rows, np.float32) for name, rows in shown.items() if rows is not None
    }
    scores = {}
    if data.outcomes is not None:
        scores["scores"] = costing.score_table(test)
        if costing.redrawn:
            scores["scores again"] = costing.redrawn_score_table
    if not release.has_strengths:
        return arrays | {name: table[0, 0] for name, table in scores.items()}
    arrays = {name: np.array(np.split(rows, 2)) for name, rows in arrays.items()}
    arrays["levels"] = release.levels[test]
    if costing.redrawn:
        arrays["levels again"] = costing.redrawn.levels
    return arrays | scores


def _samples(release: Release, data: Prepared) -> dict[str, pd.DataFrame]:
    """The first test rows, where the table itself is returned, and every row's topics."""
    if release.original is None:
        return {}
    tables = {"": release.after} | ({"-before": release.before} if release.has_strengths else {})
    columns = data.dataset.features.columns
    samples = {name: table.iloc[data.sample_rows].filter(columns) for name, table in tables.items()}
    if release.topic_columns:
        samples["-topics"] = release.after[release.topic_columns]
    return samples
