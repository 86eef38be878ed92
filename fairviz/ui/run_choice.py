"""Choosing a run, and saying how it ended."""

from collections.abc import Sequence

import streamlit as st

from fairviz.evaluation.report import INCONCLUSIVE, MET, NOT_MET, AuditReport
from fairviz.runs import store
from fairviz.runs.jobs import start_run
from fairviz.runs.results import Point
from fairviz.runs.store import DamagedRunError, Run, list_runs
from fairviz.ui.layout import from_address, go_to, in_address, next_step
from fairviz.ui.live import follow_run
from fairviz.ui.text import literal, percent

_UNFINISHED = {
    store.CANCELLED: "This run was cancelled.",
    store.INTERRUPTED: "This run was interrupted: fairviz stopped while it was going.",
    store.FAILED: "This run failed.",
    store.DAMAGED: "This run cannot be opened.",
}


def run_label(run: Run) -> str:
    return f"{run.name} · {run.created.astimezone():%d %b %H:%M:%S}"


def run_in_address(runs: Sequence[Run] | None = None) -> Run | None:
    wanted = st.query_params.get("run")
    return next((run for run in (list_runs() if runs is None else runs) if run.id == wanted), None)


def choose_run(*, visible: bool = True) -> Run:
    """The run in the address, or else the newest finished one."""
    runs = list_runs()
    if not runs:
        next_step(
            "There are no runs yet. Train a censor first.", "Train", "Train a censor", run=None
        )
    run = run_in_address(runs)
    if run is None:
        if "run" in st.query_params:
            # Never show another run's verdict under a shared link.
            next_step("The run in this link no longer exists.", "Runs", "Choose a run", run=None)
        run = next((run for run in runs if run.state.status == store.DONE), runs[0])
        st.query_params["run"] = run.id
        st.rerun()  # so that the menu's links carry it
    if visible:
        labels = {run.id: run_label(run) for run in runs}
        arguments = in_address("run", run.id, resets=("point", "threshold"))
        st.selectbox("Run", labels, format_func=labels.__getitem__, **arguments)
    return run


def choose_result() -> tuple[Run, Point]:
    """A finished run and one of its points. Otherwise the page ends with what is going on."""
    left, right = st.columns([3, 1])
    with left:
        run = choose_run()
    state = run.state
    if state.status in store.LIVE:
        st.info("This run is still going. Its results will appear here.", icon=":material/info:")
        follow_run(run)
        st.stop()
    if state.status != store.DONE:
        show_unfinished(run)
        st.stop()
    points = {point.number: point for point in run.points()}
    chosen = run.point(state.chosen or 0).number
    number = from_address("point", int, chosen)
    number = number if number in points else chosen
    if len(points) > 1:
        right.selectbox(
            "Version",
            points,
            format_func=lambda n: points[n].label + " (kept)" * (n == chosen),
            help="The run kept one version, going by its validation rows alone.",
            **in_address("point", number),
        )
    return run, points[number]


def judged(run: Run, point: Point) -> AuditReport:
    """A point's test audit. Looking beyond the kept one is a choice, so its bounds are wider."""
    choices = 1 if point.number == run.state.chosen else len(run.point_numbers())
    return point.test.audit.at(run.spec.threshold, choices)


def show_verdict(report: AuditReport, attribute: str) -> None:
    box, icon = {
        MET: (st.success, "check_circle"),
        NOT_MET: (st.error, "cancel"),
        INCONCLUSIVE: (st.warning, "help"),
        None: (st.info, "info"),
    }[report.verdict]
    box(f"**{literal(report.summary(attribute))}**", icon=f":material/{icon}:")


def show_unfinished(run: Run) -> None:
    state = run.state
    box = st.error if state.error else st.warning
    box(literal(f"{_UNFINISHED[state.status]} {state.error or ''}"), icon=":material/error:")
    if state.status != store.DAMAGED and st.button("Start it again"):
        go_to("Train", run=start_run(run.spec, run.name).id)


def outcome(run: Run) -> str:
    """A few words for lists of runs."""
    state = run.state
    if state.status != store.DONE:
        return state.status.capitalize()
    try:
        report = run.point(state.chosen or 0).test.audit
    except DamagedRunError:
        return store.DAMAGED.capitalize()
    verdict = {MET: ", limit met", NOT_MET: ", limit not met", INCONCLUSIVE: ", limit not proven"}
    return f"Guessed right {percent(report.leakage, 0)}{verdict.get(report.verdict or '', '')}"
