import streamlit as st

from fairviz.runs.choosing.trade_off import candidates, unvalidated_points
from fairviz.runs.store import DONE, LIVE, list_runs, runs_on
from fairviz.ui.shared.layout import in_address, next_step, page
from fairviz.ui.shared.live import follow_run
from fairviz.ui.shared.run_choice import choose_run, show_unfinished
from fairviz.ui.views import threshold as threshold_view

presenting = st.query_params.get("present") == "True"
lead = None if presenting else "Choose how well the attribute may be guessed, and see the cost."

with page("Threshold", "What does hiding cost?", lead, menu=not presenting):
    if not list_runs():
        next_step("Nothing has been trained yet.", "Train", "Trace a trade-off", goal="sweep")
    top = st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="bottom")
    run = choose_run(None if presenting else top)
    top.toggle(
        "Present", help="Hides everything but the slider.", **in_address("present", presenting)
    )
    status, n_points = run.state.status, len(run.point_numbers())
    if status in LIVE:
        follow_run(run, shown=n_points)
    elif status != DONE:
        show_unfinished(run)

    runs = (
        runs_on(run.data().fingerprint)
        if run.has("baseline.json") and (n_points or status in LIVE)
        else []
    )
    pool = candidates(runs)
    if status == DONE and not presenting and not any(each.spec.sweep for each in runs):
        threshold_view.offer_sweep(run)
    if not pool:
        st.caption("The chart appears here once a censor has been traced on these rows.")
        st.stop()

    decision = threshold_view.choose(run, pool)
    threshold_view.show_outcome(decision, pool, unvalidated_points(runs))
    threshold_view.show_examples(decision)
    if not presenting:
        threshold_view.offer_narrowing(run, pool)
    decision = threshold_view.show_approvals(decision, presenting=presenting)
    if not presenting:
        threshold_view.offer_downloads(decision)
