import streamlit as st

from fairviz.ui.shared.layout import next_step, page
from fairviz.ui.shared.result_choice import choose_result, require_decoder
from fairviz.ui.shared.verdict import show_verdict
from fairviz.ui.views.topics import show_mixes, show_topics

with page("Topics", lead="The themes that a computer finds in the texts, before and after."):
    choice = choose_result()
    columns = choice.data.text_columns
    if not columns:
        message = "This run's data has no text. Choose another run, or train one on reviews."
        next_step(message, "Train", "Train on IMDb reviews", run=None, data="imdb")
    picture = st.container()
    show_verdict(choice)
    require_decoder(choice.chosen)
    with picture:
        column = st.selectbox("Text column", columns) if len(columns) > 1 else columns[0]
        show_mixes(choice.chosen, column)
    show_topics(choice.chosen, column)
