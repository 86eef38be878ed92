"""The topics before and after: the flow between them, their tables, and the file."""

import streamlit as st

from fairviz.data.uploads import style_of
from fairviz.explore.regrouping import USUAL_WORDS, Regrouping
from fairviz.explore.topics import MOST_WORDS, usual_count
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.download import Export
from fairviz.pipeline.topics import regrouping_of, released_regrouping
from fairviz.report.html import part
from fairviz.report.topic_tables import TOO_LITTLE_LEFT, topic_tables
from fairviz.ui.charts.topic_flow import topic_flow
from fairviz.ui.shared.data_choice import data_options
from fairviz.ui.shared.drawing import show_chart
from fairviz.ui.shared.layout import link
from fairviz.ui.shared.view import select, view
from fairviz.ui.views.download import offer_data

_MOST_TOPICS = 40
_WITHOUT_ID = (
    "The file holds only the topics, with no id and no text. You can join it to your data only by "
    "the order of the rows, so do not sort either one first."
)
_SHUFFLED_WITHOUT_ID = (
    "The file holds only the topics, in a random order and with no id, so it cannot be joined to "
    "your data. To join them, carry an id column through."
)


def choose_column(columns: list[str]) -> str:
    column = view().get("text") or ""
    column = column if column in columns else columns[0]
    if len(columns) > 1:
        select("Text column", "text", {name: name for name in columns}, column)
    return column


def choose_topics(chosen: Candidate, column: str) -> Regrouping:
    """Released topics have no settings, because the run fixed them."""
    if released := released_regrouping(chosen, column):
        return released.with_words(USUAL_WORDS)
    n_texts = len(chosen.run.sample())
    most = min(max(n_texts // 2, 3), _MOST_TOPICS)
    left, right = st.expander("Number of topics and words").columns(2, gap="large")
    with left:
        n_topics = _slider("Number of topics", "topics", 2, most, usual_count(n_texts))
    with right:
        n_words = _slider("Words per topic", "words", 1, MOST_WORDS, USUAL_WORDS)
    key = f"{chosen.run.id} {chosen.name}"
    return _clustered(key, column, n_topics, chosen).with_words(n_words)


def _slider(label: str, name: str, least: int, most: int, usual: int) -> int:
    value = min(max(view().parsed(name, int, usual), least), most)
    st.slider(label, least, most, value, key=view().bind(name, value, depends_on=most))
    return value


@st.cache_resource(max_entries=32, show_spinner="Finding topics…")
def _clustered(key: str, column: str, n_topics: int, _chosen: Candidate) -> Regrouping:
    return regrouping_of(_chosen, column, n_topics)


def show_flow(found: Regrouping, group_names: list[str]) -> None:
    if found.after:
        show_chart(topic_flow(found, group_names))
        st.caption("Each band is texts of one group. A topic of one colour gives its group away.")
    else:
        st.warning(TOO_LITTLE_LEFT, icon=":material/warning:")


def show_tables(found: Regrouping) -> None:
    measures = found.measures
    usual = len(measures) - 1 if measures[0].is_share else 0
    shown = view().parsed("measure", int, usual) % len(measures)
    titles = {number: measure.title for number, measure in enumerate(measures)}
    select("Show for each topic", "measure", titles, shown, width=320)
    st.html(part("styles") + topic_tables(found, [shown]))


def offer_topics(chosen: Candidate, found: Regrouping) -> None:
    """Only topics that are the run's release, since no verdict covers any others."""
    st.subheader("Each text's topic", anchor=False)
    if found.is_released:
        data = chosen.run.data()
        if data.kind == "text" and not (data.id_column or data.carried):
            st.markdown(_SHUFFLED_WITHOUT_ID if data.is_shuffled else _WITHOUT_ID)
        is_workbook = style_of(chosen.run.spec.data.source) is not None
        offer_data(Export.of(chosen), ".xlsx" if is_workbook else ".csv")
        return
    st.caption(
        "These topics were found for this page only, and no verdict covers them. The method "
        "“Neutral topics” gives every text a topic, in a file that is audited."
    )
    options = data_options(chosen.run.spec.data)
    link("Train", "Train neutral topics", run=None, censor="neutral-topics", **options)
