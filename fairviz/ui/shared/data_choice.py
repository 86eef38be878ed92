"""Choosing a data set and its protected attribute."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.data.builtin.reviews import FEWEST_REVIEWS, check_reviews
from fairviz.data.catalog import SOURCES, find_source, load
from fairviz.data.dataset import DEFAULT_TEXT_MODEL, MULTILINGUAL_MODEL, Dataset, DataSpec, Shape
from fairviz.data.uploads import Upload, list_uploads
from fairviz.store.runs import DamagedRunError
from fairviz.ui.shared.layout import next_step, run_in_view
from fairviz.ui.shared.view import select, view

_TEXT_MODELS = {
    DEFAULT_TEXT_MODEL: "English only (all-MiniLM-L6-v2)",
    MULTILINGUAL_MODEL: "Multilingual (paraphrase-multilingual-MiniLM-L12-v2)",
}


def choose_data(editor: Callable[[Upload], None] | None = None) -> DataSpec:
    """`editor` lets the user give a file's columns their roles."""
    titles = {key: source.title for key, source in SOURCES.items()} | list_uploads()
    name = view().get("data") or ""
    if name and name not in titles:
        st.warning("The data set in this link no longer exists.", icon=":material/warning:")
    usual = _data_of_run()
    if name not in titles:
        name = usual.source if usual and usual.source in titles else next(iter(titles))
    if usual is None or usual.source != name:
        usual = DataSpec(name)
    left, right = st.columns(2)
    select("Data set", "data", titles, name, ("protected",), left)
    source = find_source(name)
    st.caption(f"{source.description} Source: {source.credit}.")
    if name not in SOURCES:
        if editor:
            editor(Upload(name))
        if (roles := Upload(name).roles()) is None:
            if editor:
                st.stop()
            next_step("First say what this file's columns are for.", "Data", "Choose the columns")
        hidden = " and ".join(grouping.name for grouping in roles.protected)
        right.text_input("What to hide", hidden, disabled=True, help="Chosen on the Data page.")
        spec = DataSpec(name, roles=roles)
        if shape_of(spec).has_text:
            return replace(spec, text_model=_choose_text_model(right, usual.text_model))
        return spec
    if source.kind == "images":
        digit = view().parsed("digit", int, usual.digit) % 10
        select("Digit to hide", "digit", {n: str(n) for n in range(10)}, digit, place=right)
        return DataSpec(name, digit=digit)

    protected = view().get("protected") or next(iter(usual.protected), None)
    protected = protected if protected in source.attributes else source.attributes[0]
    names = {each: each for each in source.attributes}
    select(
        "What to hide", "protected", names, protected, (), right, help="The protected attribute."
    )
    if source.kind == "table":
        return DataSpec(name, (protected,))
    if name != "imdb":  # the only one whose size can be chosen
        return DataSpec(name, (protected,), text_model=_choose_text_model(right, usual.text_model))

    reviews = view().parsed("reviews", int, usual.reviews)
    left.number_input(
        "Number of reviews",
        value=reviews,
        step=1000,
        help="More reviews take longer to prepare, and give firmer figures.",
        key=view().bind("reviews", reviews),
    )
    model = _choose_text_model(right, usual.text_model)
    check_reviews(reviews, min(FEWEST_REVIEWS, usual.reviews))  # a stored run may have fewer
    return DataSpec(name, (protected,), reviews=reviews, text_model=model)


def _data_of_run() -> DataSpec | None:
    with suppress(DamagedRunError):
        if run := run_in_view():
            return run.spec.data
    return None


def _choose_text_model(place: DeltaGenerator, usual: str) -> str:
    model = (view().get("model") or "").strip() or usual
    select(
        "Sentence model",
        "model",
        _TEXT_MODELS | {model: _TEXT_MODELS.get(model, model)},
        model,
        place=place,
        accept_new_options=True,
        help="Turns each text into numbers. Or type a sentence-transformers name, or a folder.",
    )
    return model


def shape_of(spec: DataSpec) -> Shape:
    if spec.roles:
        return cached_dataset(spec).shape
    kind = SOURCES[spec.source].kind
    return Shape(kind, has_text=kind == "text")


def has_target(spec: DataSpec) -> bool:
    return bool(spec.roles.target) if spec.roles else SOURCES[spec.source].kind != "text"


@st.cache_resource(max_entries=2, show_spinner="Reading the data…")
def cached_dataset(spec: DataSpec) -> Dataset:
    return load(spec)
