import streamlit as st

from fairviz.runs.execution.jobs import cancel_run
from fairviz.runs.store import LIVE, list_runs
from fairviz.ui.shared.layout import link, next_step, page
from fairviz.ui.shared.run_choice import home_page, outcome, run_label
from fairviz.ui.shared.text import literal

RUNS_PER_PAGE = 25
BUTTON_PIXELS = 110

with page("Runs", lead="Every run is kept on this computer until you delete it."):
    runs = list_runs()
    if not runs:
        next_step("There are no runs yet.", "Train", "Train a censor", run=None)
    n_pages = -(-len(runs) // RUNS_PER_PAGE)
    first = RUNS_PER_PAGE * (
        st.number_input("Page", 1, n_pages, width=160) - 1 if n_pages > 1 else 0
    )
    for run in runs[first : first + RUNS_PER_PAGE]:
        status = run.state.status
        row = st.container(horizontal=True, vertical_alignment="center")
        name, result = row.container().columns([2, 1], vertical_alignment="center")
        with name:
            link(home_page(run), literal(run_label(run)), run=run.id)
        result.text(outcome(run))
        with row.popover("Rename", width=BUTTON_PIXELS), st.form(f"rename-{run.id}", border=False):
            new_name = st.text_input("New name", run.name, max_chars=120, key=f"name-{run.id}")
            if st.form_submit_button("Save"):
                run.rename(new_name)
                st.rerun()
        if status in LIVE:
            row.button(
                "Cancel", f"cancel-{run.id}", on_click=cancel_run, args=(run,), width=BUTTON_PIXELS
            )
            continue
        with row.popover("Delete", width=BUTTON_PIXELS, key=f"confirm-{run.id}"):
            if st.button("Delete this run for good", f"delete-{run.id}", type="primary"):
                run.delete()
                if st.query_params.get("run") == run.id:
                    del st.query_params["run"]
                st.rerun()
