"""From a table to the columns that the repairer works on, and back to rows that obey its rules."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2

from fairviz import progress
from fairviz.censors.repair.coarsening import Coarsening, coarsened, find_coarsening, pooling
from fairviz.censors.repair.repairer import Predictions, Repairer
from fairviz.censors.repair.rules import Rules
from fairviz.censors.repair.screening import coarse_tokens, dependence
from fairviz.censors.repair.tokens import LabelColumn
from fairviz.censors.repair.training_table import TrainingTable

_LONG_TAIL = 0.05  # of a column's cells

_BY_CHANCE = 0.002  # that a column which says nothing is taken for an input

_ATTEMPTS = 4
_STRIDE = 0.381966  # from one attempt's draws to the next; it spreads them most evenly


@dataclass(frozen=True)
class Preparation:
    """Columns are known by their number."""

    rules: Rules = field(default_factory=Rules)
    coarsenings: list[Coarsening] = field(default_factory=list)
    durations: list[int] = field(default_factory=list)  # the columns that are counted in seconds
    inputs: list[int] | None = None  # the columns that the repairer sees, if not all

    def basis(self, table: pd.DataFrame) -> pd.DataFrame:
        return coarsened(self.rules.basis(table), self.coarsenings)

    def descriptions(self, names: list[Any]) -> dict[Any, str]:
        """What is done to each column that is made coarser."""
        derived = {each.result for each in self.rules.derived}
        found: dict[Any, str] = {}
        for each in self.coarsenings:
            if not each.is_dropping:
                part = "partly " if each.column in derived else ""
                text = part + each.text(each.column in self.durations)
                found.setdefault(names[each.column], text)
        return found


def prepare_table(data: TrainingTable, threshold: float) -> tuple[Preparation, TrainingTable]:
    """Also the training rows with the preparation done."""
    allowed = data.tolerance(threshold)
    rules = Rules.find(
        data.table, data.fixed, lambda *rest: data.unseen_leak_of_rest(*rest) > allowed
    )
    fixed = sorted({*data.fixed, *rules.frozen(data.fixed)})
    coarsenings = []
    for number, (_, values) in enumerate(rules.basis(data.table).items()):
        progress.report(0)
        if number not in fixed and data.unseen_leak(values) > allowed:
            coarsenings.append(find_coarsening(number, values, data.groups, data.unseen_leak))
    durations = [number for number, dtype in enumerate(data.table.dtypes) if dtype.kind in "Mm"]
    preparation, seen = Preparation(rules, coarsenings, durations), data
    if rules.derived or coarsenings or fixed != data.fixed:
        seen = data.with_table(preparation.basis(data.table), fixed)
    if poolings := list(_poolings(seen)):
        preparation = replace(preparation, coarsenings=coarsenings + poolings)
        seen = data.with_table(preparation.basis(data.table), fixed)
    return replace(preparation, inputs=needed_inputs(seen)), seen


def _poolings(data: TrainingTable) -> Iterator[Coarsening]:
    """A repair replaces the labels that it may not store. Where they are many, it says so."""
    for number in data.telling:
        column, values = data.schema.columns[number], data.table.iloc[:, number]
        if isinstance(column, LabelColumn) and column.labels:
            n_unstored = values.count() - column.label_counts.sum()
            if n_unstored > _LONG_TAIL * len(values):
                yield pooling(number, values, data.groups)


def needed_inputs(data: TrainingTable) -> list[int]:
    """The repaired columns, and those that help to predict them, the groups or the target."""
    repaired, others, people = data.telling, data.harmless, data.groups.first_of_each_unit()
    schema, tokens = data.schema.take(others), data.tokens[people][:, others]
    questions, is_needed = list(_things_to_predict(data)), np.zeros(len(others), bool)
    for labels in questions:
        statistic, freedom = dependence(schema, tokens, labels[people])
        is_needed |= chi2.sf(statistic, freedom) < _BY_CHANCE / len(questions)
    inputs = sorted(
        [*repaired, *(n for n, needed in zip(others, is_needed, strict=True) if needed)]
    )
    if data.screen.leak(inputs) < data.screen.leak(data.all_columns) - data.luck:
        return data.all_columns  # some say something only together
    return inputs


def _things_to_predict(data: TrainingTable) -> Iterator[np.ndarray]:
    groups = data.groups
    yield groups.index
    if data.target:
        yield data.target.classes + 1
    for number in data.telling:
        cells = coarse_tokens(data.schema.columns[number], data.tokens[:, number])
        yield cells
        yield cells * groups.n_groups + groups.index


@dataclass(frozen=True)
class Procedure:
    repairer: Repairer | None
    preparation: Preparation

    @property
    def n_draws(self) -> int:
        return self.repairer.n_draws if self.repairer else 1

    def carry_out(
        self,
        table: pd.DataFrame,
        groups: np.ndarray | None,
        draws: np.ndarray,
        strength: float,
        guesses: Predictions | None = None,
    ) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
        """The rows before and after they are repaired, and their levels."""
        rules, basis = self.preparation.rules, self.preparation.basis(table)
        before = rules.restore(table, basis)
        if self.repairer is None or table.empty:
            return before, before, np.ones(len(table))

        repaired, levels = self._repair(basis, groups, draws, strength, guesses)
        after = rules.restore(table, repaired)
        broken = np.flatnonzero(rules.newly_broken(before, after))
        for _ in range(_ATTEMPTS - 1):
            if not len(broken):
                break
            # The first two draws place the row, and must stay.
            draws = np.c_[draws[:, :2], (draws[:, 2:] + _STRIDE) % 1].astype(draws.dtype)
            own_groups = None if groups is None else groups[broken]
            own_guesses = guesses and guesses.take(broken)
            repaired, _ = self._repair(
                basis.iloc[broken], own_groups, draws[broken], 1, own_guesses
            )
            again = rules.restore(table.iloc[broken], repaired)
            after = _with_rows(after, broken, again)
            broken = broken[rules.newly_broken(before.iloc[broken], again)]
        return before, _with_rows(after, broken, before.iloc[broken]), levels

    def _repair(
        self,
        basis: pd.DataFrame,
        groups: np.ndarray | None,
        draws: np.ndarray,
        strength: float,
        guesses: Predictions | None,
    ) -> tuple[pd.DataFrame, np.ndarray]:
        assert self.repairer
        inputs = self.preparation.inputs or list(range(basis.shape[1]))
        repaired, levels = self.repairer.repair(
            basis.iloc[:, inputs], groups, draws, strength, guesses
        )
        result = basis.copy(deep=False)
        for number in self.repairer.repaired:
            result.isetitem(inputs[number], repaired.iloc[:, number].array)
        return result, levels


def _with_rows(table: pd.DataFrame, rows: np.ndarray, others: pd.DataFrame) -> pd.DataFrame:
    if not len(rows):
        return table
    order = np.arange(len(table))
    order[rows] = len(table) + np.arange(len(rows))
    return pd.concat([table, others]).iloc[order]
