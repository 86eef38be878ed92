"""The censored data beside the original, in the way that suits its kind."""

import streamlit as st

from fairviz.runs.reporting.samples import masked_columns
from fairviz.runs.results import TOPIC
from fairviz.ui.shared.layout import next_step
from fairviz.ui.shared.result_choice import choose_result, require_decoder
from fairviz.ui.shared.verdict import show_verdict
from fairviz.ui.views.images.page import show_images
from fairviz.ui.views.masking import show_masking
from fairviz.ui.views.table import show_table


def show_reconstructions() -> None:
    choice = choose_result()
    pictures = st.container()
    show_verdict(choice)
    if choice.data.kind != "text":
        require_decoder(choice.chosen)
    if choice.data.kind == "images":
        show_images(choice, pictures)
    elif choice.data.kind == "table":
        show_table(choice, pictures)
    if masked_columns(choice.chosen):
        show_masking(choice.chosen, pictures)
    elif choice.data.kind == "text":
        treatments = [change.treatment for change in choice.chosen.fit.texts]
        if not treatments:
            message = "Censored texts are numbers, and cannot be turned back into words."
        elif TOPIC in treatments:
            message = "Each text is replaced by its topic."
        else:
            message = "The texts are left as they are."
        next_step(message, "Topics", "See their topics instead")
