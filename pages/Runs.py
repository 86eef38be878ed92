import streamlit as st

from fairviz.runs.jobs import cancel_run
from fairviz.runs.store import LIVE, list_runs
from fairviz.ui.layout import link, next_step, page
from fairviz.ui.run_choice import home_page, outcome, run_label
from fairviz.ui.text import literal

RUNS_PER_PAGE = 25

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
        name, result, rename, remove = st.columns([5, 3, 1.5, 1.5], vertical_alignment="center")
        with name:
            link(home_page(run), literal(run_label(run)), run=run.id)
        result.text(outcome(run))
        with rename.popover("Rename", width="stretch"), st.form(f"rename-{run.id}", border=False):
            new_name = st.text_input("New name", run.name, max_chars=120, key=f"name-{run.id}")
            if st.form_submit_button("Save"):
                run.rename(new_name)
                st.rerun()
        if status in LIVE:
            remove.button(
                "Cancel", f"cancel-{run.id}", on_click=cancel_run, args=(run,), width="stretch"
            )
            continue
        with remove.popover("Delete", width="stretch", key=f"confirm-{run.id}"):
            if st.button("Delete this run for good", f"delete-{run.id}", type="primary"):
                run.delete()
                if st.query_params.get("run") == run.id:
                    del st.query_params["run"]
                st.rerun()
