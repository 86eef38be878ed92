"""Checking a file of decisions that were already made."""

import re
from dataclasses import dataclass

import pandas as pd

from fairviz.data.user.grid import name_key
from fairviz.data.user.roles import Roles
from fairviz.data.user.table import Table
from fairviz.errors import InputError
from fairviz.evaluation.decisions import DecisionAudit, audit_decisions

_FEW_COLUMNS = 3
_MOST_SPELLINGS = 8  # of yes and no
_DECISION_NAME = re.compile(
    r"(?i)deci|approv|admi[ts]|accept|reject|den[iy]|grant|hire|select|offer|shortlist|outcome"
)


@dataclass(frozen=True)
class Rule:
    """Who counts as approved: those with a label, or the share `rate` of highest score."""

    column: str
    favourable: str | None = None
    rate: float | None = None


@dataclass(frozen=True)
class CheckedDecisions:
    title: str
    rule: str
    audit: DecisionAudit
    notes: list[str]


def check_decisions(
    table: Table, roles: Roles, rule: Rule, min_ratio: float | None
) -> CheckedDecisions:
    groups = table.groups(roles)
    if rule.column in (*groups, roles.target) or roles.target in groups:
        raise InputError("The decision, the true outcome and the groups need a column each.")
    parsed = table.parse(rule.column, roles, "category" if rule.rate is None else "number")
    usable = parsed.values.notna() & groups.notna().all(axis=1)
    notes = [*table.notes, *parsed.report_notes]
    if not usable.all():
        notes.append(f"Left out {(~usable).sum():,} row(s) with no decision or no group.")
    cells, favourable = parsed.values[usable], None
    if rule.rate is None:
        favourable = _label(cells, rule.favourable or "")
        sentence = f"Approved means that “{rule.column}” is “{favourable}”."
    else:
        sentence = f"Approved means among the {rule.rate * 100:g}% highest in “{rule.column}”."
    truth = table.parse(roles.target, roles, "category").values[usable] if roles.target else None
    audit = audit_decisions(
        cells, groups[usable], truth, favourable=favourable, rate=rule.rate, min_ratio=min_ratio
    )
    return CheckedDecisions(table.name, sentence, audit, notes)


def _label(cells: pd.Series, wanted: str) -> str:
    """As the file spells it. A spreadsheet may have saved 1 as 1.0."""
    keys = {name_key(wanted), name_key(f"{wanted}.0")}
    return next((label for label in cells.unique() if name_key(label) in keys), wanted)


def likely_decision(table: Table, names: list[str]) -> str | None:
    """Of these columns, one that seems to hold decisions, or the scores behind them."""
    kinds = {name: table.profiles[name].kind for name in names}
    names = [name for name in names if kinds[name] != "identifier"]
    if len(names) == 1 and kinds[names[0]] == "number":
        return names[0]
    yes_or_no = [name for name in names if _has_two_values(table, name)]
    named = [name for name in yes_or_no if _DECISION_NAME.search(name)]
    return next(iter(named or (yes_or_no if len(names) <= _FEW_COLUMNS else [])), None)


def _has_two_values(table: Table, name: str) -> bool:
    if table.profiles[name].distinct > _MOST_SPELLINGS:
        return False
    return bool(table.parse(name, Roles(), "category").values.nunique() == 2)
