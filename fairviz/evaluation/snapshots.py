"""All that an audit is given: a release as it reads at one strength, or at several."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairviz.evaluation.attackers.lookup import best_lookup
from fairviz.evaluation.cross_rows import cross_row_clues, released_id, twins_as_units
from fairviz.evaluation.curve import STRENGTHS
from fairviz.evaluation.reading import Reading
from fairviz.groups import Groups

# What a row shows beside others moves with every change to those, so it is worked out at these.
_ANCHORS = np.array([0, 0.25, 0.5, 0.75, 0.9, 1])
_WORTH_FOLLOWING = 0.55  # the leakage of such a clue alone


@dataclass(frozen=True)
class Snapshots:
    """A line is one row in one snapshot. Each row moves on to the next at its own strength."""

    reading: Reading  # of every row in the first snapshot, then of every row in the second, ...
    groups: Groups  # of the rows
    switches: np.ndarray  # (snapshots - 1, rows): the strengths above which they have moved on
    id_column: str | None = None  # a released one that names the groups' units

    @classmethod
    def of(cls, reading: Reading, groups: Groups, levels: np.ndarray | None = None) -> "Snapshots":
        """With `levels`, the reading is of the rows before and after they are changed."""
        return cls(reading, groups, np.empty((0, len(reading))) if levels is None else levels[None])

    def __len__(self) -> int:
        return len(self.switches) + 1

    @property
    def n_rows(self) -> int:
        return len(self.groups.index)

    @property
    def strengths(self) -> np.ndarray:
        return STRENGTHS if len(self) > 1 else STRENGTHS[-1:]

    def lines_at(self, strength: float, rows: np.ndarray) -> np.ndarray:
        lines: np.ndarray = rows + self.n_rows * (self.switches[:, rows] < strength).sum(axis=0)
        return lines

    def lines_of(self, rows: np.ndarray) -> np.ndarray:
        """In every snapshot."""
        return (rows + self.n_rows * np.arange(len(self))[:, None]).ravel()

    def across_rows(
        self,
        table_at: Callable[[float], pd.DataFrame],
        rows: np.ndarray,
        order: np.ndarray,
        units: np.ndarray | None,
    ) -> "Snapshots":
        """With what a recipient of the whole table finds by comparing its rows.

        `table_at` gives its values at a strength. `rows` are the audited ones' places in it,
        `order` lists its rows as they are written, and `units` are those of all its rows.
        """
        tables = [table_at(strength) for strength in ((0, 1) if len(self) > 1 else (1,))]
        groups = twins_as_units(tables[0].iloc[rows], self.groups)
        found = replace(self, groups=groups, id_column=released_id(tables[0], units))
        clues = cross_row_clues(tables, rows, order, units)
        if len(self) > 1:
            ends = np.split(np.arange(len(self.reading)), 2)
            leak = max(best_lookup([clue.take(end) for clue in clues], groups) for end in ends)
            if found.id_column or leak > _WORTH_FOLLOWING:
                found = found._at_anchors()
                clues = cross_row_clues(list(map(table_at, _ANCHORS)), rows, order, units)
        return replace(found, reading=found.reading.with_clues(clues))

    def _at_anchors(self) -> "Snapshots":
        """Between two, a row moves on when its own cells change, or else at a random strength."""
        everyone, levels = np.arange(self.n_rows), self.switches[0]
        lines = np.concatenate([self.lines_at(strength, everyone) for strength in _ANCHORS])
        starts, ends = _ANCHORS[:-1, None], _ANCHORS[1:, None]
        drawn = np.random.default_rng(0).uniform(starts, ends, (len(starts), self.n_rows))
        switches = np.where((starts <= levels) & (levels < ends), levels, drawn)
        return replace(self, reading=self.reading.take(lines), switches=switches)
