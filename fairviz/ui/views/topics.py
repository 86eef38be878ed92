"""The Topics page: the topics before and after, the flow between them, and single texts."""

from dataclasses import dataclass, replace

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from plotly.colors import hex_to_rgb

from fairviz.data.encoding import texts_of
from fairviz.data.uploads import style_of
from fairviz.explore.regrouping import USUAL_WORDS, Regrouping
from fairviz.explore.topics import MOST_WORDS, usual_count
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.choice import Choice
from fairviz.pipeline.download import Export
from fairviz.pipeline.topics import censored_rows, embeddings_of, regrouping_of, released_regrouping
from fairviz.report.charts import AFTER, BEFORE, chart_text, figure, group_colour
from fairviz.report.html import part
from fairviz.report.samples import group_names_of
from fairviz.report.topic_tables import TOO_LITTLE_LEFT, topic_tables
from fairviz.ui.shared.drawing import show_chart
from fairviz.ui.shared.layout import data_options, link
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import select, view
from fairviz.ui.views.download import asks_for_target, offer_data, show_verdict_on

_MOST_TOPICS = 40
_WITHOUT_ID = (
    "The file holds only the topics, with no id and no text. You can join it to your data only by "
    "the order of the rows, so do not sort either one first."
)
_SHUFFLED_WITHOUT_ID = (
    "The file holds only the topics, in a random order and with no id, so it cannot be joined to "
    "your data. To join them, carry an id column through."
)

_SHOWN, _MOST_OFFERED = 3, 200
_TEXT_LENGTH, _OPENING_LENGTH = 600, 90

_LINE_HEIGHT, _LEAST_HEIGHT = 26, 380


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
        show_chart(
            topic_flow(found, group_names), "How the texts flow from the old topics to the new"
        )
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


def offer_topics(choice: Choice, found: Regrouping) -> None:
    """Only topics that are the run's release, since no verdict covers any others."""
    st.subheader("Each text's topic", anchor=False)
    chosen, data = choice.chosen, choice.data
    if found.is_released:
        if data.kind == "text" and not data.carried:
            st.markdown(_SHUFFLED_WITHOUT_ID if data.is_shuffled else _WITHOUT_ID)
        is_workbook = style_of(chosen.run.spec.data.source) is not None
        export = Export.of(chosen)
        export = replace(export, form=replace(export.form, with_target=asks_for_target(data)))
        if export.is_new_release:
            show_verdict_on(export, choice)
        offer_data(export, ".xlsx" if is_workbook else ".csv")
        return
    st.caption(
        "These topics were found for this page only, and no verdict covers them. The method "
        "“Neutral topics” gives every text a topic, in a file that is audited."
    )
    options = data_options(chosen.run.spec.data)
    link("Train", "Train neutral topics", run=None, censor="neutral-topics", **options)


@dataclass(frozen=True)
class _Side:
    title: str
    names: list[str]  # of its topics
    topics: np.ndarray  # of each text
    rows: np.ndarray | None  # in which nearness is measured; None where only topics are released


