"""The commands on what is stored. Each imports what it needs, so that --help is quick."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairviz.cli import options as o
from fairviz.cli.options import check_paths
from fairviz.cli.terminal import tell, working
from fairviz.evaluation.verdict import check_threshold
from fairviz.files import write_bytes


def runs(as_json: o.Json = False) -> None:
    """List the runs of the app and the command line, newest first."""
    with working():
        from fairviz.report.comparison import outcome
        from fairviz.store.runs import list_runs

        found = [
            {"id": run.id, "name": run.name, "status": run.state.status, "result": outcome(run)}
            for run in list_runs()
        ]
    if as_json:
        print(json.dumps({"runs": found}))
        return
    tell([] if found else ["There are no runs yet."])
    for run in found:
        print("{id}  {name}: {result}".format(**run))


def report(
    run: Annotated[str, Argument(metavar="RUN", help="Its id, from `fairviz runs`, or its name.")],
    output: Annotated[Path, Option(metavar="FILE", help="The HTML file to write.")],
    threshold: o.Threshold = None,
    favourable: o.Favourable = None,
    rate: o.Rate = None,
    with_rows: o.WithRows = False,
) -> None:
    """Write the report of the Threshold page, for the run's own limit or another."""
    with working():
        from fairviz.pipeline.choice import choose
        from fairviz.report.account import Account
        from fairviz.report.choice_report import choice_report
        from fairviz.store.runs import find_run

        check_threshold(threshold)
        check_paths([], None, output)
        choice = choose(find_run(run), threshold).approving(favourable, rate)
        write_bytes(output, choice_report(choice, with_rows=with_rows).encode())
    account = Account.of(choice)
    print(*filter(None, [account.headline, account.approvals]), sep="\n")
    tell([f"Wrote {output}."])


def delete(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[DATA]...", help="A file's name, or its id. With none, they are listed."),
    ] = None,
) -> None:
    """Delete fairviz's copy of a file, with its embeddings and runs. Your own file stays."""
    with working():
        from fairviz.data.uploads import find_upload, list_uploads
        from fairviz.jobs.queue import delete_upload
        from fairviz.store.runs import runs_of

        if not names:
            uploads = list_uploads()
            for source, name in uploads.items():
                print(f"{source}  {name}: {len(runs_of(source))} run(s)")
            tell(["Name those to delete." if uploads else "fairviz holds no copy of any file."])
        for source, name in {find_upload(name): name for name in names or []}.items():
            n_runs = len(runs_of(source))
            delete_upload(source)
            tell([f"Deleted the copy of {name}, with its embeddings and {n_runs} run(s)."])
