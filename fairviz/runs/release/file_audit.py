"""Auditing a table that any tool made."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.dataset import DataSpec
from fairviz.data.exposure import PRECISE_CELLS, TRAINED_ON, as_written
from fairviz.data.prepared import prepare
from fairviz.data.user.roles import Roles
from fairviz.data.user.table import Table
from fairviz.errors import InputError
from fairviz.evaluation.attackers.panel import STANDARD, THOROUGH
from fairviz.evaluation.audit import measure, with_training_rows
from fairviz.evaluation.report import AuditReport
from fairviz.groups import FEWEST_SCORED_ROWS, Groups
from fairviz.runs.execution.measuring import audit_sample, audited_rows


def audit_table(
    table: Table,
    roles: Roles,
    groups: pd.DataFrame,
    skipped: Sequence[str],
    *,
    split_by: pd.Series | None,
    seed: int,
    thorough: bool,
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
    numbers, own = _as_written(table, roles, names, rows, found), slice(len(held_out), None)
    adversaries = THOROUGH if thorough else STANDARD
    with progress.span(0, 0.5 if len(trained) else 1):
        report = measure(numbers, found, len(held_out), seed, adversaries)
    if found.take(own).counts.min() >= FEWEST_SCORED_ROWS:
        with progress.span(0.5, 1):
            report = with_training_rows(report, numbers[own], found.take(own), seed, adversaries)
    return report, notes


def _as_written(
    table: Table, roles: Roles, names: list[str], rows: np.ndarray, groups: Groups
) -> np.ndarray:
    """Labels exactly as typed, and of numbers and dates both the value and the spelling."""
    values = pd.DataFrame({name: table.values(name, roles) for name in names}, copy=False)
    texts = [name for name in names if table.kind(name, roles) == "text"]
    parts = (
        as_written(table.cells(n).iloc[rows], values[n].iloc[rows], texts, groups) for n in names
    )
    return np.hstack(list(parts), dtype=np.float64 if values.size <= PRECISE_CELLS else np.float32)


def audit_whole(spec: DataSpec, seed: int, thorough: bool) -> tuple[AuditReport, str]:
    """The report on a built-in set or on images, as they are, and the name of its attribute."""
    data = prepare(spec)
    rows = audited_rows(data, data.split.test)
    return audit_sample(data.features[rows.all], data, rows, seed, thorough), data.dataset.attribute
