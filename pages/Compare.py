import streamlit as st

import fairviz.ui  # noqa: F401  (first: it makes imports take turns)
from fairviz.data.catalog import resolved
from fairviz.runs.choosing.comparison import beside_uncensored, figures_table
from fairviz.runs.store import FAILED, LIVE, runs_of
from fairviz.ui.shared.data_choice import choose_data
from fairviz.ui.shared.layout import page
from fairviz.ui.shared.live import follow_run
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.views import compare as compare_view

with page("Compare", lead="Several methods on the very same rows."):
    spec = choose_data()
    runs = [run for run in runs_of(spec.source) if resolved(run.spec.data) == spec]
    form = st.expander("Add methods or seeds") if runs else st.container(border=True)
    states = [(run, run.state) for run in runs]
    if live := [run for run, state in states if state.status in LIVE]:
        st.markdown(literal(f"{len(live)} run(s) to go. Now: {live[-1].name}"))
        follow_run(live[-1])
    for run, state in states[:20]:
        if state.status == FAILED:
            message = f"{run.name} failed. {for_page(state.error)}"
            st.error(literal(message), icon=":material/error:")
    if labelled := compare_view.comparable(runs):
        table, first = figures_table(labelled), labelled[0][1]
        uncensored = compare_view.uncensored_figures([run for _, run in labelled])
        whole = beside_uncensored(table, first, uncensored) if uncensored else table
        compare_view.show_table(whole)
        if uncensored:
            compare_view.show_trade_offs(whole, labelled, uncensored)
            compare_view.show_accuracies(table, first.data(), uncensored)
        compare_view.show_errors(labelled)
    elif not live:
        st.caption("No finished runs on this data yet. Queue some, and the results appear here.")
    with form:
        compare_view.offer_comparison(spec)
