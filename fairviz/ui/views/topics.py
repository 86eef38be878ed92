"""Topic tables, uncensored beside censored."""

import numpy as np
import pandas as pd
import streamlit as st

from fairviz.data.features import texts_of
from fairviz.evaluation.explore.topics import (
    Topic,
    Topics,
    Vocabulary,
    find_topics,
    mixes,
    usual_count,
)
from fairviz.runs.choosing.candidates import Candidate
from fairviz.runs.record import Record
from fairviz.runs.reporting.samples import embeddings_of, group_names_of
from fairviz.ui.charts.common import group_colour
from fairviz.ui.shared.drawing import show_part
from fairviz.ui.shared.text import literal, percent

_USUAL_WORDS, _MOST_WORDS, _MOST_TOPICS = 3, 10, 40
_MIXES_SHOWN = 7
_EXAMPLE_LENGTH = 600


def show_topics(chosen: Candidate, column: str) -> None:
    run, data = chosen.run, chosen.run.data()
    texts, _, telling = _vocabulary(run.id, column, run)
    topics_box, words_box, group_box = st.columns(3, gap="large")
    most = int(np.clip(len(texts) // 2, 3, _MOST_TOPICS))
    n_topics = topics_box.slider(
        "Number of topics", 2, most, usual_count(len(texts)), help="K, in K-Means."
    )
    n_words = words_box.slider(
        "Words per topic",
        1,
        _MOST_WORDS,
        _USUAL_WORDS,
        help="The words most correlated with being in the topic.",
    )
    group = group_box.selectbox("Show the share of", data.group_names, len(data.group_names) - 1)
    sides = {"Uncensored": None, "Censored": chosen}
    for side, (title, censored) in zip(st.columns(2, gap="large"), sides.items(), strict=True):
        found = _topics_of(run, censored, column, n_topics)
        with side:
            st.subheader(title, anchor=False)
            _show_skew(found, data.attribute, len(texts))
            _show_table(found.topics, telling, group, n_words)
            topic = _choose_topic(title, found.topics, n_words)
            _show_examples(topic, texts, group_names_of(run, len(texts)))
    st.caption(literal(f"Highlighted words go with {data.attribute} in the original texts."))


def show_mixes(chosen: Candidate, column: str) -> None:
    """The original topics stay in place, so that only their mix of groups moves."""
    run, names = chosen.run, chosen.run.data().group_names
    rows = [embeddings_of(run, censored, column) for censored in (None, chosen)]
    groups = group_names_of(run, len(rows[0]))
    topics = _topics_of(run, None, column, usual_count(len(groups))).topics
    before, after = (mixes(topics, each, groups).reindex(columns=names) for each in rows)
    unevenness = (before - before.mean()).abs().sum(axis=1)
    lines = [
        (", ".join(topics[n].words[:_USUAL_WORDS]), before.loc[n].tolist(), after.loc[n].tolist())
        for n in unevenness.nlargest(_MIXES_SHOWN).index
    ]
    show_part("mixes", {name: group_colour(n) for n, name in enumerate(names)}, lines)


def _show_skew(found: Topics, attribute: str, n_texts: int) -> None:
    st.metric(
        literal(f"How far topics follow {attribute}"),
        percent(found.skew),
        help="Skew: the distance of a topic's mix of groups from the overall mix, "
        "averaged over the texts.",
    )
    st.caption(f"Chance alone gives about {percent(found.chance_skew)} on {n_texts:,} texts.")


def _show_table(topics: list[Topic], telling: set[str], group: str, n_words: int) -> None:
    table = pd.DataFrame(
        {
            "Topic": ", ".join(
                f":orange-background[**{word}**]" if word in telling else word
                for word in topic.words[:n_words]
            ),
            "Texts": f"{topic.size:,}",
            literal(f"Share {group}"): percent(topic.shares.get(group, 0), 0),
        }
        for topic in topics
    )
    st.table(table, hide_index=True)


def _choose_topic(side: str, topics: list[Topic], n_words: int) -> Topic:
    """When a setting changes, the topic nearest the one last chosen stays chosen."""
    names = [f"{n}. {', '.join(topic.words[:n_words])}" for n, topic in enumerate(topics, start=1)]
    key, memory = f"examples-{side}", f"centre-{side}"
    centre = st.session_state.get(memory)
    if centre is not None and centre.shape == topics[0].centre.shape:
        distances = [np.linalg.norm(topic.centre - centre) for topic in topics]
        st.session_state[key] = names[int(np.argmin(distances))]

    def remember() -> None:
        st.session_state[memory] = topics[names.index(st.session_state[key])].centre

    name = st.selectbox("Typical texts of a topic", names, key=key, on_change=remember)
    return topics[names.index(name)]


def _show_examples(topic: Topic, texts: list[str], groups: np.ndarray) -> None:
    for row in topic.examples:
        with st.container(border=True):
            st.caption(literal(groups[row]))
            text = texts[row]
            st.text(f"{text[:_EXAMPLE_LENGTH]}…" if len(text) > _EXAMPLE_LENGTH else text)


@st.cache_resource(max_entries=4, show_spinner="Counting words…")
def _vocabulary(run_id: str, column: str, _run: Record) -> tuple[list[str], Vocabulary, set[str]]:
    run = _run
    texts = texts_of(run.sample()[column])
    vocabulary = Vocabulary(texts)
    return texts, vocabulary, vocabulary.telling_words(group_names_of(run, len(texts)))


def _topics_of(run: Record, censored: Candidate | None, column: str, n_topics: int) -> Topics:
    return _topics(f"{run.id} {censored.name if censored else ''}", column, n_topics, run, censored)


@st.cache_resource(max_entries=64, show_spinner="Finding topics…")
def _topics(
    key: str, column: str, n_topics: int, _run: Record, _censored: Candidate | None
) -> Topics:
    rows, vocabulary = embeddings_of(_run, _censored, column), _vocabulary(_run.id, column, _run)[1]
    return find_topics(rows, vocabulary, group_names_of(_run, len(rows)), n_topics)
