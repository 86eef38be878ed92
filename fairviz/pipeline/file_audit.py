"""Auditing a table that any tool made."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairviz.data.dataset import DEFAULT_TEXT_MODEL, Dataset, DataSpec
from fairviz.data.prepared import prepare
from fairviz.data.reading.roles import Roles
from fairviz.data.reading.table import Table
from fairviz.errors import InputError
from fairviz.evaluation.folds import AuditRows
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.single_columns import telling_columns
from fairviz.evaluation.table_audit import audit_cells
from fairviz.groups import Groups
from fairviz.model.release import TRAINED_ON
from fairviz.pipeline.measure import Effort, leak_curve
from fairviz.pipeline.release import untouched
from fairviz.store.spec import Form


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
    """The report, and notes on what was read."""
    if len(groups) != table.n_rows:
        raise InputError(
            f"{table.name} has {table.n_rows:,} rows, and the groups' file {len(groups):,}; "
            "expected the same rows in the same order."
        )
    names = [name for name in table.profiles if name not in (*skipped, TRAINED_ON)]
    if not names:
        raise InputError(f"{table.name} has no columns to audit besides the protected ones.")
    notes, is_trained = list(table.notes), None
    if n_unlabelled := groups.isna().any(axis=1).sum():
        notes.append(f"Left out {n_unlabelled:,} row(s) with no protected value.")
    if TRAINED_ON in table.profiles:
        is_trained = table.cells(TRAINED_ON).str.strip().str.lower().isin(["true", "1"]).to_numpy()
        if not is_trained.all():
            notes.append(
                f"The {is_trained.sum():,} rows marked as trained on were also judged apart."
            )
    report = audit_cells(
        pd.DataFrame({name: table.cells(name) for name in names}, copy=False),
        Groups.where_known(groups, split_by),
        seed,
        thorough=thorough,
        texts=[name for name in names if table.kind(name, roles) == "text"],
        text_model=text_model,
        notation=table.notation_for(roles),
        is_trained=is_trained,
    )
    return report, notes


def audit_whole(spec: DataSpec, seed: int, thorough: bool) -> tuple[AuditReport, Dataset]:
    """The report on a built-in set or on images, as they are, and the data that was read."""
    data = prepare(spec)
    release = untouched(data, b"any", Form(is_shuffled=True))
    report, dataset = leak_curve(release, data, Effort(seed, thorough)).start, data.dataset
    if dataset.kind == "images":  # one pixel means nothing to a reader
        return report, dataset
    rows = AuditRows.of(data.groups, np.flatnonzero(data.groups.index >= 0)).all
    cells, groups = dataset.features.iloc[rows], data.groups.take(rows)
    telling = telling_columns(cells, groups, dataset.text_columns)
    return replace(report, telling_columns=telling), dataset
