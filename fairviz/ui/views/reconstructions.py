"""The censored data beside the original, in the way that suits its kind."""

import streamlit as st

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
    if choice.chosen.figures.changed_texts:
        show_masking(choice.chosen, pictures)
    elif choice.data.kind == "text":
        message = "Censored texts are numbers, and cannot be turned back into words."
        if choice.chosen.fit.texts:
            message = "The texts are left as they are."
        next_step(message, "Topics", "See their topics instead")
