"""From a table to the columns that the repairer works on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2

from fairviz import progress
from fairviz.censors.repair.coarsening import Coarsening, coarsened, find_coarsening, pooling
from fairviz.censors.repair.open_dates import usual_open_dates, with_open_dates, without_open_dates
from fairviz.censors.repair.rules import Rules
from fairviz.censors.repair.screening import coarse_tokens, dependence
from fairviz.censors.repair.tokens import LabelColumn
from fairviz.censors.repair.training_table import TrainingTable
from fairviz.data.columnwise import Columns, columns_of, table_of

_LONG_TAIL = 0.05  # of a column's cells
_UNEVEN_TAIL = 0.02  # between two groups' shares of it, which is a point of leakage

_BY_CHANCE = 0.002  # that a column which says nothing is taken for an input


@dataclass(frozen=True)
class Preparation:
    """Columns are known by their number."""

    rules: Rules = field(default_factory=Rules)
    coarsenings: list[Coarsening] = field(default_factory=list)
    durations: list[int] = field(default_factory=list)  # the columns that are counted in seconds
    inputs: list[int] | None = None  # the columns that the repairer sees, if not all
    open_dates: list[str] | None = None  # each column's usual one; an older repair knows of none
    # Done last, to the labels that the repairer left since it does not hold them.
    last_poolings: list[Coarsening] | None = None
    is_by_person: bool = False  # the repairer sees only what is fixed for a person

    def plain(self, table: Columns) -> Columns:
        return table if self.open_dates is None else without_open_dates(table)

    def finished(self, table: Columns, original: Columns) -> Columns:
        """From plain rows, repaired or not, to those that are handed over."""
        table = coarsened(table, self.last_poolings or [])
        return with_open_dates(table, original, self.open_dates) if self.open_dates else table

    def basis(self, table: Columns) -> Columns:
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
    allowed, open_dates = data.tolerance(threshold), usual_open_dates(data.table)
    original = columns_of(data.table)
    if (plain := without_open_dates(original)) is not original:
        data = data.with_table(table_of(plain, data.table), data.fixed)
    rules = Rules.find(
        data.table,
        data.fixed,
        data.per_person,
        lambda *rest: data.unseen_leak_of_rest(*rest) > allowed,
    )
    fixed = sorted({*data.fixed, *rules.frozen(data.fixed)})
    coarsenings = []
    for number, values in enumerate(rules.basis(plain)):
        progress.report(0)
        if number not in fixed and data.unseen_leak(values) > allowed:
            coarsenings.append(find_coarsening(number, values, data.groups, data.unseen_leak))
    durations = [number for number, dtype in enumerate(data.table.dtypes) if dtype.kind in "Mm"]
    preparation, seen = Preparation(rules, coarsenings, durations, open_dates=open_dates), data
    if rules.derived or coarsenings or fixed != data.fixed:
        seen = data.with_table(table_of(preparation.basis(plain), data.table), fixed)
    if poolings := list(_poolings(seen)):
        preparation = replace(preparation, coarsenings=coarsenings + poolings)
        seen = data.with_table(table_of(preparation.basis(plain), data.table), fixed)
    last = [
        Coarsening(number, common=column.labels)
        for number, column in _telling_labels(seen)
        if pd.to_numeric(pd.Series(column.labels), errors="coerce").hasnans  # numerals stay
    ]
    return replace(preparation, inputs=needed_inputs(seen), last_poolings=last), seen


def _telling_labels(data: TrainingTable) -> Iterator[tuple[int, LabelColumn]]:
    for number in data.telling:
        if isinstance(column := data.schema.columns[number], LabelColumn) and column.labels:
            yield number, column


def _poolings(data: TrainingTable) -> Iterator[Coarsening]:
    """Labels that are too rare to store are repaired as one, if they are many or tell the group."""
    for number, column in _telling_labels(data):
        values = data.table.iloc[:, number]
        is_unstored = values.notna() & ~values.isin(column.labels)
        shares = is_unstored.groupby(data.groups.index).mean()
        if is_unstored.mean() > _LONG_TAIL or shares.max() - shares.min() > _UNEVEN_TAIL:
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
