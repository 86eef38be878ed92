import streamlit as st

from fairviz.runs.store import list_runs
from fairviz.ui.shared.decision_choice import choose_decision
from fairviz.ui.shared.layout import link, page
from fairviz.ui.shared.verdict import show_verdict
from fairviz.ui.views import download as download_view

with page("Download", lead="Hand over the censored data, or censor more of it."):
    if not list_runs():
        st.info("There is nothing to download yet. Train a censor first.", icon=":material/info:")
        link("Train", "Train a censor", run=None)
        download_view.offer_applying(None)
        st.stop()
    decision = choose_decision()
    show_verdict(decision)
    run, point = decision.chosen.run, decision.chosen.point
    as_codes, suffix = download_view.offer_data(decision)
    download_view.offer_model(run, point)
    download_view.offer_applying((run, point), as_codes, suffix)
