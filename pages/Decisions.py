import streamlit as st

import fairviz.ui.libraries  # noqa: F401
from fairviz.ui.shared.layout import page
from fairviz.ui.views import decisions as decisions_view
from fairviz.ui.views.upload import offer_upload

lead = "Check decisions that were already made: is each group approved as often as the others?"

with page("Decisions", lead=lead):
    offer_upload("Decisions")
    upload = decisions_view.choose_upload()
    if checked := decisions_view.choose_check(upload):
        decisions_view.show_check(checked)
    else:
        st.caption("Answer the questions above, and the figures appear.")
