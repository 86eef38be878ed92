"""Topic tables, uncensored beside censored."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from fairviz.data.features import Encoding, texts_of
from fairviz.evaluation.explore.topics import Topic, Topics, Vocabulary, find_topics
from fairviz.runs.results import Point
from fairviz.runs.store import Run
from fairviz.ui.shared.text import literal, percent

USUAL_TOPICS, USUAL_WORDS = 20, 3
_LARGEST_SHOWN = 8
_EXAMPLE_LENGTH = 600


def show_topics(run: Run, point: Point, column: str, n_topics: int, n_words: int) -> None:
    texts = _vocabulary(run.folder, column)[0]
    for title, found in _sides(run, point, column, n_topics):
        _show_table(run, column, found.topics, n_words)
        _show_examples(title, found.topics, texts, _groups(run, len(texts)), n_words)


def show_largest_topics(run: Run, point: Point, column: str) -> None:
    for _, found in _sides(run, point, column, USUAL_TOPICS):
        _show_table(run, column, found.topics[:_LARGEST_SHOWN], USUAL_WORDS)


def _sides(run: Run, point: Point, column: str, n_topics: int) -> Iterator[tuple[str, Topics]]:
    """Each side's title and topics. What the caller then draws goes under its heading."""
    attribute, n_texts = run.data().attribute, len(_vocabulary(run.folder, column)[0])
    numbers = {"Uncensored": None, "Censored": point.number}
    for side, (title, number) in zip(st.columns(2, gap="large"), numbers.items(), strict=True):
        found = _topics(run.folder, column, number, n_topics)
        with side:
            st.subheader(title, anchor=False)
            st.metric(
                literal(f"How far topics follow {attribute}"),
                percent(found.skew),
                help="Skew: the distance of a topic's mix of groups from the overall mix, "
                "averaged over the texts.",
            )
            st.caption(
                f"Chance alone gives about {percent(found.chance_skew)} on {n_texts:,} texts."
            )
            yield title, found
    st.caption(literal(f"Highlighted words go with {attribute} in the original texts."))


def _show_table(run: Run, column: str, topics: list[Topic], n_words: int) -> None:
    telling, group = _vocabulary(run.folder, column)[2], run.data().group_names[-1]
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


def _show_examples(
    side: str, topics: list[Topic], texts: list[str], groups: np.ndarray, n_words: int
) -> None:
    names = [f"{n}. {', '.join(topic.words[:n_words])}" for n, topic in enumerate(topics, start=1)]
    name = st.selectbox("Typical texts of a topic", names, key=f"examples-{side}")
    for row in topics[names.index(name)].examples:
        with st.container(border=True):
            st.caption(literal(groups[row]))
            text = texts[row]
            st.text(f"{text[:_EXAMPLE_LENGTH]}…" if len(text) > _EXAMPLE_LENGTH else text)


def _groups(run: Run, n_rows: int) -> np.ndarray:
    return np.array(run.data().group_names)[run.arrays("test")["groups"][:n_rows]]


@st.cache_resource(max_entries=4, show_spinner="Counting words…")
def _vocabulary(folder: Path, column: str) -> tuple[list[str], Vocabulary, set[str]]:
    run = Run(folder)
    texts = texts_of(run.sample()[column])
    vocabulary = Vocabulary(texts)
    return texts, vocabulary, vocabulary.telling_words(_groups(run, len(texts)))


@st.cache_resource(max_entries=64, show_spinner="Finding topics…")
def _topics(folder: Path, column: str, number: int | None, n_topics: int) -> Topics:
    run = Run(folder)
    blocks = Encoding.from_list(run.document("encoding")).blocks()
    place = next(place for each, place in blocks if each.name == column)
    rows = (
        run.arrays("test")["original"]
        if number is None
        else run.arrays(f"points/{number}")["restored"]
    )
    return find_topics(
        rows[:, place], _vocabulary(folder, column)[1], _groups(run, len(rows)), n_topics
    )
