"""Choosing a data set and its protected attribute."""

import streamlit as st

from fairviz.data.catalog import SOURCES, load
from fairviz.data.dataset import ALL_REVIEWS, DEFAULT_TEXT_MODEL, Dataset, DataSpec
from fairviz.data.reviews import FEWEST_REVIEWS
from fairviz.ui.layout import from_address, in_address


def choose_data() -> DataSpec:
    name = st.query_params.get("data", "")
    name = name if name in SOURCES else next(iter(SOURCES))
    left, right = st.columns(2)
    left.selectbox(
        "Data set",
        SOURCES,
        format_func=lambda key: SOURCES[key].title,
        **in_address("data", name, resets=("protected",)),
    )
    source = SOURCES[name]
    st.caption(f"{source.description} Source: {source.credit}.")
    if source.kind == "images":
        digit = from_address("digit", int, DataSpec.digit) % 10
        right.selectbox("Digit to hide", range(10), **in_address("digit", digit))
        return DataSpec(name, digit=digit)

    protected = st.query_params.get("protected")
    protected = protected if protected in source.attributes else source.attributes[0]
    right.selectbox(
        "What to hide",
        source.attributes,
        help="The protected attribute.",
        **in_address("protected", protected),
    )
    if source.kind == "table":
        return DataSpec(name, (protected,))

    reviews = min(max(from_address("reviews", int, DataSpec.reviews), FEWEST_REVIEWS), ALL_REVIEWS)
    model = st.query_params.get("model", "").strip() or DEFAULT_TEXT_MODEL
    left.number_input(
        "Number of reviews",
        FEWEST_REVIEWS,
        ALL_REVIEWS,
        step=1000,
        help="More reviews take longer to prepare, and give firmer figures.",
        **in_address("reviews", reviews),
    )
    right.text_input(
        "Sentence model",
        help="Turns each review into numbers. A sentence-transformers name, or a folder.",
        **in_address("model", model),
    )
    return DataSpec(name, (protected,), reviews=reviews, text_model=model)


@st.cache_resource(max_entries=2, show_spinner="Reading the data…")
def cached_dataset(spec: DataSpec) -> Dataset:
    return load(spec)
