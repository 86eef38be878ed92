"""The run that a session is looking at, and the pages that have something to show of it."""

from collections.abc import Sequence
from contextlib import suppress

from fairviz.store.runs import DAMAGED, DONE, LIVE, DamagedRunError, Run, list_runs
from fairviz.ui.shared.view import view


def run_in_view(runs: Sequence[Run] | None = None) -> Run | None:
    if "run" not in view():
        return None
    wanted = view().get("run")
    return next((run for run in (list_runs() if runs is None else runs) if run.id == wanted), None)


def usual_run(runs: Sequence[Run]) -> Run:
    """For an address that names none: the newest finished one."""
    return next((run for run in runs if run.state.status == DONE), runs[0])


def has_result(run: Run) -> bool:
    """The points of an unfinished sweep are whole, and so is one that a link names."""
    status, numbers = run.state.status, run.fit_numbers()
    if status == DAMAGED or not numbers:
        return status == DONE
    return status == DONE or run.spec.sweep or view().parsed("point", int, 0) in numbers


def result_pages() -> list[str]:
    """Those that apply to the run that they would open."""
    runs = list_runs()
    run = run_in_view(runs) if "run" in view() or not runs else usual_run(runs)
    with suppress(DamagedRunError):
        if run and has_result(run):
            return _pages_for(run, [each for each in runs if each.id in view().get_all("also")])
        if run and run.state.status in LIVE and run.spec.sweep:
            return ["Threshold"]  # where its progress is shown
    return []


def _pages_for(run: Run, others: list[Run]) -> list[str]:
    data, pages = run.data(), ["Threshold", "Audit", "Download"]
    fits = [each.fit(number) for each in (run, *others) for number in each.fit_numbers()]
    rebuilds_rows = data.kind != "text" and any(fit.test.kept is not None for fit in fits)
    if rebuilds_rows or any(fit.test.changed_texts for fit in fits):
        pages.append("Reconstructions")
    if data.text_columns:
        pages.append("Topics")
    return pages
