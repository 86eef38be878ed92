"""The commands that make many fits, here or on a Dask cluster."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairviz.censors.registry import for_sweep
from fairviz.cli import options as o
from fairviz.cli.terminal import tell, working
from fairviz.errors import FairvizError, InputError

_SHOWN = (
    "protected accuracy, logistic regression",
    "protected accuracy, neural network",
    "protected accuracy, random forest",
    "protected majority",
    "leakage",
    "kept",
    "task accuracy",
)


def sweep(
    source: o.Source,
    protected: o.Protected = None,
    target: o.Target = None,
    favourable: o.Favourable = None,
    rate: o.Rate = None,
    scheduler: o.Scheduler = None,
    seed: o.Seed = 0,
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
    """Trace the trade-off between hiding and usefulness, for the app's Threshold page."""
    with working():
        from fairviz.cli.request import Request, favourable_hint, key_from, notation
        from fairviz.data.catalog import load
        from fairviz.jobs.experiment import run_all
        from fairviz.jobs.queue import default_name
        from fairviz.pipeline.approvals import check_rate
        from fairviz.pipeline.choice import choose
        from fairviz.report.limits import limits_table
        from fairviz.store.spec import Form, RunSpec

        columns = (protected, target, text, drop, keep, kind, cut, merge, split_by, id_column)
        request = Request(notation(decimal, dates, not_missing), *columns)
        request = replace(request, favourable=favourable, shrink=shrink)
        data = request.data_spec(source, sheet, groups, text_model)
        dataset = load(data)
        check_rate(rate, dataset.favourable)
        spec = RunSpec(
            data,
            for_sweep(dataset.shape),
            seed=seed,
            use_target=bool(target),
            sweep=True,
            form=Form(is_shuffled=shuffle),
            rate=rate,
        )
        (run,) = run_all([(default_name(spec), spec)], scheduler, key_from(key))
        if run.state.error:
            raise FairvizError(run.state.error)
    choice = choose(run)
    print(limits_table(choice).to_string(index=False))
    if choice.policy:
        print(choice.policy.sentence)
    tell(favourable_hint(dataset))
    tell([f"For a report on one limit: fairviz report {run.id} --threshold T --output FILE"])


def benchmark(
    suites: Annotated[
        list[str] | None,
        Argument(
            metavar="[SUITE]...",
            help="stacking (the ALFR-DS paper's Table 2), alpha (its sweep over α), noise (the "
            "noise-module paper) or methods (every method). By default all four. "
            "stacking-small and noise-small download nothing, and take about two minutes each.",
        ),
    ] = None,
    data: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this built-in set. Repeatable.")
    ] = None,
    seeds: Annotated[int | None, Option(min=1, help="Instead of each suite's own number.")] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Save every run's figures.")] = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Rerun the papers' experiments. Finished runs are reused, so it resumes where it stopped."""
    with working():
        import pandas as pd

        from fairviz.data.writing.files import FORMATS, check_destination, write_table
        from fairviz.jobs.experiment import run_all
        from fairviz.papers.suites import SUITES, named, suite_runs
        from fairviz.report.comparison import figures_table, summarise

        if unknown := set(suites or []) - set(SUITES):
            raise InputError(f"Got the suite {unknown.pop()!r}; expected {', '.join(SUITES)}.")
        if output:
            check_destination(output, FORMATS)
        tables, failures = [], []
        for name in suites or [name for name, suite in SUITES.items() if not suite.is_small]:
            entries = suite_runs(SUITES[name], data or [], seeds)
            runs = run_all(named(entries), scheduler)
            failures += [f"{run.name}: {run.state.error}" for run in runs if run.state.error]
            done = [
                (e[0], run)
                for e, run in zip(entries, runs, strict=True)
                if run.state.status == "done"
            ]
            if done:
                table = figures_table(done).rename(columns=_column_name)
                tables.append(table.assign(suite=name))
                summary = summarise(table, dict.fromkeys(_SHOWN, 3))
                summary.columns = summary.columns.str.removeprefix("protected accuracy, ")
                print(f"\n{SUITES[name].description}\n{summary.to_string(index=False)}", flush=True)
        if output and tables:
            write_table([pd.concat(tables)], output)
        if failures:
            tell(failures)
            raise FairvizError(f"{len(failures)} run(s) failed.")


def _column_name(key: str) -> str:
    """What follows the comma can be the name of a user's column."""
    metric, comma, detail = key.partition(", ")
    return metric.replace("_", " ") + comma + detail
