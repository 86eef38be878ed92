"""The parts of the Home page that read the run store."""

import streamlit as st

from fairviz.runs.execution.jobs import start_run
from fairviz.runs.spec import DEMONSTRATION
from fairviz.runs.store import DONE, LIVE, Run, list_runs
from fairviz.ui.shared.layout import go_to, link
from fairviz.ui.shared.live import follow_run
from fairviz.ui.shared.run_choice import home_page, outcome, run_label, show_unfinished
from fairviz.ui.shared.text import literal

_RECENT = 6


def show_home() -> None:
    runs = list_runs()
    with st.container(border=True):
        _offer_demonstration(next((r for r in runs if r.id == st.query_params.get("demo")), None))
    link("Data", "Or choose other data, or your own file")
    st.subheader("Recent runs", anchor=False)
    if not runs:
        st.caption("None yet. Your runs will be listed here.")
    for run in runs[:_RECENT]:
        name, result = st.columns([2, 1], vertical_alignment="center")
        with name:
            link(home_page(run), literal(run_label(run)), run=run.id)
        result.text(outcome(run))


def _offer_demonstration(run: Run | None) -> None:
    st.subheader("See it work", anchor=False)
    st.markdown("Hide which of 5,000 handwritten digits are 8s. It takes about half a minute.")
    if run and run.state.status in LIVE:
        follow_run(run)
    elif run and run.state.status == DONE:
        go_to("Reconstructions", run=run.id)
    elif run:
        show_unfinished(run)
    elif st.button("Censor the 8s", type="primary"):
        st.query_params["demo"] = start_run(DEMONSTRATION).id
        st.rerun()
