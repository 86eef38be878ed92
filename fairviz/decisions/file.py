"""Checking a file of decisions that were already made."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import pandas as pd

from fairviz.data.reading.roles import Roles
from fairviz.data.reading.table import Table
from fairviz.decisions.check import audit_decisions
from fairviz.decisions.findings import DecisionAudit
from fairviz.decisions.probabilities import looks_like_probability
from fairviz.decisions.yes_or_no import Meanings, spellings
from fairviz.errors import InputError
from fairviz.groups import SMALL_SHARE

_FEW_COLUMNS = 3
_MOST_SPELLINGS = 8  # of yes and no
_DECISION_NAME = re.compile(
    r"(?i)deci|approv|admi[ts]|accept|reject|den[iy]|grant|hire|select|offer|shortlist|outcome"
)


@dataclass(frozen=True)
class Rule:
    """Who counts as approved: those with certain values, or those of best score."""

    column: str
    meanings: Meanings = field(default_factory=Meanings)
    rate: float | None = None
    above_median: bool = False
    low_is_good: bool = False

    @property
    def is_by_score(self) -> bool:
        return self.rate is not None or self.above_median


@dataclass(frozen=True)
class CheckedDecisions:
    title: str
    rule: str
    audit: DecisionAudit
    notes: list[str]


def check_decisions(
    table: Table,
    roles: Roles,
    rule: Rule,
    probabilities: tuple[str, ...] = (),
    min_ratio: float | None = None,
    min_share: float = SMALL_SHARE,
) -> CheckedDecisions:
    """`probabilities` names the columns that hold each person's probability of a group."""
    names = [*(grouping.name for grouping in roles.protected), *probabilities]
    if rule.column in (*names, roles.target) or roles.target in names:
        raise InputError("The decision, the true outcome and the groups need a column each.")
    shares = {name: table.parse(name, roles, "number") for name in probabilities}
    parsed = [*(table.parse(g.name, roles, g.kind) for g in roles.protected), *shares.values()]
    cells = table.cells(rule.column)
    if rule.is_by_score:
        parsed.append(table.parse(rule.column, roles, "number"))
        cells = parsed[-1].values
    audit = audit_decisions(
        cells,
        table.groups(roles) if roles.protected else None,
        _true_outcomes(table, roles, roles.target) if roles.target else None,
        favourable=rule.meanings.favourable or None,
        unfavourable=rule.meanings.unfavourable,
        undecided=rule.meanings.undecided,
        rate=rule.rate,
        above_median=rule.above_median,
        low_is_good=rule.low_is_good,
        probability={name: each.values for name, each in shares.items()} or None,
        min_ratio=min_ratio,
        min_share=min_share,
    )
    notes = [*table.notes, *(note for each in parsed for note in each.report_notes)]
    sentence = f"The {'scores' if rule.is_by_score else 'decisions'} are in “{rule.column}”."
    return CheckedDecisions(table.name, sentence, audit, notes)


def _true_outcomes(table: Table, roles: Roles, name: str) -> pd.Series:
    """Beside only one other value, a mark such as a minus is an outcome and not a gap."""
    outcomes = table.parse(name, roles, "category").values
    if outcomes.nunique() > 1:
        return outcomes
    return outcomes.fillna(spellings(table.cells(name)).replace("", None))


def may_be_probability(table: Table, roles: Roles, name: str) -> bool:
    with suppress(InputError):  # it does not hold numbers
        return looks_like_probability(name, table.parse(name, roles, "number").values)
    return False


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
    """The second may be a blank or a dash."""
    if table.profiles[name].distinct > _MOST_SPELLINGS:
        return False
    labels = table.parse(name, Roles(), "category").values
    return 2 in (labels.nunique(), labels.nunique(dropna=False))
