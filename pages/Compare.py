import streamlit as st

import fairviz.ui.libraries  # noqa: F401
from fairviz.data.catalog import resolved
from fairviz.store.runs import FAILED, LIVE, runs_of
from fairviz.ui.shared.data_choice import choose_data
from fairviz.ui.shared.layout import page
from fairviz.ui.shared.live import follow_run
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.views.compare import comparable, offer_comparison, show_comparison

with page("Compare", lead="Several methods on the very same rows."):
    spec = choose_data()
    runs = [run for run in runs_of(spec.source) if resolved(run.spec.data) == spec]
    key = f"add-{len(runs)}"  # a new one closes the fold, which brings the progress into sight
    form = st.expander("Add methods or seeds", key=key) if runs else st.container(border=True)
    states = [(run, run.state) for run in runs]
    with st.container():  # so that what follows keeps its place when these come and go
        if live := [run for run, state in states if state.status in LIVE]:
            st.markdown(literal(f"{len(live)} run(s) to go. Now: {live[-1].name}"))
            follow_run(live[-1])
        for run, state in states[:20]:
            if state.status == FAILED:
                message = f"{run.name} failed. {for_page(state.error)}"
                st.error(literal(message), icon=":material/error:")
    if finished := comparable(runs):
        show_comparison(finished)
    elif not live:
        st.caption("No finished runs on this data yet. Queue some, and the results appear here.")
    with form:
        offer_comparison(spec)
