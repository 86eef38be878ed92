"""Single texts: where one of them goes, and the typical ones of a topic."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from fairviz.data.encoding import texts_of
from fairviz.explore.regrouping import Regrouping
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.topics import censored_rows
from fairviz.report.samples import embeddings_of, group_names_of
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import select, view

_SHOWN, _MOST_OFFERED = 3, 200
_TEXT_LENGTH, _OPENING_LENGTH = 600, 90


@dataclass(frozen=True)
class _Side:
    title: str
    names: list[str]  # of its topics
    topics: np.ndarray  # of each text
    rows: np.ndarray | None  # in which nearness is measured; None where only topics are released


class Examples:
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
