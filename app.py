"""The Home page. Start the app with `streamlit run app.py`."""

import streamlit as st

from fairviz.runs.jobs import start_run
from fairviz.runs.spec import DEMONSTRATION
from fairviz.runs.store import DONE, LIVE, list_runs
from fairviz.ui.layout import go_to, link, page
from fairviz.ui.live import follow_run
from fairviz.ui.run_choice import home_page, outcome, run_label, show_unfinished
from fairviz.ui.text import literal

with page("Home", "Hide one thing. Keep the rest."):
    st.markdown(
        "Deleting a column such as sex or race rarely removes it: the other columns give it away. "
        "**fairviz** rewrites your data so that the attribute is hard to guess, while the rest "
        "stays useful. Then it attacks its own result with fresh models, and tells you what is "
        "still there and what the hiding cost."
    )
    runs = list_runs()
    demonstration = next((run for run in runs if run.id == st.query_params.get("demo")), None)
    with st.container(border=True):
        st.subheader("See it work", anchor=False)
        st.markdown("Hide which of 5,000 handwritten digits are 8s. It takes about half a minute.")
        if demonstration and demonstration.state.status in LIVE:
            follow_run(demonstration)
        elif demonstration and demonstration.state.status == DONE:
            go_to("Reconstructions", run=demonstration.id)
        else:
            if demonstration:
                show_unfinished(demonstration)
            if st.button("Censor the 8s", type="primary"):
                st.query_params["demo"] = start_run(DEMONSTRATION).id
                st.rerun()
    link("Data", "Or choose other data, or your own file")

    st.subheader("Recent runs", anchor=False)
    if not runs:
        st.caption("None yet. Your runs will be listed here.")
    for run in runs[:6]:
        name, result = st.columns([2, 1], vertical_alignment="center")
        with name:
            link(
                home_page(run),
                literal(run_label(run)),
                run=run.id,
            )
        result.text(outcome(run))
