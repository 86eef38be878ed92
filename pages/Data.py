import streamlit as st

import fairviz.ui.libraries  # noqa: F401
from fairviz.data.catalog import find_source
from fairviz.data.prepared import is_embedded, split_rows
from fairviz.ui.shared.data_choice import cached_dataset, choose_data
from fairviz.ui.shared.layout import data_options, link, page
from fairviz.ui.views import data as data_view
from fairviz.ui.views.roles import edit_roles
from fairviz.ui.views.upload import offer_upload

with page("Data", lead="Choose the data, and what to hide in it."):
    offer_upload("Data")
    spec = choose_data(editor=edit_roles)
    if find_source(spec.source).missing_files():
        data_view.offer_preparation(spec, "This data set is not on this computer yet.", "Download")
        st.stop()
    dataset = cached_dataset(spec)
    groups, _ = split_rows(dataset, spec)
    link("Train", "Next: train a censor on this data", run=None, **data_options(spec))
    data_view.show_preview(dataset, groups)
    sizes, leak = st.columns(2, gap="large")
    with sizes:
        data_view.show_group_sizes(groups)
    with leak:
        if not is_embedded(dataset, spec):
            st.subheader("How much gives it away?", anchor=False)
            need = "The texts must first be turned into numbers (embedded). This is done only once."
            data_view.offer_preparation(spec, need, "Embed the texts")
            st.stop()
        data_view.show_raw_leak(spec, dataset)
    data_view.show_text_notes(spec, dataset)
    if dataset.kind == "table":
        data_view.show_proxies(spec, dataset)
