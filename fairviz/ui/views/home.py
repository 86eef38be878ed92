"""The parts of the Home page that read the run store."""

from contextlib import suppress
from dataclasses import dataclass

import streamlit as st

from fairviz.jobs.queue import load_training, start_run
from fairviz.store.runs import DONE, LIVE, DamagedRunError, Run, list_runs
from fairviz.store.spec import (
    ADULT_DEMONSTRATION,
    DIGITS_DEMONSTRATION,
    SLIDER_DEMONSTRATION,
    RunSpec,
)
from fairviz.ui.shared.layout import go_to, link
from fairviz.ui.shared.live import follow_preview, follow_run, follow_statuses
from fairviz.ui.shared.run_choice import show_run, show_unfinished
from fairviz.ui.shared.view import view

_RECENT = 6


@dataclass(frozen=True)
class _Demonstration:
    title: str
    text: str
    action: str
    spec: RunSpec
    page: str  # that shows the result

    def is_made_by(self, run: Run) -> bool:
        with suppress(DamagedRunError):
            return run.spec == self.spec
        return False


_DEMONSTRATIONS = (
    _Demonstration(
        "See it work",
        "Hide which of 5,000 handwritten digits are 8s. It takes under a minute.",
        "Censor the 8s",
        DIGITS_DEMONSTRATION,
        "Reconstructions",
    ),
    _Demonstration(
        "See what it costs",
        "In a made-up table of mortgages, women are approved half as often. What does it cost "
        "to change that?",
        "Try the slider",
        SLIDER_DEMONSTRATION,
        "Threshold",
    ),
    _Demonstration(
        "See it on real people",
        "The same slider, on 48,842 people from the US census. The first time, it downloads 6 MB.",
        "Try the census",
        ADULT_DEMONSTRATION,
        "Threshold",
    ),
)


def show_home() -> None:
    runs = list_runs()
    pictures = st.container()
    columns = st.columns(len(_DEMONSTRATIONS), border=True)
    for column, demonstration in zip(columns, _DEMONSTRATIONS, strict=True):
        with column:
            newest = next(filter(demonstration.is_made_by, runs), None)
            _offer(demonstration, newest)
        if newest and newest.state.status in LIVE and not newest.fit_numbers():
            with pictures:
                follow_preview(newest, shown=0 if newest.spec.sweep else None)
    link("Data", "Or choose other data, or your own file")
    link("Decisions", "Or check decisions that were already made")
    st.subheader("Recent runs", anchor=False)
    if not runs:
        st.caption("None yet. Your runs will be listed here.")
    going = {}
    for run in runs[:_RECENT]:
        is_live = run.state.status in LIVE
        text = show_run(run, st.container())
        if is_live:
            going[run] = text
    if going:
        follow_statuses(going)
    load_training()


def _offer(demonstration: _Demonstration, newest: Run | None) -> None:
    st.subheader(demonstration.title, anchor=False)
    st.markdown(demonstration.text)
    if newest and _follow(demonstration, newest):
        return
    if st.button(demonstration.action, type="primary"):
        view().notes[demonstration.action] = start_run(demonstration.spec).id
        st.rerun()


def _follow(demonstration: _Demonstration, run: Run) -> bool:
    """Returns whether the run takes the button's place."""
    # Not in the address, where it would send Back on to the result again.
    status, is_awaited = run.state.status, view().notes.get(demonstration.action) == run.id
    if status == DONE or (run.spec.sweep and run.fit_numbers()):
        if is_awaited:
            go_to(demonstration.page, run=run.id)
        link(demonstration.page, "It is ready: see the result", run=run.id)
        return run.is_current
    if status in LIVE:
        view().notes[demonstration.action] = run.id
        follow_run(run, shown=0 if run.spec.sweep else None)
    elif is_awaited:
        show_unfinished(run)
    return status in LIVE or is_awaited
