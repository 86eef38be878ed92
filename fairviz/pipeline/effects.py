"""What a repaired table does to an analysis: to a regression, and to each group's predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairviz.evaluation.regression import Term
from fairviz.pipeline.candidates import Candidate
from fairviz.store.figures import Analysis, DataSummary

FLIPS = "flips"
MOVES = "moves"
GONE = "gone"

_SURELY = 2  # standard errors
_FAINT = 0.02  # a standardised coefficient that is too small for its sign to matter
_FAR, _FAR_SHARE = 0.05, 1 / 3  # a move in a coefficient, and as a share of it
_FLIPS_NAMED = 3


@dataclass(frozen=True)
class Effects:
    """Of a candidate that returns the table itself."""

    chosen: Candidate
    data: DataSummary

    @cached_property
    def analysis(self) -> Analysis | None:
        """None without a target, or if the run did not record one."""
        return self.chosen.run.analysis(self.chosen.fit.number)

    @property
    def is_amount(self) -> bool:
        return self.analysis is not None and self.analysis.line is not None

    @property
    def outcomes(self) -> list[str]:
        """What is predicted, such as “passed = yes”, or the name of an amount."""
        if self.analysis is None:
            return []
        if self.is_amount:
            return [str(self.data.target)]
        names = self.data.outcome_names
        return [f"{self.data.target} = {names[number]}" for number in self.analysis.outcomes]

    @cached_property
    def relations(self) -> pd.DataFrame:
        """A row for each term and outcome: the flips first, then other marks, then the largest."""
        if self.analysis is None:
            return pd.DataFrame(columns=["column", "term", "outcome", "before", "after", "change"])
        regression = self.analysis.regression
        before, errors = regression.before.ravel(), regression.errors.ravel()
        after = regression.after[self.chosen.step or 0].ravel()
        after = before if self.chosen.is_left_alone else after
        terms = [term for term in regression.terms for _ in self.outcomes]
        changes = mark_changes(before, after, errors)
        table = pd.DataFrame(
            {
                "column": [term.column for term in terms],
                "term": [_term_text(term) for term in terms],
                "outcome": self.outcomes * len(regression.terms),
                "before": before,
                "after": after,
                "change": changes,
            }
        )
        sizes = np.fmax(np.abs(before), np.abs(after))
        order = np.lexsort((-sizes, changes == "", changes != FLIPS))
        return table.iloc[order].reset_index(drop=True)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """A row for each group and, with a target, for each outcome."""
        changes, names = self.chosen.figures.changes, self.data.group_names
        shares = changes.groups if changes else {}
        table = pd.DataFrame({"group": names, "cells_changed": pd.Series(names).map(shares)})
        if self.analysis is None:
            return table
        return table.merge(pd.DataFrame({"outcome": self.outcomes}), how="cross").assign(
            true=self.analysis.truth.ravel(),
            predicted_before=self._predicted(self.chosen.run.arrays("baseline")["scores"]),
            predicted_after=self._predicted(self.chosen.arrays()["scores"]),
        )

    @property
    def warning(self) -> str | None:
        """If the sign of any coefficient flips."""
        flips = self.relations[self.relations["change"] == FLIPS]
        if flips.empty:
            return None
        is_several = len(self.outcomes) > 1
        named = [
            f"“{flip.term}”{f' for {flip.outcome}' if is_several else ''} goes from "
            f"{coefficient_text(flip.before)} to {coefficient_text(flip.after)}"
            for flip in flips.head(_FLIPS_NAMED).itertuples()
        ]
        if len(flips) > _FLIPS_NAMED:
            named.append(f"and {len(flips) - _FLIPS_NAMED} more")
        target = self.data.target if is_several else self.outcomes[0]
        return f"A regression of “{target}” on this table gets a sign wrong: {'; '.join(named)}."

    def _predicted(self, scores: np.ndarray) -> np.ndarray:
        """The mean for each group and outcome, over the same rows as the truth."""
        assert self.analysis is not None
        test, line = self.chosen.run.arrays("test"), self.analysis.line
        values = _chances(scores) if line is None else scores.astype(float) + line
        is_known = test["outcomes"] >= 0
        table = pd.DataFrame(values[is_known][:, self.analysis.outcomes])
        means = table.groupby(test["groups"][is_known]).mean()
        means = means.reindex(range(len(self.data.group_names)))
        return np.where(np.isnan(self.analysis.truth), np.nan, means).ravel()


def mark_changes(before: np.ndarray, after: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """What became of each coefficient. One that is within its noise of 0 has no sign to flip."""
    noise = _SURELY * errors
    has_signs = np.minimum(np.abs(before), np.abs(after)) > np.maximum(noise, _FAINT)
    far = np.maximum(np.sqrt(2) * noise, np.maximum(_FAR, _FAR_SHARE * np.abs(before)))
    cases = [np.isnan(after), has_signs & (before * after < 0), np.abs(after - before) > far]
    return np.select(cases, [GONE, FLIPS, MOVES], "")


def coefficient_text(value: float) -> str:
    return "none" if np.isnan(value) else f"{value:+z.2f}".replace("-", "−")


def _term_text(term: Term) -> str:
    if term.label is None:
        return term.column
    return f"{term.column}: {term.label}, against {term.reference}"


def _chances(scores: np.ndarray) -> np.ndarray:
    """A user's model may give margins in place of chances. Its answers are then counted."""
    chances: np.ndarray = scores.astype(float).clip(0)
    if np.allclose(chances.sum(axis=1), 1, atol=1e-3):
        return chances
    answers: np.ndarray = np.eye(scores.shape[1])[scores.argmax(axis=1)]
    return answers
