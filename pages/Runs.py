import streamlit as st

import fairviz.ui.libraries  # noqa: F401
from fairviz.store.runs import list_runs
from fairviz.ui.shared.layout import next_step, page
from fairviz.ui.views.runs import show_runs

RUNS_PER_PAGE = 25

with page("Runs", lead="Every run is kept on this computer until you delete it."):
    runs = list_runs()
    if not runs:
        next_step("There are no runs yet.", "Train", "Train a censor", run=None)
    n_pages = -(-len(runs) // RUNS_PER_PAGE)
    first = RUNS_PER_PAGE * (
        st.number_input("Page", 1, n_pages, width=160) - 1 if n_pages > 1 else 0
    )
    show_runs(runs[first : first + RUNS_PER_PAGE])
