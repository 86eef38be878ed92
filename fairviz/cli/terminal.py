"""Progress bars, messages and exit statuses."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from fairviz import progress
from fairviz.errors import FairvizError, InputError, explain
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import MET
from fairviz.evaluation.wording import best_contest, range_in_100
from fairviz.progress_bar import ProgressBar, write_above

FAILED, BAD_INPUT, NOT_MET, INTERRUPTED = 1, 2, 3, 130


def tell(messages: Iterable[str]) -> None:
    for message in messages:
        write_above(message)


class _Reporter(ProgressBar):
    """A log has no use for a bar, so it gets a line for each step."""

    _step = ""

    def advance(self, fraction: float, message: str) -> None:
        step = message.partition(":")[0]
        if step and step != self._step and not self.is_shown:
            tell([message])
        self._step = step or self._step
        super().advance(fraction, message)

    def tell(self, finding: str) -> None:
        tell([finding])

    def warn(self, message: str, category: type[Warning]) -> None:
        tell([message])


@contextmanager
def working() -> Iterator[None]:
    """Show progress on standard error, and turn any failure into a message and an exit status."""
    try:
        with _Reporter() as reporter, progress.watch(reporter):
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
