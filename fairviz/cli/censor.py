"""The commands that write a censored table. Each imports what it needs, so --help is quick."""

import json
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from fairviz.censors.registry import (
    FOR_IMAGES,
    LEAST_CHANGE,
    METHODS,
    RECOMMENDED,
    check_kind,
    method_for,
    recommended,
)
from fairviz.censors.settings import GROUP_AWARE_CAUTION
from fairviz.cli import options as o
from fairviz.cli.options import check_paths
from fairviz.cli.terminal import exit_by_verdict, print_audit, tell, working
from fairviz.errors import InputError
from fairviz.evaluation.verdict import check_threshold
from fairviz.files import replacing

if TYPE_CHECKING:
    from fairviz.data.prepared import Prepared
    from fairviz.store.spec import RunSpec

_METHOD_HELP = (
    f"By default {LEAST_CHANGE} for a table or texts, {FOR_IMAGES} for images, and else "
    f"{RECOMMENDED}. Or {', '.join(METHODS)}."
)


def censor(
    source: o.Source,
    protected: o.Protected = None,
    target: o.Target = None,
    favourable: o.Favourable = None,
    rate: o.Rate = None,
    method: Annotated[str | None, Option(metavar="NAME", help=_METHOD_HELP)] = None,
    threshold: o.Threshold = None,
    output: o.Output = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="Where to save the model.")] = None,
    report: o.Report = None,
    with_rows: o.WithRows = False,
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
    id_column: o.Id = None,
    key: o.Key = None,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
    not_missing: o.NotMissing = None,
    groups: o.Groups = None,
    text_model: o.TextModel = None,
    shuffle: o.Shuffle = None,
    shrink: o.Shrink = False,
) -> None:
    """Train a censor and audit its release. The verdict is on all that --output holds."""
    with working():
        from fairviz.api import Result
        from fairviz.cli.request import Request, assignments, favourable_hint, key_from, notation
        from fairviz.data.catalog import load
        from fairviz.data.prepared import prepare
        from fairviz.data.writing.files import check_room
        from fairviz.jobs.experiment import execute_or_raise
        from fairviz.jobs.queue import default_name
        from fairviz.pipeline.approvals import check_rate
        from fairviz.pipeline.choice import choose
        from fairviz.pipeline.download import Export
        from fairviz.pipeline.outlook import settled_form
        from fairviz.pipeline.release import names_path, renaming_note
        from fairviz.report.account import Account
        from fairviz.store.runs import Run
        from fairviz.store.spec import Form, RunSpec

        check_paths([Path(source), key, groups], output, model, report)
        check_threshold(threshold)
        if with_rows and not report:
            raise InputError("--with-rows adds rows to a report, so it needs --report.")
        needs_target = bool(method) and method_for(method or "").needs_target
        columns = (protected, target, text, drop, keep, kind, cut, merge, split_by, id_column)
        request = Request(notation(decimal, dates, not_missing), *columns)
        request = replace(request, favourable=favourable, shrink=shrink)
        data_spec = request.data_spec(source, sheet, groups, text_model)
        settings = {name: _literal(value) for name, value in assignments(setting, "--set")}
        dataset = load(data_spec)
        check_rate(rate, dataset.favourable)
        check_room(output, len(dataset.features))
        spec = RunSpec.choosing(
            data_spec,
            method or (RECOMMENDED if codes else recommended(dataset.shape)),
            threshold=threshold,
            settings=settings,
            seed=seed,
            thorough=thorough,
            use_target=bool(target) or (needs_target and not data_spec.roles),
            form=Form(codes, marks_training=mark_training, is_shuffled=shuffle),
            rate=rate,
        )
        spec.check()
        check_kind(spec.method, dataset.kind, dataset.title, is_least_change=spec.least_change)
        data = prepare(data_spec, dataset)
        settled_form(spec, data)  # it may need the user's word, before anything is stored
        if output and output.suffix.lower() == ".npy":
            _check_one_array(spec, data)
        doubts = _doubts(spec, data)
        tell([*data.dataset.notes, *_notes_on_id(data), *favourable_hint(dataset), *doubts])
        run = Run.create(spec, default_name(spec), key_from(key))
        releases = execute_or_raise(run, data)
        choice = choose(run)
        result = Result(choice, data, releases)
        with ExitStack() as drafts:  # so that a failure leaves none of the three
            if model:
                result.save(drafts.enter_context(replacing(model)))
            if report:
                result.report(drafts.enter_context(replacing(report)), with_rows=with_rows)
            cautions = result.write(output) if output else []
        if output and Export.of(choice.chosen).renames:
            cautions.append(renaming_note(str(names_path(output))))
    account = Account.of(choice)
    tell(cautions)
    if as_json:
        extras = {"run": run.id, "method": choice.chosen.fit.method}
        print(
            json.dumps(
                account.to_dict() | extras | {"cautions": cautions + account.remarks + doubts}
            )
        )
        tell(account.remarks)
    else:
        print_audit(account.report, data.dataset.attribute)
        print(*account.lines, sep="\n")
    exit_by_verdict(result.verdict)


