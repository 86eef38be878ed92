"""Judging new rows that hold their groups: a sample from all over the file, and what it shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.reading.columns import Notation, match_columns
from fairviz.data.reading.grid import name_key
from fairviz.data.reading.profile import is_free_text
from fairviz.evaluation import wording
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.table_audit import are_judged, audit_cells
from fairviz.evaluation.verdict import INCONCLUSIVE, MET, NOT_MET
from fairviz.groups import FEWEST_SCORED_ROWS, JOINER, MOST_GROUPS, Groups
from fairviz.model.model import Model

FINDINGS = {MET: "met", INCONCLUSIVE: "too few rows", NOT_MET: "leaks"}

# Rows are sampled in stretches, so that attackers can still compare a row with its neighbours.
_STRETCH, _MOST_STRETCHES = 100, 200
# A group that stands together could fall between them, so its first few such stretches are added.
_TOGETHER, _ENOUGH_TOGETHER = 10, 5  # rows in a stretch, and stretches


@dataclass(frozen=True)
class Check:
    """Of new rows, against the limit that their model was made for."""

    attribute: str
    limit: float | None
    audit: AuditReport | None  # none if no two groups have the rows for one
    covered: list[str]
    left_out: dict[str, int]  # the groups that are too small, with their rows in the file
    not_judged: list[str]  # the protected columns that the file lacks, or has mostly blank

    @property
    def verdict(self) -> str | None:
        if self.audit:
            return self.audit.verdict
        return None if self.limit is None else INCONCLUSIVE

    @property
    def headline(self) -> str:
        limit = f"the limit of {(self.limit or 1) * 100:.4g} in 100"
        limit += f" for {self.attribute} alone" if self.not_judged else ""
        if self.audit is None and self.limit is None:
            return "Too few rows to audit: no two groups have enough."
        if self.audit is None:
            return f"Too few rows to tell: no two groups have enough, so {limit} is not proven."
        rows = f"{self.audit.rows:,} of the new rows"
        if self.verdict is None:
            return f"On {rows}, there is no verdict, since the model has no limit."
        if self.verdict == MET:
            return f"On {rows}, {limit} is met."
        if self.verdict == NOT_MET:
            return f"This file leaks more than it may: on {rows}, {limit} is not met."
        is_within = self.audit.leakage <= (self.limit or 1)
        sign = "no sign of a change" if is_within else "the excess could be luck"
        return f"Too few rows to tell, and {sign}: on {rows}, {limit} is not proven."

    @property
    def details(self) -> list[str]:
        lines = []
        if report := self.audit:
            lines.append(
                f"Our best attacker guesses {self.attribute} right "
                f"{wording.in_100(report.leakage)} times in 100. The true figure could be "
                f"{wording.range_in_100(report)}."
            )
            lines += wording.attribute_lines(report)
            lines += [f"Its best clue is “{report.clue}”."] if report.clue else []
        if self.verdict == NOT_MET and self.audit:
            lines.append(self.audit.remedy or "Do not hand it over. Train again on the new rows.")
        if self.verdict == INCONCLUSIVE:
            lines.append("To settle it, apply the model to several months' rows in one file.")
        return lines

    @property
    def coverage(self) -> list[str]:
        """Sentences, if the verdict is not on every group."""
        lines = [f"“{name}” was not judged, since the file lacks it." for name in self.not_judged]
        if self.audit and self.left_out:
            lines.append(wording.coverage(self.covered, self.left_out))
        return lines

    def to_dict(self) -> dict[str, Any]:
        return (self.audit.to_dict() if self.audit else {"threshold": self.limit}) | {
            "verdict": self.verdict,
            "finding": FINDINGS.get(self.verdict or ""),
            "summary": self.headline,
            "groups_covered": self.covered if self.audit else [],
            "groups_left_out": self.left_out,
            "not_judged": self.not_judged,
        }


@dataclass(frozen=True)
class Block:
    """Some rows of a new file."""

    cells: pd.DataFrame  # as they are written
    labels: pd.DataFrame  # of those protected columns that the file has
    ids: np.ndarray | None

    @classmethod
    def joining(cls, blocks: Sequence["Block"]) -> "Block":
        return cls(
            pd.concat([each.cells for each in blocks], ignore_index=True),
            pd.concat([each.labels for each in blocks], ignore_index=True),
            None if blocks[0].ids is None else np.concatenate([each.ids for each in blocks]),
        )

    def take(self, rows: np.ndarray) -> "Block":
        ids = None if self.ids is None else self.ids[rows]
        return Block(self.cells.take(rows), self.labels.take(rows), ids)


def labels_in(table: pd.DataFrame, model: Model, notation: Notation) -> pd.DataFrame:
    names = set(map(name_key, table))
    groupings = [each for each in model.groupings if name_key(each.name) in names]
    found = match_columns(table, [each.name for each in groupings])
    labels = {each.name: each.label(found[each.name], notation) for each in groupings}
    return pd.DataFrame(labels, table.index)


@dataclass
class Sample:
    """Evenly spaced stretches of a file that passes by in blocks, and whose length is unknown."""

    model: Model
    _even: dict[int, Block] = field(default_factory=dict)  # by their numbers in the file
    _added: dict[int, Block] = field(default_factory=dict)
    _n_added: Counter[tuple[str, ...]] = field(default_factory=Counter)  # for each group
    _counts: list[pd.Series] = field(default_factory=list)  # of each block's groups
    _spellings: dict[str, str] = field(default_factory=dict)
    _n_seen: int = 0
    _spacing: int = 1

    def add(self, block: Block) -> None:
        if block.labels.empty:
            return
        block = replace(block, labels=block.labels.apply(self._spelled_alike))
        self._counts.append(block.labels.value_counts(dropna=False))
        numbers = self._n_seen + np.arange(len(block.labels)) // _STRETCH

        def stretch(number: int) -> Block:
            return block.take(np.flatnonzero(numbers == number))

        sizes = block.labels.groupby([numbers, *block.labels]).size()
        for number, *group in sizes.index[sizes >= _TOGETHER]:
            if self._n_added[tuple(group)] < _ENOUGH_TOGETHER:
                self._n_added[tuple(group)] += 1
                self._added[number] = stretch(number)
        self._even |= {n: stretch(n) for n in np.unique(numbers) if n % self._spacing == 0}
        self._n_seen = numbers[-1] + 1
        while len(self._even) > 2 * _MOST_STRETCHES:
            self._spacing *= 2
            self._even = {n: each for n, each in self._even.items() if n % self._spacing == 0}

    def _spelled_alike(self, labels: pd.Series) -> pd.Series:
        """Each block of the file was read by itself."""
        distinct = labels.dropna().unique()
        usual = {label: self._spellings.setdefault(name_key(label), label) for label in distinct}
        return labels.map(usual).astype("str")

    def _rows(self) -> Block:
        even = list(self._even)
        places = np.linspace(0, len(even) - 1, min(len(even), _MOST_STRETCHES)).round().astype(int)
        kept = {even[place]: self._even[even[place]] for place in places} | self._added
        return Block.joining([kept[number] for number in sorted(kept)])

    def check(self) -> Check | None:
        """None if the file has no protected column, or only blank ones."""
        rows = self._rows() if self._even else None
        if rows is None or rows.labels.isna().all(axis=None):
            return None
        filled = rows.labels.count()
        labels = rows.labels.loc[:, filled > filled.max() / 2]
        counts = labels.value_counts()
        judged = counts.index[are_judged(counts.to_numpy())][:MOST_GROUPS]
        report = None
        if len(judged) > 1:
            labels.loc[~pd.MultiIndex.from_frame(labels).isin(judged)] = None
            report = self._audit(rows.cells, Groups.where_known(labels, rows.ids))

        covered = sorted(map(JOINER.join, judged))
        in_file = pd.concat(self._counts).rename(None).reset_index().dropna(subset=list(labels))
        totals = in_file[0].groupby(in_file[list(labels)].agg(JOINER.join, axis=1)).sum()
        left_out = {name: int(count) for name, count in totals.drop(covered).items()}
        absent = [each.name for each in self.model.groupings if each.name not in labels]
        return Check(" and ".join(labels), self.model.threshold, report, covered, left_out, absent)

    def _audit(self, rows: pd.DataFrame, groups: Groups) -> AuditReport | None:
        if groups.take(groups.first_of_each_unit()).counts.min() < FEWEST_SCORED_ROWS:
            return None  # its rows are those of a few people
        model = self.model
        texts = [*(name for name, cells in rows.items() if is_free_text(cells)), *model.free_texts]
        with progress.span(0, 1, "Attacking the new rows"):
            report = audit_cells(rows, groups, 0, texts=texts, text_model=model.text_model)
        return report.at(model.threshold)
