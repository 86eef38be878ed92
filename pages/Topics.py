import streamlit as st

import fairviz.ui.libraries  # noqa: F401
from fairviz.ui.shared.layout import next_step, page
from fairviz.ui.shared.result_choice import choose_result, show_verdict
from fairviz.ui.views import topics

with page("Topics", lead="The themes that a computer finds in the texts, before and after."):
    choice = choose_result()
    chosen, data = choice.chosen, choice.data
    if not data.text_columns:
        message = "This run's data has no text. Choose another run, or train one on reviews."
        next_step(message, "Train", "Train on made-up reviews", run=None, data="hotels")
    column = topics.choose_column(data.text_columns)
    picture = st.container()
    show_verdict(choice)
    found = topics.choose_topics(chosen, column)
    with picture:
        topics.show_flow(found, data.group_names)
    topics.show_tables(found)
    examples = topics.TopicTexts(chosen, column, found)
    examples.show_typical()
    examples.follow_one()
    topics.offer_topics(choice, found)
