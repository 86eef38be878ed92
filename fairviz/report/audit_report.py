"""The report on an audit: one page, with the columns that give the group away."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from fairviz.evaluation import wording
from fairviz.evaluation.report import AuditReport, ColumnLeak
from fairviz.evaluation.verdict import INCONCLUSIVE, MET
from fairviz.groups import JOINER
from fairviz.report.bars import MOST_BARS, Bar, BarChart
from fairviz.report.html import TEMPLATES


def audit_report(
    report: AuditReport,
    title: str,
    attribute: str | None = None,
    *,
    notes: Sequence[str] = (),
    warnings: Sequence[str] = (),
) -> str:
    """`title` names the data. `notes` say how it was read, and are folded."""
    attribute = attribute or _attribute(report)
    columns = report.telling_columns or []
    bars = [_bar("Everything together", report), *(_bar(c.column, c) for c in columns[:MOST_BARS])]
    axis, n_left_out = "Right guesses in 100 (a coin gets 50)", len(columns[MOST_BARS:])
    return TEMPLATES.get_template("audit_report.html").render(
        report=report,
        title=title,
        attribute=attribute,
        verdict=report.verdict,
        today=date.today(),
        wording=wording,
        warnings=warnings,
        notes=notes,
        chart=BarChart(axis, bars, 0.5, 1, report.threshold, n_left_out),
        advice=_advice(report),
        columns=pd.DataFrame(
            {"Column": each.column, "Right guesses from it alone": each.interval}
            for each in columns
        ),
        adversaries=pd.DataFrame(
            {"Attacker": name, "Right guesses": part.interval}
            | {"Rows learned from": f"{part.adversary_rows:,}"}
            for name, part in report.by_adversary().items()
        ),
    )


def _attribute(report: AuditReport) -> str:
    name = report.contests[0].attribute
    return "the group" if name == "group" else name.replace(JOINER, " and ")  # if it had no name


def _bar(name: str, leak: AuditReport | ColumnLeak) -> Bar:
    text, is_part = wording.in_100(leak.leakage), isinstance(leak, ColumnLeak)
    return Bar(name, leak.leakage, text, bounds=(leak.lower, leak.upper), is_pale=is_part)


def _advice(report: AuditReport) -> list[str]:
    strictest = wording.limit_in_100(report.lowest_met)
    proven = f"The strictest limit that these rows meet is {strictest}."
    if strictest == "100":
        proven = "These rows meet no limit below 100."
    if report.verdict is None:
        return ["No limit was set, so nothing passes or fails.", proven]
    if report.verdict == MET:
        return ["For this limit, the data needs no change. Audit it again when it changes.", proven]
    if report.verdict == INCONCLUSIVE:
        return ["Do not count on this limit yet. Audit more rows, or hide more.", proven]
    way = (
        "Censor the data, and audit it again. Dropping the most telling columns may not be "
        "enough, since the others can tell as much together."
    )
    if not report.telling_columns or len(report.telling_columns) == 1:
        way = "Censor the data, and audit it again."
    return [report.remedy or way, proven]
