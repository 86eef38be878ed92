"""The commands that work on one table. Each imports what it needs, so that --help is quick."""

import json
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fairviz.censors.registry import METHODS, RECOMMENDED, find_method
from fairviz.cli import options as o
from fairviz.cli.terminal import exit_by_verdict, print_audit, tell, working
from fairviz.errors import InputError
from fairviz.evaluation.verdicts import check_threshold
from fairviz.files import replacing


def describe(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, Excel, Parquet or JSON Lines.")],
    as_json: o.Json = False,
    kind: o.Kind = None,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
) -> None:
    """Show how fairviz reads a file: each column's kind, and what was changed."""
    with working():
        from fairviz.cli.request import Request, notation
        from fairviz.data.user.table import Table

        table = Table.read(file, sheet)
        roles = Request(notation(decimal, dates), kind=kind).roles(table)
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
    groups: Annotated[
        Path | None, Option(metavar="FILE", help="Holds the protected columns, row for row.")
    ] = None,
    threshold: o.Threshold = None,
    thorough: o.Thorough = False,
    seed: o.Seed = 0,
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
) -> None:
    """Measure how well fresh attackers recover the protected columns from a table or codes."""
    with working():
        from fairviz.cli.request import Request, notation
        from fairviz.data.catalog import SOURCES
        from fairviz.data.user.table import Table
        from fairviz.runs.release.file_audit import audit_built_in, audit_table

        check_threshold(threshold)
        request = Request(
            notation(decimal, dates), protected, None, text, drop, None, kind, cut, merge, split_by
        )
        if source in SOURCES and not groups:
            report, attribute = audit_built_in(request.data_spec(source, None), seed, thorough)
        else:
            table = Table.read(Path(source), sheet)
            groups_file = Table.read(groups) if groups else None
            roles, labels, units = request.audit_roles(table, groups_file)
            skipped = [*roles.left_out, *(grouping.name for grouping in roles.protected)]
            report, notes = audit_table(
                table, roles, labels, skipped, split_by=units, seed=seed, thorough=thorough
            )
            attribute = " and ".join(labels)
            tell(notes)
    report = report.at(threshold)
    if as_json:
        print(json.dumps(report.to_dict()))
    else:
        print_audit(report, attribute)
    exit_by_verdict(report)


def censor(
    source: o.Source,
    protected: o.Protected = None,
    target: o.Target = None,
    method: Annotated[str, Option(metavar="NAME", help=", ".join(METHODS))] = RECOMMENDED,
    threshold: o.Threshold = None,
    output: o.Output = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="Where to save the model.")] = None,
    codes: o.Codes = False,
    mark_training: Annotated[
        bool, Option("--mark-training", help="Add a column that marks the rows trained on.")
    ] = False,
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A parameter of the method, as in Python."),
    ] = None,
    thorough: o.Thorough = False,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    text: o.Text = None,
    drop: o.Drop = None,
    keep: o.Keep = None,
    kind: o.Kind = None,
    cut: o.Cut = None,
    merge: o.Merge = None,
    split_by: o.SplitBy = None,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
) -> None:
    """Train a censor and audit it. With --output, the verdict is on what that file holds."""
    with working():
        from fairviz.cli.request import Request, assignments, notation
        from fairviz.data.prepared import prepare
        from fairviz.runs.choosing.account import Account
        from fairviz.runs.execution.experiment import execute_or_raise
        from fairviz.runs.execution.jobs import default_name
        from fairviz.runs.execution.outlook import lowest_limit, unprovable
        from fairviz.runs.release.exporting import Export
        from fairviz.runs.spec import RunSpec
        from fairviz.runs.store import Run

        _check_paths([Path(source)], output, model)
        check_threshold(threshold)
        needs_target = find_method(method).needs_target
        columns = (protected, target, text, drop, keep, kind, cut, merge, split_by)
        data_spec = Request(notation(decimal, dates), *columns).data_spec(source, sheet)
        settings = {name: _literal(value) for name, value in assignments(setting, "--set")}
        use_target = bool(target) or (needs_target and not data_spec.roles)
        spec = RunSpec(data_spec, method, threshold, settings, seed, thorough, use_target)
        spec.check()
        data = prepare(data_spec)
        tell(data.dataset.notes)
        doubt = unprovable(threshold, lowest_limit(data.groups, data.split, method))
        tell([doubt] if doubt else [])

        run = Run.create(spec, default_name(spec))
        execute_or_raise(run, data)
        point = run.result()
        findings = None
        with ExitStack() as drafts:
            if model:
                shutil.copyfile(
                    run.model_path(point.number), drafts.enter_context(replacing(model))
                )
            if output:
                with_target = bool(keep) and not data_spec.roles
                export = Export(run, point.number, codes, with_target, mark_training)
                export.write(output, data)
                findings = export.findings()
    report, cautions = (findings.audit, findings.cautions) if findings else (point.test.audit, [])
    account = Account.of(run, point, report.at(threshold))
    tell(cautions)
    if as_json:
        earlier = [doubt] if doubt else []
        extras = {"run": run.id, "cautions": [*cautions, *account.losses, *earlier]}
        print(json.dumps(account.to_dict() | extras))
        tell(account.losses)
    else:
        print_audit(account.report, data.dataset.attribute)
        print(*filter(None, [account.cost, *account.losses, account.advice]), sep="\n")
    exit_by_verdict(account.report)


def apply(
    model: Annotated[Path, Argument(metavar="MODEL", help="From the app or `censor --model`.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Its columns are matched by name.")],
    output: Annotated[Path, Option(metavar="FILE", help="A .csv or .parquet file to write.")],
    codes: o.Codes = False,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
) -> None:
    """Censor new rows with a saved model."""
    with working():
        from fairviz.cli.request import notation
        from fairviz.data.user.reading import Reader
        from fairviz.runs.release.applying import apply_model
        from fairviz.runs.release.model import load

        _check_paths([model, file], output, None)
        reader, given = Reader(file, sheet), notation(decimal, dates)
        cautions = apply_model(load(model), reader, output, given, as_codes=codes)
    tell([*cautions, f"Wrote {output}."])


def _check_paths(inputs: list[Path], output: Path | None, model: Path | None) -> None:
    from fairviz.data.writing import FORMATS, check_destination

    taken = [path.resolve() for path in inputs if path.exists()]
    for path, suffixes in ((output, FORMATS), (model, ())):
        if path:
            check_destination(path, suffixes)
            if path.resolve() in taken:
                raise InputError(f"Writing {path} would overwrite another file of this command.")
            taken.append(path.resolve())


def _literal(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text.lower().replace("none", "null"))
    return text