class TopicTexts:
    """From the test texts that the run keeps."""

    def __init__(self, chosen: Candidate, column: str, found: Regrouping) -> None:
        run = chosen.run
        self._texts = texts_of(run.sample()[column])
        self._groups = group_names_of(run, len(self._texts))
        self._original = embeddings_of(run, None, column).astype(np.float32)
        names, topics = [row.name for row in found.before.rows], np.array(found.topics_before)
        self._sides = [_Side("Uncensored", names, topics, self._original)]
        if not found.after:
            return
        names, topics = [row.name for row in found.after.rows], np.array(found.topics_after)
        rows = None if found.is_released else censored_rows(chosen, column).astype(np.float32)
        self._sides.append(_Side("Censored", names, topics, rows))

    def follow_one(self) -> None:
        st.subheader("Follow one text", anchor=False)
        openings = {
            row: f"{row + 1}. {_cut(' '.join(text.split()), _OPENING_LENGTH)}"
            for row, text in enumerate(self._texts[:_MOST_OFFERED])
        }
        row = view().parsed("follow", int, 0) % len(openings)
        select("Text to follow", "follow", openings, row, label_visibility="collapsed")
        self._show_text(row)
        for box, side in zip(st.columns(2, gap="large"), self._sides, strict=False):
            with box:
                st.markdown(f"**{side.title}:** {literal(side.names[side.topics[row]])}")
                others = np.delete(np.arange(len(self._texts)), row)
                if side.rows is None:
                    alike = others[side.topics[others] == side.topics[row]]
                    self._show_texts(side, "Texts with the same topic", alike[:_SHOWN])
                else:
                    distances = np.linalg.norm(side.rows[others] - side.rows[row], axis=1)
                    self._show_texts(side, "Its nearest texts", _least(others, distances))

    def show_typical(self) -> None:
        boxes = st.expander("Typical texts of a topic").columns(2, gap="large")
        for box, side in zip(boxes, self._sides, strict=False):
            with box:
                name = f"{side.title.lower()}-topic"
                labels = {n: f"{n + 1}. {topic}" for n, topic in enumerate(side.names)}
                topic = view().parsed(name, int, 0) % len(labels)
                select(f"{side.title} topic", name, labels, topic)
                members = np.flatnonzero(side.topics == topic)
                if len(members):
                    rows = self._original[members]
                    distances = np.linalg.norm(rows - rows.mean(axis=0), axis=1)
                    members = _least(members, distances)
                self._show_texts(side, "Its most typical texts", members)

    def _show_texts(self, side: _Side, title: str, rows: np.ndarray) -> None:
        if not len(rows):
            st.caption("The run keeps no other text of this topic.")
            return
        is_original = side is self._sides[0]
        st.caption(title if is_original else f"{title}: regrouped originals, not censored texts")
        for row in rows:
            self._show_text(row)

    def _show_text(self, row: int) -> None:
        with st.container(border=True, gap="xsmall"):
            st.text(_cut(self._texts[row], _TEXT_LENGTH))
            st.caption(literal(self._groups[row]))


def _least(rows: np.ndarray, distances: np.ndarray) -> np.ndarray:
    return rows[np.argsort(distances, kind="stable")[:_SHOWN]]


def _cut(text: str, length: int) -> str:
    return f"{text[:length]}…" if len(text) > length else text


def topic_flow(found: Regrouping, group_names: list[str]) -> go.Figure:
    """Bands have their group's colour, so a topic that follows the attribute has one colour."""
    assert found.after
    old, new = found.before.rows, found.after.rows
    names = [*map(chart_text, group_names), "not known"]  # the last is for the group -1
    colours = [*map(group_colour, range(len(group_names))), BEFORE]
    chart = figure(None, None, max(_LEAST_HEIGHT, 90 + _LINE_HEIGHT * max(len(old), len(new))))
    chart.add_sankey(
        arrangement="fixed",
        valueformat=",",
        textfont={"size": 13, "weight": 600, "shadow": "none"},
        node={
            "label": [chart_text(row.name) for row in [*old, *new]],
            "color": [BEFORE] * len(old) + [AFTER] * len(new),
            "pad": 8,
            "thickness": 14,
            "line": {"width": 0},
            "hovertemplate": "%{label}: %{value} texts<extra></extra>",
        },
        link={
            "source": [flow.before for flow in found.flows],
            "target": [len(old) + flow.after for flow in found.flows],
            "value": [flow.size for flow in found.flows],
            "label": [names[flow.group] for flow in found.flows],
            "color": [_faint(colours[flow.group]) for flow in found.flows],
            "hovertemplate": "%{source.label} → %{target.label}<br>"
            "%{label}: %{value} texts<extra></extra>",
        },
    )
    # A Sankey chart has no legend of its own.
    for group in sorted({flow.group for flow in found.flows}):
        marker = {"color": colours[group], "symbol": "square", "size": 12}
        chart.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=names[group])
    for x, title in enumerate(["Uncensored", "Censored"]):
        place = {"x": x, "y": 1, "xref": "paper", "yref": "paper", "yanchor": "bottom"}
        chart.add_annotation(place, text=f"<b>{title}</b>", showarrow=False)
    legend = {"x": 0.5, "xanchor": "center", "y": 1, "itemclick": False, "itemdoubleclick": False}
    return chart.update_layout(xaxis_visible=False, yaxis_visible=False, legend=legend)


def _faint(colour: str) -> str:
    red, green, blue = hex_to_rgb(colour)
    return f"rgba({red}, {green}, {blue}, 0.33)"
