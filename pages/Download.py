import streamlit as st

from fairviz.runs.store import list_runs
from fairviz.ui.shared.decision_choice import choose_decision
from fairviz.ui.shared.layout import link, page
from fairviz.ui.shared.verdict import show_verdict
from fairviz.ui.views import download as download_view
from fairviz.ui.views.applying import offer_applying

with page("Download", lead="Hand over the censored data, or censor more of it."):
    if not list_runs():
        st.info("There is nothing to download yet. Train a censor first.", icon=":material/info:")
        link("Train", "Train a censor", run=None)
        offer_applying(None)
        st.stop()
    decision = choose_decision()
    show_verdict(decision)
    export, suffix = download_view.choose_export(decision)
    download_view.offer_data(decision, export, suffix)
    download_view.offer_model(export.run, export.point)
    offer_applying(export, suffix)
