"""The third step, and the one place where a release is attacked and its figures put together."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.prepared import Prepared
from fairviz.evaluation.attackers.panel import STANDARD, THOROUGH
from fairviz.evaluation.audit import attack_snapshots
from fairviz.evaluation.bounds import cell_counts
from fairviz.evaluation.contests import ContestCurve, decision_contests
from fairviz.evaluation.curve import LeakCurve
from fairviz.evaluation.folds import MOST_ROWS, AuditRows
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.wording import coverage
from fairviz.model.release import TRAINED_ON, Release
from fairviz.pipeline.costs import Costing, analyse
from fairviz.pipeline.snapshots import features_of, numbers_of, snapshots_of
from fairviz.pipeline.task_model import learning_rows, with_classifiers
from fairviz.store.figures import Analysis, Costs, FigureCurve, Figures, Slider

# Picking columns one at a time gains far less from luck than the best of this many sets would.
_MOST_COLUMN_SETS = 2**12


@dataclass(frozen=True)
class Effort:
    seed: int = 0
    is_thorough: bool = False
    task_model: Any = None  # a scikit-learn estimator, in place of ours
    most_rows: int = MOST_ROWS  # that are attacked


@dataclass(frozen=True)
class Evidence:
    """All that is known of one release."""

    figures: Figures  # at full strength, if it has several
    arrays: dict[str, np.ndarray]  # that the pages draw from
    samples: dict[str, pd.DataFrame] = field(default_factory=dict)  # by their file's suffix
    slider: Slider | None = None
    baseline: "Evidence | None" = None  # of its strength 0, if that is the data as it was
    analysis: Analysis | None = None

    def at(self, limit: float, choices: int) -> Figures:
        """Judged against the limit, with any slider moved there."""
        slider = self.slider
        figures = slider.figures(slider.step_for(limit, choices)) if slider else self.figures
        return replace(figures, audit=figures.audit.at(limit, choices))


def measure(
    release: Release, data: Prepared, effort: Effort, redrawn: Release | None = None
) -> Evidence:
    """`redrawn` is from `redraw`."""
    costing = Costing(release, data, effort.task_model, redrawn)
    with progress.span(0, 0.15):
        costs = costing.curve()
    arrays, samples = _arrays(costing), _samples(release, data)
    analysis = analyse(release, data, costing.strengths)
    is_altered = release.starts_untouched and _is_altered(costs.at(0))
    with progress.span(0.15, 0.7 if is_altered else 1):
        leaks = _with_decisions(leak_curve(release, data, effort), costing).in_fixed_order()
    if not release.has_strengths:
        figures = Figures.of(_with_certificate(leaks.start, release, data), costs.at(0))
        if effort.is_thorough:
            figures = _with_classifiers(figures, release, data)
        return Evidence(figures, arrays, samples, analysis=analysis)

    baseline = None
    if is_altered:
        with progress.span(0.7, 1):
            baseline = measure(release.at(0), data, effort)
    elif release.starts_untouched:
        scores = {} if data.outcomes is None else {"scores": costing.scores(0)}
        baseline = Evidence(Figures.of(leaks.start, costs.at(0)), scores)
    curve = FigureCurve(leaks=leaks, **vars(costs))
    slider = Slider(curve, release.starts_untouched, baseline.figures if baseline else None)
    figures = slider.figures(len(costing.strengths) - 1)
    return Evidence(figures, arrays, samples, slider, baseline, analysis)


def leak_curve(release: Release, data: Prepared, effort: Effort) -> LeakCurve:
    rows = AuditRows.of(data.groups, data.split.all, most=effort.most_rows)
    is_trained = np.isin(rows.all, data.split.seen) if release.holds_rows_out else None
    adversaries = THOROUGH if effort.is_thorough else STANDARD
    snapshots = snapshots_of(release, data, rows.all)
    curve = attack_snapshots(snapshots, rows, effort.seed, adversaries, is_trained)
    # The scored rows helped to pick the columns that stay, so the bounds cover every such pick.
    n_sets = 1 if release.is_untouched else np.clip(release.column_sets, 1, _MOST_COLUMN_SETS)
    covered = coverage(data.groups.names, data.small_groups, is_censored=not release.is_untouched)
    return replace(curve, start=replace(curve.start, column_sets=int(n_sets), coverage=covered))


def _is_altered(costs: Costs) -> bool:
    return bool(costs.changes and (costs.changes.cells or costs.changes.dropped))


def _with_decisions(leaks: LeakCurve, costing: Costing) -> LeakCurve:
    """The task model counts as an attacker too."""
    data = costing.data
    if data.outcomes is None:
        return leaks
    groups, learned_from = data.groups.take(data.costed_rows), leaks.start.adversary_rows
    steps = (
        [
            replace(each, scored_rows=len(groups.index))
            for each in decision_contests(costing.scores(strength), groups, learned_from)
        ]
        for strength in costing.strengths
    )
    return leaks.including([ContestCurve.of(own) for own in zip(*steps, strict=True)])


def _with_certificate(report: AuditReport, release: Release, data: Prepared) -> AuditReport:
    """It is a proof, which only rows that the censor never saw can give."""
    is_beside_others = release.carried.columns.drop(TRAINED_ON, errors="ignore").size
    if release.cell_numbers is None or is_beside_others:
        return report
    cells, groups = release.cell_numbers[data.split.test], data.groups.take(data.split.test)
    n_cells = max(release.after.shape[1], release.cell_numbers.max() + 1)
    counts = cell_counts(cells, groups, n_cells).tolist()
    # Topics are many, which loosens a certificate, so they are judged like any column of labels.
    return replace(report, cells=counts, needs_certificate=not release.topic_columns)


def _with_classifiers(figures: Figures, release: Release, data: Prepared) -> Figures:
    if figures.task is None:
        return figures
    rows = np.r_[learning_rows(data), data.split.test]
    numbers = numbers_of(release, data, release.output(rows, 1))
    return replace(figures, task=with_classifiers(figures.task, data, numbers))


def _arrays(costing: Costing) -> dict[str, np.ndarray]:
    """With several strengths, each array holds both versions of its rows."""
    release, data = costing.release, costing.data
    output = release.versions(data.sample_rows)[0]
    shown = {"restored": features_of(release, data, output)}
    if release.original is None:
        shown["codes"] = output.to_numpy()
    arrays = {
        name: np.asarray(rows, np.float32) for name, rows in shown.items() if rows is not None
    }
    scores = {}
    if data.outcomes is not None:
        scores["scores"] = costing.score_table
        if costing.redrawn:
            scores["scores again"] = costing.redrawn_score_table
    if not release.has_strengths:
        return arrays | {name: table[0, 0] for name, table in scores.items()}
    arrays = {name: np.array(np.split(rows, 2)) for name, rows in arrays.items()}
    arrays["levels"] = release.levels[data.costed_rows]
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
