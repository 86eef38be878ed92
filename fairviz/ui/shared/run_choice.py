"""Choosing a run, and saying how it ended."""

import re

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.jobs.queue import start_run
from fairviz.report.comparison import outcome
from fairviz.store.runs import CANCELLED, DAMAGED, DONE, FAILED, INTERRUPTED, Run, list_runs
from fairviz.ui.shared.layout import (
    DATA_OPTIONS,
    RUN_OPTIONS,
    go_to,
    link,
    next_step,
    run_in_view,
    usual_run,
)
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.view import select, view

_UNFINISHED = {
    CANCELLED: "This run was cancelled.",
    INTERRUPTED: "This run was interrupted: fairviz stopped while it was going.",
    FAILED: "This run failed.",
    DAMAGED: "This run cannot be opened.",
}


def run_title(run: Run) -> str:
    """Its name, less the limit that it aimed at while the view is on another."""
    is_moved = view().get("run") == run.id and "threshold" in view()
    return re.sub(r", aimed at [\d.]+$", "", run.name) if is_moved else run.name


def run_label(run: Run) -> str:
    return f"{run_title(run)} · {run.created.astimezone():%d %b %H:%M:%S}"


def choose_run(place: DeltaGenerator | None) -> Run:
    """The run in the view, or else the newest finished one. `place` gets a box to change it."""
    runs = list_runs()
    if not runs:
        next_step(
            "There are no runs yet. Train a censor first.", "Train", "Train a censor", run=None
        )
    run = run_in_view(runs)
    if run is None:
        if "run" in view():
            # Never show another run's verdict under a shared link.
            next_step("The run in this link no longer exists.", "Runs", "Choose a run", run=None)
        run = usual_run(runs)
        view().update(run=run.id)
    if place:
        labels = {run.id: run_label(run) for run in runs}
        select("Run", "run", labels, run.id, (*RUN_OPTIONS, *DATA_OPTIONS), place)
    return run


def show_unfinished(run: Run) -> None:
    state = run.state
    box = st.error if state.error else st.warning
    box(
        literal(f"{_UNFINISHED[state.status]} {for_page(state.error or '')}"),
        icon=":material/error:",
    )
    if state.status != DAMAGED:
        offer_starting_again(run)


def offer_starting_again(run: Run) -> None:
    if st.button("Start it again", f"again-{run.id}"):
        go_to("Threshold" if run.spec.sweep else "Train", run=start_run(run.spec, run.name).id)


def home_page(run: Run) -> str:
    """The page that best shows a run as it stands."""
    status = run.state.status
    if status != DAMAGED and run.spec.sweep:
        return "Threshold"
    return "Audit" if status == DONE else "Train"


def show_run(run: Run, place: DeltaGenerator) -> str:
    """One line of a list of runs. Returns what it says of the outcome."""
    name, result = place.columns([2, 1], vertical_alignment="center")
    with name:
        link(home_page(run), literal(run_label(run)), run=run.id)
    result.text(text := outcome(run))
    return text
