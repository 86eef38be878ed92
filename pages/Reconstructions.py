import streamlit as st

from fairviz.ui.shared.layout import next_step, page
from fairviz.ui.shared.result_choice import choose_result, require_decoder
from fairviz.ui.shared.verdict import show_verdict
from fairviz.ui.views.images.page import show_images
from fairviz.ui.views.table import show_table

with page("Reconstructions", lead="What the data looks like after censoring."):
    choice = choose_result()
    pictures = st.container()
    show_verdict(choice)
    if choice.data.kind == "text":
        message = "Censored texts are numbers, and cannot be turned back into words."
        next_step(message, "Topics", "See their topics instead")
    require_decoder(choice.chosen)
    if choice.data.kind == "images":
        show_images(choice, pictures)
    else:
        show_table(choice, pictures)
