"""Repairing a block of rows from start to end, so that each still obeys the table's rules."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.censors.repair.preparation import Preparation
from fairviz.censors.repair.repairer import Guesses, Repairer

_ATTEMPTS = 4
_STRIDE = 0.381966  # from one attempt's draws to the next; it spreads them most evenly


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
        guesses: Guesses | None = None,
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
        guesses: Guesses | None,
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
