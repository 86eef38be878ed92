"""The command that checks decisions. It imports what it needs, so that --help is quick."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairviz.cli import options as o
from fairviz.cli.options import check_paths
from fairviz.cli.terminal import exit_by_verdict, tell, working
from fairviz.errors import InputError
from fairviz.files import write_bytes


def _values(help: str) -> object:
    return Option(metavar="VALUE", help=f"{help} Repeatable.")


def decisions(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with one row for each person.")],
    protected: Annotated[
        list[str] | None, Option(metavar="COL", help="Holds each person's group. Repeatable.")
    ] = None,
    probability: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Holds each person's probability of a group. Repeatable."),
    ] = None,
    decision: Annotated[str | None, Option(metavar="COL", help="Holds the decisions.")] = None,
    favourable: Annotated[
        list[str] | None, _values("A decision that means yes, or a bound such as “4 or more”.")
    ] = None,
    unfavourable: Annotated[
        list[str] | None, _values("One that means no. “blank” names an empty cell.")
    ] = None,
    undecided: Annotated[list[str] | None, _values("One whose rows are left out.")] = None,
    score: Annotated[
        str | None, Option(metavar="COL", help="Holds scores instead of decisions.")
    ] = None,
    rate: Annotated[
        float | None, Option(metavar="R", help="The share approved by score, such as 0.3.")
    ] = None,
    above_median: Annotated[
        bool,
        Option("--above-median", help="Count scores above the median: New York's scoring rate."),
    ] = False,
    low_is_good: Annotated[
        bool, Option("--low-is-good", help="The lowest scores are the best, as with a risk.")
    ] = False,
    target: Annotated[
        str | None, Option(metavar="COL", help="What really happened, for the gaps in errors.")
    ] = None,
    min_ratio: Annotated[
        float | None, Option(metavar="R", help="The lowest impact ratio allowed, such as 0.8.")
    ] = None,
    min_share: Annotated[
        float, Option(metavar="S", help="Leave smaller groups out of the ratio. 0 compares all.")
    ] = 0.02,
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
        from fairviz.cli.request import Request, assignments, notation
        from fairviz.data.reading.table import Table
        from fairviz.decisions.file import Rule, check_decisions, may_be_probability
        from fairviz.decisions.findings import NO_LEGAL_CONCLUSION
        from fairviz.decisions.yes_or_no import Meanings
        from fairviz.report.html import approvals_report

        given = [option is not None for option in (decision, favourable, score)]
        n_cuts = (rate is not None) + above_median
        if (given, n_cuts) not in (([True, True, False], 0), ([False, False, True], 1)):
            raise InputError(
                "Give either --decision with --favourable, or --score with one of --rate and "
                "--above-median, and --low-is-good if it is."
            )
        if not (protected or probability):
            raise InputError("Say which columns hold the groups (--protected or --probability).")
        check_paths([file], None, report)
        table = Table.read(file, sheet)
        given_notation = notation(decimal, dates, not_missing)
        roles = Request(given_notation, protected, target, cut=cut, merge=merge).roles(table)
        probabilities = tuple(map(table.find, probability or []))
        known = tuple(each for each in roles.protected if each.name not in probabilities)
        answered = {table.find(name) for name, _ in assignments(cut, "--cut")}
        for name in (each.name for each in known if each.name not in answered):
            if may_be_probability(table, roles, name):
                raise InputError(
                    f"Is “{name}” each person's probability of being in a group? Then give it "
                    "with --probability. If it is not, say where to cut it into groups (--cut)."
                )
        meanings = Meanings(*(tuple(each or ()) for each in (favourable, unfavourable, undecided)))
        rule = Rule(table.find(decision or score or ""), meanings, rate, above_median, low_is_good)
        roles = replace(roles, protected=known)
        checked = check_decisions(table, roles, rule, probabilities, min_ratio, min_share)
        if report:
            write_bytes(report, approvals_report(checked).encode())
    audit = checked.audit
    tell(checked.notes)
    if any(group.rows > 1 and not group.is_compared for group in audit.groups):
        tell(["To compare the small groups too, add --min-share 0."])
    if as_json:
        print(json.dumps(audit.to_dict()))
    else:
        print(audit.summary(), audit.table().to_string(index=False), sep="\n\n")
        print(f"\n{audit.table_note} {NO_LEGAL_CONCLUSION}")
    exit_by_verdict(audit.verdict)
