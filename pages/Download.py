import streamlit as st

import fairviz.ui.libraries  # noqa: F401
from fairviz.store.runs import list_runs
from fairviz.ui.shared.layout import link, page
from fairviz.ui.shared.result_choice import choose_result
from fairviz.ui.views import download as download_view
from fairviz.ui.views.download import offer_applying

with page("Download", lead="Hand over the censored data, or censor more of it."):
    if not list_runs():
        st.info("There is nothing to download yet. Train a censor first.", icon=":material/info:")
        link("Train", "Train a censor", run=None)
        offer_applying(None)
        st.stop()
    choice = choose_result()
    top = st.container()
    export, suffix = download_view.choose_export(choice)
    with top:
        download_view.show_verdict_on(export, choice)
    download_view.offer_data(export, suffix)
    download_view.offer_model(choice.chosen)
    offer_applying(export, suffix)
