"""The commands that look at one table. Each imports what it needs, so that --help is quick."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument

from fairviz.cli import options as o
from fairviz.cli.options import check_paths
from fairviz.cli.terminal import exit_by_verdict, print_audit, tell, working
from fairviz.evaluation.verdict import check_threshold
from fairviz.files import write_bytes

_NOT_FOR_DECISIONS = (
    "“{}” may hold decisions or scores. This audit only asks whether the groups can be guessed, "
    "and can be met although their approval rates are far apart. To compare those rates, run "
    "`fairviz decisions`."
)


def describe(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, Excel, Parquet or JSON Lines.")],
    as_json: o.Json = False,
    kind: o.Kind = None,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
    not_missing: o.NotMissing = None,
) -> None:
    """Show how fairviz reads a file: each column's kind, and what was changed."""
    with working():
        from fairviz.cli.request import Request, notation
        from fairviz.data.reading.table import Table

        table = Table.read(file, sheet)
        roles = Request(notation(decimal, dates, not_missing), kind=kind).roles(table)
        notes, columns = list(table.notes), []
        for name in table.profiles:
            parsed = table.parse(name, roles)
            notes += parsed.notes
            facts = {"name": name, "kind": table.kind(name, roles)}
            columns.append(
                facts | {"missing": int(parsed.values.isna().sum()), "values": parsed.gist}
            )
    if as_json:
        print(json.dumps({"rows": table.n_rows, "columns": columns, "notes": notes}))
        return
    print(f"{table.n_rows:,} rows")
    width = max(len(name) for name in table.profiles)
    for column in columns:
        print(
            "{name:{width}}  {kind:10}  {missing:>7,} missing  {values}".format(
                width=width, **column
            )
        )
    tell(notes)


def audit(
    source: o.Source,
    protected: o.Protected = None,
    groups: o.Groups = None,
    threshold: o.Threshold = None,
    thorough: o.Thorough = False,
    seed: o.Seed = 0,
    report: o.Report = None,
    as_json: o.Json = False,
    text: o.Text = None,
    drop: o.Drop = None,
    kind: o.Kind = None,
    cut: o.Cut = None,
    merge: o.Merge = None,
    split_by: o.SplitBy = None,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
    not_missing: o.NotMissing = None,
    text_model: o.TextModel = None,
) -> None:
    """Measure how well fresh attackers recover the protected columns from a table or codes."""
    with working():
        from fairviz.cli.request import Request, notation, sentence_model
        from fairviz.data.catalog import SOURCES
        from fairviz.data.reading.albums import is_album
        from fairviz.data.reading.table import Table
        from fairviz.decisions.file import likely_decision
        from fairviz.pipeline.file_audit import audit_table, audit_whole
        from fairviz.report.audit_report import audit_report

        check_threshold(threshold)
        check_paths([Path(source), groups], None, report)
        warnings = []
        columns = (protected, None, text, drop, None, kind, cut, merge, split_by)
        request = Request(notation(decimal, dates, not_missing), *columns)
        if (source in SOURCES and not groups) or is_album(Path(source)):
            spec = request.data_spec(source, None, groups, text_model)
            found, dataset = audit_whole(spec, seed, thorough)
            title, attribute, notes = dataset.title, dataset.attribute, dataset.notes
        else:
            table = Table.read(Path(source), sheet)
            groups_file = Table.read(groups) if groups else None
            roles, labels, units = request.audit_roles(table, groups_file)
            skipped = [*roles.left_out, *(grouping.name for grouping in roles.protected)]
            found, notes = audit_table(
                table,
                roles,
                labels,
                skipped,
                split_by=units,
                seed=seed,
                thorough=thorough,
                text_model=sentence_model(text_model),
            )
            title, attribute = table.name, " and ".join(labels)
            if column := likely_decision(table, [n for n in table.profiles if n not in skipped]):
                warnings.append(_NOT_FOR_DECISIONS.format(column))
            tell([*notes, *warnings])
        found = found.at(threshold)
        if report:
            page = audit_report(found, title, attribute, notes=notes, warnings=warnings)
            write_bytes(report, page.encode())
            tell([f"Wrote {report}."])
    if as_json:
        print(json.dumps(found.to_dict()))
    else:
        print_audit(found, attribute)
    exit_by_verdict(found.verdict)