def apply(
    model: Annotated[Path, Argument(metavar="MODEL", help="From the app or `censor --model`.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Its columns are matched by name.")],
    output: Annotated[Path, Option(metavar="FILE", help=o.OUTPUT_HELP)],
    codes: o.Codes = False,
    id_column: o.Id = None,
    key: o.Key = None,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
    not_missing: o.NotMissing = None,
    keep_names: Annotated[
        bool, Option("--keep-names", help="Never rename images, whatever their names give away.")
    ] = False,
    shrink: o.Shrink = False,
    groups: Annotated[
        Path | None, Option(metavar="FILE", help="For images: their ids or groups, by file name.")
    ] = None,
    shuffle: Annotated[
        bool, Option("--shuffle", help="Write a table's rows in a random order.")
    ] = False,
    as_json: o.Json = False,
) -> None:
    """Censor new rows or images with a saved model. Rows that hold their groups are audited."""
    with working():
        from fairviz.cli.request import notation
        from fairviz.data.reading.albums import is_album
        from fairviz.data.reading.reader import Reader
        from fairviz.model.keys import read_key
        from fairviz.pipeline.apply import apply_model, apply_to_images
        from fairviz.store.model_file import load

        check_paths([model, file, key, groups], output)
        reader, given = Reader(file, sheet), notation(decimal, dates, not_missing)
        secret = read_key(key) if key else None
        if is_album(file):
            applied = apply_to_images(
                load(model),
                file,
                output,
                key=secret,
                keep_names=keep_names,
                shrink=shrink,
                id_column=id_column,
                listing=groups,
            )
        elif groups:
            raise InputError("--groups is for images. A table holds its own ids and groups.")
        else:
            applied = apply_model(
                load(model),
                reader,
                output,
                given,
                as_codes=codes,
                id_column=id_column,
                key=secret,
                shuffle=shuffle,
            )
    found = [applied.check.headline, *applied.check.details] if applied.check else []
    tell([*applied.notes, *found, f"Wrote {output}."])
    if as_json:
        print(json.dumps(applied.to_dict()))
    exit_by_verdict(applied.verdict)


def _check_one_array(spec: "RunSpec", data: "Prepared") -> None:
    """Before training, on the columns that the release will have."""
    from fairviz.data.writing.files import check_one_array
    from fairviz.model.release import TRAINED_ON
    from fairviz.store.model_file import censor_class

    has_decoder = hasattr(censor_class(spec.method)(), "inverse_transform")
    is_code = spec.form.as_codes or (METHODS[spec.method].returns_codes and not has_decoder)
    own = ["code"] if is_code else list(data.dataset.features)
    marks = [TRAINED_ON] if spec.form.marks_training else []
    check_one_array([*own, *data.dataset.carried, *marks])


def _doubts(spec: "RunSpec", data: "Prepared") -> list[str]:
    """What the user should hear before training."""
    from fairviz.pipeline import outlook

    limit, carried = spec.limit, list(data.dataset.carried)
    doubts = [
        outlook.unprovable(limit, outlook.lowest_limit(data.groups, data.split, spec.method)),
        outlook.out_of_reach(limit, outlook.carried_leak(data), carried) if limit else None,
        GROUP_AWARE_CAUTION if spec.settings.get("group_aware") else None,
    ]
    return [doubt for doubt in doubts if doubt]


def _notes_on_id(data: "Prepared") -> list[str]:
    ids = data.dataset.ids
    if ids is None or ids.name in data.dataset.carried:
        return []
    return [f"The id “{ids.name}” is not in the output. To have it there, name it with --keep too."]


def _literal(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text.lower().replace("none", "null"))
    return text
