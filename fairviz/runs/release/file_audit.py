"""Auditing a table that any tool made."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairviz.data.dataset import DEFAULT_TEXT_MODEL, DataSpec
from fairviz.data.prepared import prepare
from fairviz.data.user.roles import Roles
from fairviz.data.user.table import Table
from fairviz.errors import InputError
from fairviz.evaluation.attackers.lookup import best_lookup
from fairviz.evaluation.attackers.panel import STANDARD, THOROUGH
from fairviz.evaluation.audit import AuditRows, attack
from fairviz.evaluation.clues import order_clues
from fairviz.evaluation.reading import read
from fairviz.evaluation.report import AuditReport
from fairviz.groups import FEWEST_SCORED_ROWS, Groups
from fairviz.runs.execution.showing import reading_of
from fairviz.runs.release.drawing import untouched
from fairviz.runs.release.release import TRAINED_ON
from fairviz.runs.spec import Form


def audit_table(
    table: Table,
    roles: Roles,
    groups: pd.DataFrame,
    skipped: Sequence[str],
    *,
    split_by: pd.Series | None,
    seed: int,
    thorough: bool,
    text_model: str = DEFAULT_TEXT_MODEL,
) -> tuple[AuditReport, list[str]]:
    """The report, and notes on what was read. Rows marked as trained on are judged apart."""
    if len(groups) != table.n_rows:
        raise InputError(
            f"{table.name} has {table.n_rows:,} rows, and the groups' file {len(groups):,}; "
            "expected the same rows in the same order."
        )
    names = [name for name in table.profiles if name not in (*skipped, TRAINED_ON)]
    if not names:
        raise InputError(f"{table.name} has no columns to audit besides the protected ones.")
    labelled, seen = groups.notna().all(axis=1).to_numpy(), np.zeros(table.n_rows, bool)
    notes = list(table.notes)
    if not labelled.all():
        notes.append(f"Left out {(~labelled).sum():,} row(s) with no protected value.")
    if TRAINED_ON in table.profiles:
        seen = table.cells(TRAINED_ON).str.strip().str.lower().isin(["true", "1"]).to_numpy()
        notes.append(f"The {seen.sum():,} rows marked as trained on were judged apart.")
    held_out, trained = np.flatnonzero(labelled & ~seen), np.flatnonzero(labelled & seen)
    if not len(held_out):
        raise InputError("No row is left to audit: each lacks a group or is marked as trained on.")
    rows = np.r_[held_out, trained]
    found = Groups.of(groups.iloc[rows], split_by=None if split_by is None else split_by.iloc[rows])
    cells = pd.DataFrame({name: table.cells(name).iloc[rows] for name in names}, copy=False)
    texts = [name for name in names if table.kind(name, roles) == "text"]
    reading = read(cells, texts, text_model, table.notation_for(roles))
    judges_known = found.take(slice(len(held_out), None)).counts.min() >= FEWEST_SCORED_ROWS
    adversaries = THOROUGH if thorough else STANDARD
    report = attack(reading, found, len(held_out), seed, adversaries, judges_known=judges_known)
    if (leak := best_lookup(order_clues(rows, table.n_rows), found)) > max(0.55, report.leakage):
        notes.append(
            f"This audit is of the columns. The order of the rows gives more away: "
            f"{leak * 100:.0f} right guesses in 100. Shuffle the file before you hand it over."
        )
    return report, notes


def audit_whole(spec: DataSpec, seed: int, thorough: bool) -> tuple[AuditReport, str]:
    """The report on a built-in set or on images, as they are, and the name of its attribute."""
    data = prepare(spec)
    release = untouched(data, b"any", Form(is_shuffled=True))
    rows = AuditRows.of(data.groups.index, data.split.test, data.split.seen, 0)
    facts = reading_of(release, data, rows.all), data.groups.take(rows.all), rows.n_scored
    report = attack(*facts, seed, THOROUGH if thorough else STANDARD, is_sampled=rows.is_sampled)
    return report, data.dataset.attribute
