"""From a table to the columns that the repairer works on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from fairviz import progress
from fairviz.censors.repair.coarsening import Coarsening, coarsened, find_coarsening, pooling
from fairviz.censors.repair.inputs import needed_inputs
from fairviz.censors.repair.labels import LabelColumn
from fairviz.censors.repair.rules import Rules
from fairviz.censors.repair.training_table import TrainingTable

_LONG_TAIL = 0.05  # of a column's cells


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
