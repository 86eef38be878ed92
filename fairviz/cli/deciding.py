"""The command that checks decisions. It imports what it needs, so that --help is quick."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairviz.cli import options as o
from fairviz.cli.paths import check_paths
from fairviz.cli.terminal import exit_by_verdict, tell, working
from fairviz.errors import InputError
from fairviz.files import write_bytes


def decisions(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with one row for each person.")],
    protected: o.Protected = None,
    decision: Annotated[str | None, Option(metavar="COL", help="Holds the decisions.")] = None,
    favourable: Annotated[
        str | None, Option(metavar="VALUE", help="The decision that means yes.")
    ] = None,
    score: Annotated[
        str | None, Option(metavar="COL", help="Holds scores instead. Higher is better.")
    ] = None,
    rate: Annotated[
        float | None, Option(metavar="R", help="The share approved by score, such as 0.3.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COL", help="What really happened, for the gaps in errors.")
    ] = None,
    min_ratio: Annotated[
        float | None, Option(metavar="R", help="The lowest impact ratio allowed, such as 0.8.")
    ] = None,
    report: o.Report = None,
    as_json: o.Json = False,
    cut: o.Cut = None,
    merge: o.Merge = None,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
    not_missing: o.NotMissing = None,
) -> None:
    """Check decisions already made: each group's approval rate, impact ratio and errors."""
    with working():
        from fairviz.cli.request import Request, notation
        from fairviz.data.user.table import Table
        from fairviz.evaluation.decisions import NO_LEGAL_CONCLUSION
        from fairviz.runs.release.decision_file import Rule, check_decisions
        from fairviz.runs.reporting.approvals_report import approvals_report

        given = [option is not None for option in (decision, favourable, score, rate)]
        if given not in ([True, True, False, False], [False, False, True, True]):
            raise InputError("Give either --decision with --favourable, or --score with --rate.")
        check_paths([file], None, report)
        table = Table.read(file, sheet)
        given_notation = notation(decimal, dates, not_missing)
        request = Request(given_notation, protected, target, cut=cut, merge=merge)
        rule = Rule(table.find(decision or score or ""), favourable, rate)
        checked = check_decisions(table, request.roles(table), rule, min_ratio)
        if report:
            write_bytes(report, approvals_report(checked).encode())
    tell(checked.notes)
    if as_json:
        print(json.dumps(checked.audit.to_dict()))
    else:
        print(checked.audit.summary(), checked.audit.table().to_string(index=False), sep="\n\n")
        print(f"\nIn brackets, 95% intervals. {NO_LEGAL_CONCLUSION}")
    exit_by_verdict(checked.audit.verdict)
