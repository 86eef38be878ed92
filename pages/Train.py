import streamlit as st

from fairviz.runs.choosing.account import Account
from fairviz.runs.execution.jobs import start_run
from fairviz.runs.store import DONE, LIVE, list_runs
from fairviz.ui.shared.layout import go_to, link, page
from fairviz.ui.shared.live import follow_run
from fairviz.ui.shared.run_choice import run_in_address, show_unfinished, show_verdict
from fairviz.ui.shared.text import duration, literal
from fairviz.ui.views.curves import show_curves
from fairviz.ui.views.train import choose_spec

with page("Train", lead="Teach a censor to hide the attribute, and watch it learn."):
    runs = list_runs()
    run = run_in_address(runs) or next((r for r in runs[::-1] if r.state.status in LIVE), None)
    if run and st.query_params.get("run") != run.id:
        st.query_params["run"] = run.id
        st.rerun()
    form = (
        st.expander("Start another run", "goal" in st.query_params)
        if run
        else st.container(border=True)
    )

    if run:
        state = run.state
        st.header(literal(run.name), anchor=False)
        if state.status in LIVE:
            follow_run(run, show_curves)
        elif state.status == DONE and run.spec.sweep:
            link("Threshold", "See what each limit costs")
        elif state.status == DONE:
            show_verdict(Account.of(run, run.result()))
            with st.container(horizontal=True):
                link("Audit", "See the full audit")
                if run.data().kind == "text":
                    link("Topics", "See the topics")
                elif run.result().test.kept is not None:
                    link("Reconstructions", "See the censored rows")
                link("Threshold", "See what other limits cost")
                link("Download", "Take the data")
            st.caption(literal(f"Took about {duration(state.seconds or 0)} on the {state.device}."))
            show_curves(run)
        else:
            show_unfinished(run)
            show_curves(run)

    with form:
        spec, name = choose_spec()
        if st.button("Start", type="primary"):
            spec.check()
            go_to("Threshold" if spec.sweep else "Train", run=start_run(spec, name).id)
