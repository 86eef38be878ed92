"""A whole repair: its one or two steps, and the way back to rows that obey the table's rules.

Where people have several rows, the first step changes what is fixed for a person, and sees nothing
else. So all their rows get the same answer from the same draws. The second step changes the rest.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from fairviz import progress
from fairviz.censors.repair.preparation import Preparation
from fairviz.censors.repair.repairer import Plan, Predictions, Repairer, fit_repairer
from fairviz.censors.repair.training_table import TrainingTable
from fairviz.censors.repair.transport import CARRIED
from fairviz.data.columnwise import Columns, rows_of

History = list[dict[str, float]]

_ATTEMPTS = 4
_STRIDE = 0.381966  # from one attempt's draws to the next; it spreads them most evenly


@dataclass(frozen=True)
class Step:
    repairer: Repairer
    inputs: list[int]  # the table's columns that it sees

    @property
    def repaired(self) -> list[int]:
        return [self.inputs[number] for number in self.repairer.repaired]

    def take(
        self,
        basis: Columns,
        groups: np.ndarray | None,
        draws: np.ndarray,
        strength: float | np.ndarray,
        guesses: Predictions | None = None,
    ) -> tuple[Columns, np.ndarray]:
        """The table after this step, and each row's level."""
        repaired, levels = self.repairer.repair(
            [basis[number] for number in self.inputs], groups, draws, strength, guesses
        )
        result = list(basis)
        for number in self.repairer.repaired:
            result[self.inputs[number]] = repaired[number]
        return result, levels


@dataclass(frozen=True)
class Training:
    """Of the steps, on rows that are prepared."""

    data: TrainingTable
    inputs: list[int]
    group_aware: bool
    epochs: int | None

    @property
    def is_by_person(self) -> bool:
        return any(number in self.data.per_person for number in self.data.telling)

    def steps(self) -> tuple[list[Step], Predictions, History]:
        """Also the first step's cross-fitted guesses for every row."""
        data, every_row = self.data, np.arange(len(self.data.table))
        if not self.is_by_person:
            step, guesses, history = self._fit(self.inputs, data.telling, data.tokens, every_row)
            return [step], guesses, history

        _, first_rows, people = np.unique(data.units, return_index=True, return_inverse=True)
        own = [number for number in self.inputs if number in data.per_person]
        with progress.span(0, 0.4):
            first, guesses, history = self._fit(own, data.telling, data.tokens, first_rows)
        steps, guesses = [first], guesses.take(people)
        if others := [number for number in data.telling if number not in own]:
            tokens = self._after(first, people, guesses)
            with progress.span(0.4, 1):
                steps.append(self._fit(self.inputs, others, tokens, every_row)[0])
        return steps, guesses, history

    def _fit(
        self, inputs: list[int], telling: list[int], tokens: np.ndarray, rows: np.ndarray
    ) -> tuple[Step, Predictions, History]:
        data, repaired = self.data, [inputs.index(n) for n in telling if n in inputs]
        staying = (n for n in (*data.harmless, *data.telling) if n in inputs and n not in telling)
        given = [inputs.index(number) for number in staying]
        plan = Plan(given, repaired, data.fixed_leak and bool(given), self.group_aware, self.epochs)
        groups, target = data.groups.take(rows), data.target and data.target.take(rows)
        repairer, guesses, history = fit_repairer(
            data.schema.take(inputs),
            tokens[rows][:, inputs],
            groups,
            target,
            plan,
            data.folds_of(groups),
            torch.Generator().manual_seed(data.seed),
        )
        return Step(repairer, inputs), guesses, history

    def _after(self, step: Step, people: np.ndarray, guesses: Predictions) -> np.ndarray:
        """The tokens that the next step will be given."""
        tokens, rng = self.data.tokens.copy(), np.random.default_rng(self.data.seed)
        own = tokens[:, step.inputs]
        draws = rng.random((people.max() + 1, step.repairer.n_draws), np.float32)[people]
        tokens[:, step.inputs], _ = step.repairer.repair_tokens(
            own, np.full(own.shape, CARRIED), self.data.groups.index, draws, 1, guesses
        )
        return tokens


@dataclass(frozen=True)
class Procedure:
    steps: list[Step]
    preparation: Preparation

    @property
    def n_draws(self) -> int:
        return sum(step.repairer.n_draws for step in self.steps) or 1

    def carry_out(
        self,
        table: Columns,
        groups: np.ndarray | None,
        draws: np.ndarray,
        strength: float,
        guesses: Predictions | None = None,
    ) -> tuple[Columns, Columns, np.ndarray]:
        """The rows before and after they are repaired, and their levels."""
        plain, finished = self.preparation.plain(table), self.preparation.finished
        before, after, levels = self._within_rules(plain, groups, draws, strength, guesses)
        return finished(before, table), finished(after, table), levels

    def _within_rules(
        self,
        table: Columns,
        groups: np.ndarray | None,
        draws: np.ndarray,
        strength: float,
        guesses: Predictions | None,
    ) -> tuple[Columns, Columns, np.ndarray]:
        """A row that breaks a rule is drawn again, and in the end left as it was."""
        rules, basis = self.preparation.rules, self.preparation.basis(table)
        before = rules.restore(table, basis)
        if not (self.steps and len(draws)):
            return before, before, np.ones(len(draws))

        repaired, levels = self._repair(basis, groups, draws, strength, guesses)
        after = rules.restore(table, repaired)
        broken = self._whole_people(rules.newly_broken(before, after), draws)
        for _ in range(_ATTEMPTS - 1):
            if not len(broken):
                return before, after, levels
            # The first two draws place the row, and must stay.
            draws = np.c_[draws[:, :2], (draws[:, 2:] + _STRIDE) % 1].astype(draws.dtype)
            own_groups = None if groups is None else groups[broken]
            own_guesses = guesses and guesses.take(broken)
            repaired, _ = self._repair(
                rows_of(basis, broken), own_groups, draws[broken], 1, own_guesses
            )
            again = rules.restore(rows_of(table, broken), repaired)
            after = _with_rows(after, broken, again)
            still = rules.newly_broken(rows_of(before, broken), again)
            broken = self._whole_people(broken[still], draws)
        return before, _with_rows(after, broken, rows_of(before, broken)), levels

    def _whole_people(self, rows: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """With the other rows of the same people, who are known by their draws."""
        if not self.preparation.is_by_person:
            return rows
        people = draws[:, 0] + 1j * draws[:, 1]
        return np.flatnonzero(np.isin(people, people[rows]))

    def _repair(
        self,
        basis: Columns,
        groups: np.ndarray | None,
        draws: np.ndarray,
        strength: float,
        guesses: Predictions | None,
    ) -> tuple[Columns, np.ndarray]:
        first, *others = self.steps
        own, rest = np.hsplit(draws, [first.repairer.n_draws])
        repaired, levels = first.take(basis, groups, own, strength, guesses)
        for second in others:  # of the very rows that the first has moved
            repaired, _ = second.take(repaired, groups, rest, np.where(levels < strength, 1, 0))
        return self.preparation.rules.by_whole_years(basis, repaired), levels


def _with_rows(table: Columns, rows: np.ndarray, others: Columns) -> Columns:
    if not len(rows):
        return table
    order = np.arange(len(table[0]))
    order[rows] = len(order) + np.arange(len(rows))
    return [pd.concat(pair).iloc[order] for pair in zip(table, others, strict=True)]
