"""The `fairviz` command."""

import io
import os
import sys

import typer

from fairviz import __version__
from fairviz.cli import audit, censor, decisions, runs, sweep
from fairviz.cli.serving import app

_EXIT_STATUS = "Exit status: 0 done, 2 bad input, 3 a limit was given and the verdict is not “met”."

commands = typer.Typer(
    help="Remove a protected attribute from data, and measure what is left of it.",
    epilog=_EXIT_STATUS,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    app,
    audit.describe,
    audit.audit,
    censor.censor,
    censor.apply,
    decisions.decisions,
    runs.runs,
    runs.report,
    runs.delete,
    sweep.sweep,
    sweep.benchmark,
):
    commands.command()(command)


@commands.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        print(f"fairviz {__version__}")
        raise typer.Exit


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack some letters
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # we have a bar of our own
    commands(prog_name="fairviz")
