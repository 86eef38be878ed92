"""Progress bars, messages and exit statuses."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from fairviz import progress
from fairviz.errors import FairvizError, InputError, explain
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import MET
from fairviz.evaluation.wording import best_contest, range_in_100

FAILED, BAD_INPUT, NOT_MET, INTERRUPTED = 1, 2, 3, 130


def tell(messages: Iterable[str]) -> None:
    for message in messages:
        print(message, file=sys.stderr)


class _Bar(progress.Observer):
    def __init__(self, bar: Progress) -> None:
        self._bar, self._task, self._message = bar, bar.add_task("Starting", total=1), ""
        self._meter = progress.Meter()

    def advance(self, fraction: float, message: str) -> None:
        if message and message != self._message:
            if self._bar.disable and message.partition(":")[0] != self._message.partition(":")[0]:
                tell([message])  # a log has no use for a bar
            self._message = message
        self._meter.update(fraction, message)
        self._bar.update(self._task, completed=fraction, description=self._meter.text)

    def tell(self, finding: str) -> None:
        tell([finding])

    def forgo_estimate(self) -> None:
        self._meter.can_estimate = False

    def warn(self, message: str, category: type[Warning]) -> None:
        tell([message])


@contextmanager
def working() -> Iterator[None]:
    """Show progress on standard error, and turn any failure into a message and an exit status."""
    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), label)
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    try:
        with bar, progress.watch(_Bar(bar)):
            yield
    except KeyboardInterrupt:
        tell(["Stopped. No partial output was left."])
        raise typer.Exit(INTERRUPTED) from None
    except (FairvizError, OSError, MemoryError, RuntimeError) as error:
        tell([f"Error: {explain(error)}"])
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError | OSError) else FAILED) from None


def print_audit(report: AuditReport, attribute: str) -> None:
    print(report.summary(attribute))
    print(f"Its 95% bounds are {range_in_100(report)}. {best_contest(report)}")
    if report.guarantee:
        print(report.guarantee)


def exit_by_verdict(verdict: str | None) -> NoReturn:
    raise typer.Exit(NOT_MET if verdict not in (None, MET) else 0)
