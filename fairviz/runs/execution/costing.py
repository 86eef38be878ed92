"""What a release costs: the detail that it loses, the cells that it changes, and the target."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.prepared import Prepared
from fairviz.data.spelling import cells_differ
from fairviz.evaluation.curve import STRENGTHS
from fairviz.evaluation.parallel import side_by_side
from fairviz.evaluation.task import TaskFigures
from fairviz.runs.execution.showing import features_of, numbers_of
from fairviz.runs.execution.task_model import TaskRows, fit_scorer, learning_rows, task_on
from fairviz.runs.release.release import Release
from fairviz.runs.results import Changes
from fairviz.runs.slider import TASK_STRENGTHS, CostCurve, blended_scores

_MOST_ROWS = 20_000  # compared with the original, or used to pick a fit


@dataclass(frozen=True)
class Costing:
    release: Release
    data: Prepared
    task_model: Any = None  # a scikit-learn estimator, in place of ours
    redrawn: Release | None = None  # of the test rows, from another key

    @property
    def strengths(self) -> np.ndarray:
        return STRENGTHS if self.release.has_strengths else STRENGTHS[-1:]

    @property
    def validation_rows(self) -> np.ndarray:
        return self.data.split.validation[:_MOST_ROWS]

    def curve(self, rows: np.ndarray) -> CostCurve:
        """Of the test or the validation rows, at each of `strengths`."""
        some = rows[:_MOST_ROWS]
        return CostCurve(
            kept=self._kept(some), tasks=self._tasks(rows), changes=self._changes(some)
        )

    def scores(self, rows: np.ndarray, strength: float) -> np.ndarray:
        """(rows, outcomes), of rows that the task model learns from or is tested on."""
        return _at(self.score_table(rows), self.release.levels[rows], strength)

    def score_table(self, rows: np.ndarray) -> np.ndarray:
        """(task models, versions, rows, outcomes)."""
        return self._scores[0][:, :, self._places[rows]]

    @property
    def redrawn_score_table(self) -> np.ndarray:
        return self._scores[1]

    @cached_property
    def scored_rows(self) -> np.ndarray:
        training = self.data.split.training[:_MOST_ROWS]
        parts = learning_rows(self.data), training, self.validation_rows, self.data.split.test
        return np.unique(np.concatenate(parts))

    @cached_property
    def _places(self) -> np.ndarray:
        """Each row's, among `scored_rows`."""
        places = np.full(len(self.release), -1)
        places[self.scored_rows] = np.arange(len(self.scored_rows))
        return places

    @cached_property
    def _scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of `scored_rows`, and those of the redrawn rows."""
        release, data, n_rows = self.release, self.data, len(self.scored_rows)
        output = release.versions(self.scored_rows)[0]
        n_own, n_versions = len(output), len(output) // n_rows
        if self.redrawn:  # together, so that one encoding serves both
            output = pd.concat([output, self.redrawn.versions(np.arange(len(self.redrawn)))[0]])
        shown = TaskRows(numbers_of(release, data, output), lambda: release.values(output))

        learn, strengths = learning_rows(data), TASK_STRENGTHS if release.has_strengths else (0,)

        def scores_of_model(strength: float) -> np.ndarray:
            lines = self._places[learn] + n_rows * (release.levels[learn] < strength)
            return fit_scorer(data, shown.take(lines), learn, self.task_model)(shown)

        jobs = [partial(scores_of_model, strength) for strength in strengths]
        found = side_by_side(jobs, [1] * len(jobs))
        own, redrawn = np.split(np.array(found, np.float32), [n_own], axis=1)
        shape = len(strengths), n_versions, -1, own.shape[2]
        return own.reshape(shape), redrawn.reshape(shape)

    def _tasks(self, rows: np.ndarray) -> list[TaskFigures | None]:
        if self.data.outcomes is None:
            return [None] * len(self.strengths)
        table, levels = self.score_table(rows), self.release.levels[rows]
        return [task_on(self.data, _at(table, levels, each), rows) for each in self.strengths]

    def _kept(self, rows: np.ndarray) -> list[float | None]:
        output, lines = self.release.versions(rows)
        if (restored := features_of(self.release, self.data, output)) is None:
            return [None] * len(self.strengths)
        errors = np.square(restored - self.data.features[lines]).mean(axis=1, dtype=float)
        variance = self.data.features[rows].var(axis=0, dtype=float).mean() or 1.0
        return [float(1 - errors[own].mean() / variance) for own in self._lines(rows)]

    def _changes(self, rows: np.ndarray) -> list[Changes | None]:
        release = self.release
        if release.original is None or self.data.dataset.kind == "text":
            return [None] * len(self.strengths)
        output, lines = release.versions(rows)
        after, differs = release.own_cells(output, lines), {}
        embedded = [name for name in self.data.dataset.text_columns if name not in release.texts]
        names = self.data.dataset.features.columns.drop(embedded)
        for name in names.intersection(after.columns):
            before = release.cells(name) if release.cells else release.original[name]
            differs[name] = cells_differ(before.iloc[lines], after[name])
        table, dropped = pd.DataFrame(differs), [name for name in names if name not in after]
        groups = self.data.groups.take(rows)
        return [
            Changes.of(table.iloc[own], dropped, release.coarsened, groups)
            for own in self._lines(rows)
        ]

    def _lines(self, rows: np.ndarray) -> list[np.ndarray]:
        """For each strength, which of these rows' versions are given."""
        if not self.release.has_strengths:
            return [np.arange(len(rows))]
        levels = self.release.levels[rows]
        return [np.arange(len(rows)) + len(rows) * (levels < each) for each in self.strengths]


def _at(table: np.ndarray, levels: np.ndarray, strength: float) -> np.ndarray:
    return blended_scores(table, levels, strength) if len(table) > 1 else table[0, 0]
