"""The list on the Runs page."""

import streamlit as st

from fairviz.jobs.queue import cancel_run, rename_run
from fairviz.store.runs import INTERRUPTED, LIVE, Run
from fairviz.ui.shared.layout import RUN_OPTIONS, showing_errors
from fairviz.ui.shared.live import follow_statuses
from fairviz.ui.shared.run_choice import offer_starting_again, run_label, show_run
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import view

_BUTTON_PIXELS = 110


def show_runs(runs: list[Run]) -> None:
    going = {}
    for run in runs:
        is_live = run.state.status in LIVE
        with st.container(horizontal=True, vertical_alignment="center"):
            text = show_run(run, st.container())
            if run.state.status == INTERRUPTED:
                offer_starting_again(run)
            _offer_renaming(run)
            if is_live:
                going[run] = text
                _offer_cancelling(run)
            else:
                _offer_deleting(run)
    if going:
        follow_statuses(going)


def _offer_renaming(run: Run) -> None:
    saves = st.session_state.get(f"saves-{run.id}", 0)
    box = st.popover("Rename", width=_BUTTON_PIXELS, key=f"renaming-{run.id}-{saves}")
    with box, st.form(f"rename-{run.id}", border=False):
        name = st.text_input("New name", run.name, max_chars=120, key=f"name-{run.id}")
        if st.form_submit_button("Save"):
            with showing_errors():
                rename_run(run, name)
                st.session_state[f"saves-{run.id}"] = saves + 1  # a new box is a closed one
                st.rerun()


def _offer_cancelling(run: Run) -> None:
    st.button(
        "Cancel",
        f"cancel-{run.id}",
        on_click=cancel_run,
        args=(run,),
        disabled=run.cancel_requested,
        width=_BUTTON_PIXELS,
    )


def _offer_deleting(run: Run) -> None:
    with st.popover("Delete", width=_BUTTON_PIXELS, key=f"confirm-{run.id}"):
        st.markdown(literal(f"Delete “{run_label(run)}”? Links to it will stop working."))
        if st.button("Delete this run for good", f"delete-{run.id}", type="primary"):
            run.delete()
            if view().get("run") == run.id:
                view().update(run=None, **dict.fromkeys(RUN_OPTIONS))
            st.rerun()
