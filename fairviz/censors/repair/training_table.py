"""The rows that a table censor learns from, and what has been measured on them so far."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairviz.censors.repair.coarsening import unseen_leak
from fairviz.censors.repair.screening import Screen, Target, dependence, task_quality
from fairviz.censors.repair.tokens import Schema
from fairviz.data.columnwise import columns_of
from fairviz.data.reading.people import names_a_lasting_fact
from fairviz.evaluation.audit import attack
from fairviz.evaluation.bounds import learning_allowance, standard_error
from fairviz.evaluation.clues import Clue, column_clues, ranks, row_clues
from fairviz.evaluation.cross_rows import Neighbours, total_clues
from fairviz.evaluation.reading import read
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import usefulness
from fairviz.evaluation.verdict import MET
from fairviz.groups import Groups, cap_groups

_MOST_AUDITED_ROWS = 20_000
_FEW_ROWS = 5_000  # below this, more folds are affordable, and worth it
_MARGIN = 3.2  # standard errors
_MARGIN_FOR_PAIRS = 0.3  # more for each e-fold of pairs of groups, since the worst pair counts
_TEST_SHARE = 1 / 3  # a later audit is expected to score this many rows for each one here
_LUCK = 2.5  # standard errors; a column that adds no more to the leak says nothing
_LEAST_LUCK = 0.2  # of that, where columns are repaired on a mere suspicion
# Of leakage: a clue that adds less than the first is never worth a column's detail, and one that
# adds more than the second always is.
_FAINT_CLUE, _STRONG_CLUE = 0.02, 0.05
_CLUES_SHARE = 0.6  # of the room under the limit; independent leaks add roughly in squares
_FEWEST_REPEATED, _SLIPS = 10, 0.01  # people with several rows, and the share whose rows may differ


@dataclass(frozen=True)
class TrainingTable:
    """Columns are known by their number in `table`."""

    names: list[Any]  # all that `fit` was given
    table: pd.DataFrame  # less the kept columns that only identify a row
    groups: Groups
    target: Target | None
    fixed: list[int]  # columns that must stay
    seed: int
    order: np.ndarray  # its rows, as they stood in the table that was given
    shows_units: bool  # an id is released with them
    has_ids: bool  # so people can be known again in a later file
    copies_faint_columns: bool = True  # those whose leak, all together, could be luck
    _audits: dict[frozenset[int], AuditReport] = field(default_factory=dict)

    @cached_property
    def schema(self) -> Schema:
        return Schema.fit(self.table, self.groups.people)

    @cached_property
    def tokens(self) -> np.ndarray:
        if self.table.columns.empty:  # a list of no columns has no length
            return np.empty(self.table.shape, np.int64)
        return self.schema.tokens(columns_of(self.table))[0]

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.schema, self.tokens, self.groups, self.seed)

    def folds_of(self, groups: Groups) -> list[np.ndarray]:
        """Of all its rows, or of some."""
        return groups.split([1] * (5 if len(groups.index) < _FEW_ROWS else 3), self.seed)

    @cached_property
    def audited(self) -> np.ndarray:
        """The rows on which choices are made. Small groups are thinned last."""
        counts = np.sort(self.groups.counts)
        left = _MOST_AUDITED_ROWS - np.r_[0, counts.cumsum()[:-1]]
        most = int((left // np.arange(len(counts), 0, -1)).max())
        return np.sort(cap_groups(self.groups.index, most, self.seed))

    @property
    def all_columns(self) -> list[int]:
        return list(range(self.table.shape[1]))

    @property
    def free(self) -> list[int]:
        """The columns that may change, the least telling first."""
        return [number for number in self.screen.least_telling_first if number not in self.fixed]

    @property
    def most_useful_first(self) -> list[int]:
        assert self.target is not None
        known = self.target.is_known
        statistic, freedom = dependence(self.schema, self.tokens[known], self.target.classes[known])
        return sorted(self.free, key=lambda number: freedom[number] - statistic[number])

    @property
    def luck(self) -> float:
        return _LUCK * self.screen.standard_error

    @property
    def floor(self) -> float:
        """The leak of the columns that must stay."""
        return self.screen.leak(self.fixed)

    @property
    def fixed_leak(self) -> bool:
        """Whether those columns say anything by themselves."""
        return self.floor > 0.5 + self.luck

    @cached_property
    def harmless(self) -> list[int]:
        """The columns that must stay, and those that add nothing to their leak."""
        silent = [number for number in self.free if self.screen.seems_silent[number]]
        room = self.luck * (1 if self.copies_faint_columns else _LEAST_LUCK)
        return self.screen.widen(self.fixed, silent, self.floor + room)

    @property
    def telling(self) -> list[int]:
        """The other columns, which a repair changes, the least telling first."""
        return [number for number in self.free if number not in self.harmless]

    @property
    def units(self) -> np.ndarray:
        return np.arange(len(self.table)) if self.groups.units is None else self.groups.units

    @cached_property
    def per_person(self) -> list[int]:
        """The columns that are the same in all of a person's rows, such as a year of birth.

        With one row each, only a name can tell what will be the same in next month's file.
        """
        repeated = np.flatnonzero(pd.Series(self.units).duplicated(keep=False))
        cells = self.table.set_axis(self.all_columns, axis=1).assign(group=self.groups.index)
        n_values = cells.iloc[repeated].groupby(self.units[repeated]).nunique(dropna=False)
        if len(n_values) < _FEWEST_REPEATED:
            lasting = (n for n, name in enumerate(self.table) if names_a_lasting_fact(name))
            return list(lasting) if self.has_ids else []
        is_fixed = (n_values > 1).mean() <= _SLIPS
        is_people = is_fixed["group"]  # and not, say, schools
        return [number for number in self.all_columns if is_people and is_fixed[number]]

    @cached_property
    def margin(self) -> float:
        """How far below a threshold to aim, so that an audit of other rows usually agrees."""
        rows = self.groups.independent_counts.clip(max=_MOST_AUDITED_ROWS)
        errors = _MARGIN + _MARGIN_FOR_PAIRS * math.log(math.comb(len(rows), 2))
        return errors * standard_error(rows * _TEST_SHARE) + learning_allowance(rows)

    def audit(self, columns: list[int]) -> AuditReport:
        """Of these columns, as they are."""
        key = frozenset(columns)
        if key not in self._audits:
            reading = read(self.table.iloc[self.audited, sorted(key)].rename(columns=str))
            groups = self.groups.take(self.audited)
            self._audits[key] = attack(reading, groups, len(reading), self.seed)
        return self._audits[key]

    def meets(self, threshold: float) -> bool:
        """Whether the table needs no change."""
        if self.screen.leak(self.all_columns) > threshold:
            return False
        return self.audit(self.all_columns).at(threshold).verdict == MET

    def tolerance(self, threshold: float) -> float:
        """How much leakage a clue may add that the tokens do not show."""
        return float(np.clip(_CLUES_SHARE * (threshold - 0.5), _FAINT_CLUE, _STRONG_CLUE))

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours.of(
            self.table, self.order, self.groups.units if self.shows_units else None
        )

    def unseen_leak(self, values: pd.Series) -> float:
        """What the clues in a column of these rows add to its tokens: its cells, and its steps."""
        own = values.iloc[self.audited]
        steps = total_clues(values, self.table[values.name], self._neighbours)
        clues = column_clues(own, own) + [each.take(self.audited) for each in steps]
        return unseen_leak(own, self.groups.take(self.audited), clues)

    def unseen_leak_of_rest(self, column: int, rest: np.ndarray) -> float:
        """The same for what a column holds beyond a formula."""
        rows, groups = self.audited, self.groups.take(self.audited)
        clue = Clue.of((), "", "", ranks(rest[rows]))
        return unseen_leak(self.table.iloc[rows, column], groups, [clue])

    @cached_property
    def unseen_leaks(self) -> np.ndarray:
        """For each column, what its clues add to its tokens, alone or with earlier columns."""
        leaks = np.array([self.unseen_leak(values) for _, values in self.table.items()])
        table, groups = self.table.iloc[self.audited], self.groups.take(self.audited)
        table = table.set_axis(list(map(str, self.all_columns)), axis=1)
        for clue in row_clues(table):
            if free := [name for name in clue.columns if int(name) not in self.fixed]:
                leak = unseen_leak(table[free[-1]], groups, [clue])
                leaks[int(free[-1])] = max(leaks[int(free[-1])], leak)
        return leaks

    def usefulness_of(self, columns: list[int]) -> float:
        """Of these columns as they are, by quick trees."""
        columns, quality = [number for number in columns if number not in self.fixed], None
        if self.target:
            halves = self.groups.take(self.audited).split((1, 1), self.seed)
            tokens, target = self.tokens[self.audited][:, columns], self.target.take(self.audited)
            quality = task_quality(self.schema.take(columns), tokens, target, halves)
        return usefulness(quality, len(columns) / max(1, len(self.free)))

    def with_table(self, table: pd.DataFrame, fixed: list[int]) -> "TrainingTable":
        """The same rows, with other cells."""
        return replace(self, table=table, fixed=fixed, _audits={})
