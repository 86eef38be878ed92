"""The audit of a table that any tool made, for `fairviz.audit` and the command line."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from fairviz.alignment import check_row_order, in_column_order
from fairviz.data.dataset import DEFAULT_TEXT_MODEL
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.containers import are_texts
from fairviz.data.reading.grid import unique_names
from fairviz.data.reading.profile import is_free_text
from fairviz.errors import InputError
from fairviz.evaluation.attackers.panel import STANDARD, THOROUGH
from fairviz.evaluation.audit import attack_snapshots
from fairviz.evaluation.clues import order_clues
from fairviz.evaluation.folds import AuditRows
from fairviz.evaluation.reading import read_values, values_of
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.single_columns import telling_columns
from fairviz.evaluation.snapshots import Snapshots
from fairviz.evaluation.verdict import check_threshold
from fairviz.evaluation.wording import coverage
from fairviz.groups import (
    FEWEST_GROUP_ROWS,
    FEWEST_SCORED_ROWS,
    SMALL_SHARE,
    Groups,
    can_set_aside,
    named_sizes,
)


def audit(
    codes: Any,
    sensitive_features: Any,
    *,
    threshold: float | None = None,
    known: tuple[Any, ...] | None = None,
    split_by: Any = None,
    ordered: bool = True,
    thorough: bool = False,
    text_model: str = DEFAULT_TEXT_MODEL,
    random_state: int | None = 0,
) -> AuditReport:
    """Measure how much of a protected attribute can be recovered from a table or from codes.

    Parameters
    ----------
    codes : data frame, array-like of shape (n_rows, n_columns), or list of texts
        The rows as they are handed over. A data frame can hold numbers, labels, dates, free text
        and missing cells.
    sensitive_features : array-like, data frame or dict of columns
        Each row's group. Several columns form their intersections.
    threshold : float, optional
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1.
    known : tuple, optional
        ``(codes, groups)``, then `split_by` if any: rows that the attackers learn from but are not
        scored on. Pass the censor's training rows, since a recipient would have them.
    split_by : array-like of shape (n_rows,), optional
        Each row's person, or any unit whose rows are not independent evidence.
    ordered : bool, default=True
        Whether the rows are handed over in this order, so that neighbours can be compared. A data
        frame that is sorted by group then fails too.
    thorough : bool, default=False
        Add a random forest, an RBF SVM and a decision tree.
    text_model : str, optional
        The sentence model that reads free text, as a name or a folder. The default knows English.
    random_state : int or None, default=0
        Fixes the folds and the attackers.

    Returns
    -------
    AuditReport

    References
    ----------
    .. [1] R. Newcombe, "Interval Estimation for the Difference Between Independent Proportions",
       1998.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["female", "male"], 400)
    >>> height = rng.normal(np.where(sex == "male", 178, 165), 7)
    >>> fairviz.audit(height, sex, threshold=0.6).verdict
    'not met'
    """
    check_threshold(threshold)
    check_row_order(codes=codes, sensitive_features=sensitive_features, split_by=split_by)
    table = _as_table(codes)
    n_scored, parts = len(table), [(sensitive_features, len(table), split_by)]
    if known is not None:
        if len(known) not in (2, 3):
            raise InputError("Expected known=(codes, groups) or known=(codes, groups, split_by).")
        known_codes, known_groups, known_units = (*known, None)[:3]
        check_row_order(known_codes=known_codes, known_groups=known_groups, split_by=known_units)
        if isinstance(codes, pd.DataFrame):
            known_codes = in_column_order(known_codes, codes.columns)
        known_table = _as_table(known_codes)
        if known_table.shape[1] != table.shape[1]:
            raise InputError("The known rows must have the same columns as the audited ones.")
        table = pd.concat([table, known_table.set_axis(table.columns, axis=1)], ignore_index=True)
        parts.append((known_groups, len(known_table), known_units))
    groups = Groups.of_parts(parts)
    texts = [name for name, cells in table.items() if is_free_text(cells)]
    report = audit_cells(
        table,
        groups,
        int(np.random.default_rng(random_state).integers(2**31)),
        thorough=thorough,
        texts=texts,
        text_model=text_model,
        n_known=len(table) - n_scored,
        is_ordered=ordered,
        may_be_stacked=not isinstance(codes, pd.DataFrame),
    )
    return report.at(threshold)


def audit_cells(
    cells: pd.DataFrame,
    groups: Groups,
    seed: int,
    *,
    thorough: bool = False,
    texts: Sequence[str] = (),
    text_model: str = DEFAULT_TEXT_MODEL,
    notation: Notation | None = None,
    n_known: int = 0,
    is_trained: np.ndarray | None = None,
    is_ordered: bool = True,
    may_be_stacked: bool = False,
) -> AuditReport:
    """A row with no group is seen, but not scored. The last `n_known` are only learned from.

    An array is often one group stacked on another, and its rows' places are then not attacked.
    """
    n_own, values = len(cells) - n_known, values_of(cells, texts, notation)
    order = np.arange(len(cells))
    if not is_ordered:
        order = np.random.default_rng(seed).permutation(order)

    def attack(groups: Groups) -> AuditReport:
        labelled = np.flatnonzero(groups.index >= 0)
        rows = AuditRows.of(groups, labelled[labelled < n_own], labelled[labelled >= n_own])
        reading = read_values(cells.iloc[rows.all], values.iloc[rows.all], texts, text_model)
        if is_ordered and not may_be_stacked:
            reading = reading.with_clues(order_clues(rows.all, n_own))
        snapshots = Snapshots.of(reading, groups.take(rows.all))
        snapshots = snapshots.across_rows(lambda _: values, rows.all, order, groups.units)
        trained = None if is_trained is None else is_trained[rows.all]
        adversaries = THOROUGH if thorough else STANDARD
        report = attack_snapshots(snapshots, rows, seed, adversaries, trained).start
        scored = rows.all[: rows.n_scored]
        telling = telling_columns(values.iloc[scored], groups.take(scored), texts)
        return replace(report, telling_columns=telling)

    return _beside_small_groups(attack, groups, n_own)


def are_judged(counts: np.ndarray) -> np.ndarray:
    """Which groups have the rows for it. A smaller one would leave every verdict in doubt."""
    is_large = (counts >= FEWEST_GROUP_ROWS) | (counts >= SMALL_SHARE * counts.sum())
    is_judged: np.ndarray = is_large & (counts >= FEWEST_SCORED_ROWS)
    return is_judged


def _beside_small_groups(
    attack: Callable[[Groups], AuditReport], groups: Groups, n_scored: int
) -> AuditReport:
    """A small group is left out and named, unless even its few rows show that it leaks more."""
    scored = groups.take(slice(n_scored))
    counts = pd.Series(scored.counts, pd.MultiIndex.from_frame(groups.categories))
    is_large, is_scorable = are_judged(scored.counts), scored.counts >= FEWEST_SCORED_ROWS

    def among(is_kept: np.ndarray) -> AuditReport:
        rows = np.flatnonzero((scored.index >= 0) & ~is_kept[scored.index])
        left_out = named_sizes(groups.categories.iloc[scored.index[rows]], scored.take(rows).units)
        kept = groups.only(is_kept)
        return replace(attack(kept), coverage=coverage(kept.names, left_out, is_censored=False))

    if is_large.all() or not can_set_aside(counts, ~is_large, FEWEST_GROUP_ROWS):
        return attack(groups)
    report = among(is_large)
    if (is_scorable != is_large).any() and (wider := among(is_scorable)).lower > report.upper:
        return wider
    return report


def _as_table(codes: Any) -> pd.DataFrame:
    if not isinstance(codes, pd.Series) and are_texts(codes):
        codes = pd.Series(codes, name="text")
    if not isinstance(codes, pd.DataFrame | pd.Series):
        try:
            rows = check_array(codes, dtype=[np.float64, np.float32], ensure_2d=False)
        except ValueError as error:
            raise InputError(
                "The codes must be a data frame, or a table of finite numbers: "
                f"{str(error).splitlines()[0]}"
            ) from error
        return pd.DataFrame(rows.reshape(len(rows), -1)).rename(columns=lambda n: f"column {n + 1}")
    table = pd.DataFrame(codes).infer_objects().reset_index(drop=True)
    table.columns = unique_names(list(map(str, table)), [])
    if table.empty:
        raise InputError(f"Got {len(table)} rows and {table.shape[1]} columns to audit.")
    for name, cells in table.select_dtypes(["object", "complex"], exclude="str").items():
        if cells.dtype.kind == "c" or cells.head(100).map(pd.api.types.is_list_like).any():
            raise InputError(f"The column {name!r} holds lists or complex numbers. Spread it out.")
    return table
