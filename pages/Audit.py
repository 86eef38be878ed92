import streamlit as st

import fairviz.ui.libraries  # noqa: F401
from fairviz.ui.shared.layout import page, when_opened
from fairviz.ui.shared.result_choice import choose_result, show_verdict
from fairviz.ui.views import audit as audit_view
from fairviz.ui.views.audit import show_maps

with page("Audit", lead="What fresh attackers can still find, and what the hiding cost."):
    choice = choose_result()
    picture, figures = st.columns([3, 2], gap="large")
    with picture:
        audit_view.show_adversaries(choice)
    with figures:
        show_verdict(choice)
        audit_view.show_headlines(choice)
    label = "The figures, and plain accuracy as papers report it"
    when_opened(label, audit_view.show_figures, choice)
    show_maps(choice.chosen)
    audit_view.show_task(choice)
    audit_view.show_classifiers(choice.chosen)
    audit_view.show_noise_module(choice.chosen)
