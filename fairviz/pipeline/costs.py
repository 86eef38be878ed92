"""What a release costs: in detail, in cells, to a model of the target, and to a regression."""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.floats import holds_numbers
from fairviz.data.prepared import Prepared
from fairviz.data.writing.spelling import cells_differ
from fairviz.evaluation.curve import STRENGTHS
from fairviz.evaluation.parallel import side_by_side
from fairviz.evaluation.regression import Regression, common_labels, regress
from fairviz.evaluation.task import TaskFigures, neighbours_kept
from fairviz.groups import FEWEST_PEOPLE, stratified_split
from fairviz.model.release import Release
from fairviz.pipeline.snapshots import features_of, numbers_of
from fairviz.pipeline.task_model import TaskRows, fit_scorer, high_outcome, line_of, task_on
from fairviz.store.figures import TASK_STRENGTHS, Analysis, Changes, CostCurve, blended_scores

_MOST_COMPARED = 20_000  # rows, with the original
_MANY_ROWS = 20_000  # from here on, two folds will do
_CLEARLY = 2  # standard errors

_MOST_ROWS = 20_000
_MOST_CLASSES = 6


@dataclass(frozen=True)
class Costing:
    """Of the data's `costed_rows`. Each is scored by a task model that learned from the others."""

    release: Release
    data: Prepared
    task_model: Any = None  # a scikit-learn estimator, in place of ours
    redrawn: Release | None = None  # of the first of those rows, from another key

    @property
    def strengths(self) -> np.ndarray:
        return STRENGTHS if self.release.has_strengths else STRENGTHS[-1:]

    def curve(self) -> CostCurve:
        """At each of `strengths`."""
        some = self._rows[:_MOST_COMPARED]
        return CostCurve(
            kept=self._kept(some),
            tasks=self._tasks(),
            changes=self._changes(some),
            neighbours=self._neighbours(some),
        )

    def scores(self, strength: float) -> np.ndarray:
        """(rows, outcomes)."""
        if not self.release.has_strengths:
            only: np.ndarray = self.score_table[0, 0]
            return only
        return blended_scores(self.score_table, self.release.levels[self._rows], strength)

    @property
    def score_table(self) -> np.ndarray:
        """(task models, versions, rows, outcomes)."""
        return self._scores[0]

    @property
    def redrawn_score_table(self) -> np.ndarray:
        return self._scores[1]

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.data.costed_rows

    @cached_property
    def _fold_numbers(self) -> np.ndarray:
        """Each row's. The folds are alike in their mix of groups and outcomes."""
        assert self.data.outcomes is not None
        groups, n_folds = self.data.groups.take(self._rows), 2 + (len(self._rows) < _MANY_ROWS)
        kinds = self.data.outcomes[self._rows] * groups.n_groups + groups.index
        numbers = np.empty(len(kinds), int)
        for number, rows in enumerate(stratified_split(kinds, [1] * n_folds, 0, groups.units)):
            numbers[rows] = number
        return numbers

    @cached_property
    def _scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of the rows, and those of the redrawn rows."""
        release, data, rows, folds = self.release, self.data, self._rows, self._fold_numbers
        assert data.outcomes is not None
        output = release.versions(rows)[0]
        n_own, n_versions = len(output), len(output) // len(rows)
        fold_of_line, is_labelled = np.tile(folds, n_versions), data.outcomes[rows] >= 0
        if self.redrawn:  # together, so that one encoding serves both
            again, places = self.redrawn.versions(np.arange(len(self.redrawn)))
            output, fold_of_line = pd.concat([output, again]), np.r_[fold_of_line, folds[places]]
        shown = TaskRows(numbers_of(release, data, output), cache(lambda: release.values(output)))
        strengths = TASK_STRENGTHS if release.has_strengths else (0.0,)
        found = np.empty((len(strengths), len(output), len(data.outcome_names)), np.float32)

        def score_fold(model: int, fold: int) -> None:
            learn = np.flatnonzero((folds != fold) & is_labelled)
            lines = learn + len(rows) * (release.levels[rows[learn]] < strengths[model])
            score = fit_scorer(data, shown.take(lines), rows[learn], self.task_model)
            asked = np.flatnonzero(fold_of_line == fold)
            found[model, asked] = score(shown.take(asked))

        jobs = [partial(score_fold, m, f) for m in range(len(strengths)) for f in np.unique(folds)]
        side_by_side(jobs, [1] * len(jobs))
        own, redrawn = np.split(found, [n_own], axis=1)
        shape = len(strengths), n_versions, -1, own.shape[2]
        return own.reshape(shape), redrawn.reshape(shape)

    def _tasks(self) -> list[TaskFigures | None]:
        if self.data.outcomes is None:
            return [None] * len(self.strengths)
        judged = slice(len(self.data.split.test) if self._flatters_own_rows() else None)
        rows, folds = self._rows[judged], self._fold_numbers[judged]
        return [task_on(self.data, self.scores(s)[judged], rows, folds) for s in self.strengths]

    def _flatters_own_rows(self) -> bool:
        """A censor that is told the target can write it into the rows that it is trained on."""
        assert self.data.outcomes is not None
        outcomes, n_test = self.data.outcomes[self._rows], len(self.data.split.test)
        is_right = pd.Series(self.scores(1).argmax(axis=1) == outcomes)[outcomes >= 0]
        unseen, own = is_right[is_right.index < n_test], is_right[is_right.index >= n_test]
        error = np.hypot(unseen.sem(), own.sem())
        return self.release.holds_rows_out and bool(own.mean() - unseen.mean() > _CLEARLY * error)

    def _kept(self, rows: np.ndarray) -> list[float | None]:
        output, lines = self.release.versions(rows)
        if (restored := features_of(self.release, self.data, output)) is None:
            return [None] * len(self.strengths)
        errors = np.square(restored - self.data.features[lines]).mean(axis=1, dtype=float)
        variance = self.data.features[rows].var(axis=0, dtype=float).mean() or 1.0
        return [float(1 - errors[own].mean() / variance) for own in self._lines(rows)]

    def _neighbours(self, rows: np.ndarray) -> list[float]:
        """Only where the rows are given as embeddings, and nothing else."""
        release, data = self.release, self.data
        if not (data.dataset.is_embedding or data.dataset.kind == "text") or release.texts:
            return []
        if release.is_untouched:
            return [1.0] * len(self.strengths)
        is_text = data.dataset.kind == "text"
        original = data.features[rows] if is_text else _vectors(data.dataset.features.iloc[rows])
        given = _vectors(release.values(release.versions(rows)[0]))
        return neighbours_kept(original, given, self._lines(rows))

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


def _vectors(table: pd.DataFrame) -> np.ndarray:
    return table.select_dtypes("number").to_numpy(np.float32, na_value=0)


def analyse(release: Release, data: Prepared, strengths: np.ndarray) -> Analysis | None:
    """None without a target, or where the table itself is not returned."""
    if release.original is None or data.outcomes is None or data.dataset.kind == "text":
        return None
    rows = data.split.all[data.outcomes[data.split.all] >= 0][:_MOST_ROWS]
    people = _people(data)[rows]
    if data.amounts is not None:
        outcomes = [high_outcome(data)]
    elif len(data.outcome_names) == 2:
        outcomes = [1]
    else:
        outcomes = sorted(map(int, common_labels(data.outcomes[rows], people)[:_MOST_CLASSES]))
    if not outcomes:
        return None
    truth = data.outcomes[:, None] == outcomes if data.amounts is None else data.amounts[:, None]

    costed = data.costed_rows[data.outcomes[data.costed_rows] >= 0]
    means = pd.DataFrame(truth[costed]).groupby(data.groups.index[costed]).mean()
    sizes = pd.Series(_people(data)[costed]).groupby(data.groups.index[costed]).nunique()
    return Analysis(
        outcomes,
        _regression(release, data, rows, truth[rows], strengths),
        means[sizes >= FEWEST_PEOPLE].reindex(range(data.groups.n_groups)).to_numpy(float),
        None if data.amounts is None else line_of(data),
    )


def _regression(
    release: Release, data: Prepared, rows: np.ndarray, targets: np.ndarray, strengths: np.ndarray
) -> Regression:
    assert release.original is not None
    carried = _carried(data).iloc[rows].reset_index(drop=True)
    versions = release.original.drop(columns=list(release.texts)), release.before, release.after
    tables = [
        pd.concat([table.iloc[rows].reset_index(drop=True), carried], axis=1) for table in versions
    ]
    first_steps = np.searchsorted(strengths, release.levels[rows], side="right")
    # A carried label can be anything, such as a customer's name, so it is only held fixed.
    unnamed = [name for name, values in carried.items() if not holds_numbers(values)]
    return regress(tables, targets, first_steps, len(strengths), _people(data)[rows], unnamed)


def _carried(data: Prepared) -> pd.DataFrame:
    """Those that a recipient would put in a regression."""
    dataset = data.dataset
    others = [column.name for column in (dataset.target, dataset.ids) if column is not None]
    table = dataset.carried_values.drop(columns=others + dataset.carried_texts, errors="ignore")
    return table.reindex(dataset.features.index)


def _people(data: Prepared) -> np.ndarray:
    """Each row's person, as a number."""
    if data.dataset.ids is not None:
        return pd.factorize(data.dataset.ids)[0]
    people = data.groups.people
    return np.arange(len(data.features)) if people is None else people
