import streamlit as st

from fairviz.ui.shared.layout import next_step, page
from fairviz.ui.shared.run_choice import choose_result, require_decoder
from fairviz.ui.views.topics import USUAL_TOPICS, USUAL_WORDS, show_topics

with page("Topics", lead="The themes that a computer finds in the texts, before and after."):
    run, point = choose_result()
    columns = run.data().text_columns
    if not columns:
        message = "This run's data has no text. Choose another run, or train one on reviews."
        next_step(message, "Train", "Train on IMDb reviews", run=None, data="imdb")
    require_decoder(point)
    column = st.selectbox("Text column", columns) if len(columns) > 1 else columns[0]
    left, right = st.columns(2, gap="large")
    n_topics = left.slider("Number of topics", 2, 40, USUAL_TOPICS, help="K, in K-Means.")
    n_words = right.slider(
        "Words per topic",
        1,
        10,
        USUAL_WORDS,
        help="The words most correlated with being in the topic.",
    )
    show_topics(run, point, column, n_topics, n_words)
