"""Auditing a table that any tool made."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairviz.data.dataset import DataSpec
from fairviz.data.exposure import TRAINED_ON, exposed
from fairviz.data.prepared import prepare
from fairviz.data.user.roles import Roles
from fairviz.data.user.table import Table
from fairviz.errors import InputError
from fairviz.evaluation.leakage import audit
from fairviz.evaluation.report import AuditReport
from fairviz.runs.measuring import audit_sample, audited_rows


def audit_table(
    table: Table,
    roles: Roles,
    groups: pd.DataFrame,
    skipped: Sequence[str],
    *,
    seed: int,
    thorough: bool,
) -> tuple[AuditReport, list[str]]:
    """The report, and notes on what was read. Rows marked as trained on are never scored."""
    if len(groups) != table.n_rows:
        raise InputError(
            f"{table.name} has {table.n_rows:,} rows, and the groups' file {len(groups):,}; "
            "expected the same rows in the same order."
        )
    names = [name for name in table.profiles if name not in (*skipped, TRAINED_ON)]
    if not names:
        raise InputError(f"{table.name} has no columns to audit besides the protected ones.")
    columns = pd.DataFrame({name: table.parse(name, roles).values for name in names}, copy=False)
    numbers = exposed(columns, [name for name in names if table.kind(name, roles) == "text"])

    labelled, seen = groups.notna().all(axis=1).to_numpy(), np.zeros(table.n_rows, bool)
    notes = [f"Left out {(~labelled).sum():,} row(s) with no protected value."] * (
        not labelled.all()
    )
    if TRAINED_ON in table.profiles:
        seen = table.cells(TRAINED_ON).str.strip().str.lower().isin(["true", "1"]).to_numpy()
        notes.append(f"The attackers learned from the {seen.sum():,} rows marked as trained on.")
    scored, known = labelled & ~seen, labelled & seen
    if not scored.any():
        raise InputError("No row is left to audit: each lacks a group or is marked as trained on.")
    report = audit(
        numbers[scored],
        groups[scored],
        known=(numbers[known], groups[known]) if known.any() else None,
        thorough=thorough,
        random_state=seed,
    )
    return report, table.notes + notes


def audit_built_in(spec: DataSpec, seed: int, thorough: bool) -> tuple[AuditReport, str]:
    """The report on a built-in set's uncensored rows, and the name of its attribute."""
    data = prepare(spec)
    rows = audited_rows(data, data.split.test)
    return audit_sample(data.features[rows.all], data, rows, seed, thorough), data.dataset.attribute
