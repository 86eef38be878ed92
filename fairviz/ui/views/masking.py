"""Texts beside their masked versions or their topics, and a box to try one's own."""

import hashlib
import html
from typing import TYPE_CHECKING

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.data.dataset import TOPIC
from fairviz.data.encoding import texts_of
from fairviz.data.words import marked
from fairviz.pipeline.candidates import Candidate
from fairviz.report.charts import AFTER
from fairviz.ui.shared.live import in_background
from fairviz.ui.shared.text import literal, percent
from fairviz.ui.shared.view import choose_page

if TYPE_CHECKING:
    from fairviz.jobs.text_probe import TextAnswer, TextProbe

_TEXTS_SHOWN = 2
_BOX = "white-space: pre-wrap; overflow-wrap: anywhere; max-height: 14em; overflow: auto"
_MARKED = f"background: {AFTER}33; color: inherit; border-bottom: 2px solid {AFTER}"


def show_masking(chosen: Candidate, top: DeltaGenerator) -> None:
    """The test texts go in `top`, and the box for one's own follows here."""
    run, treatments = chosen.run, {t.column: t.treatment for t in chosen.figures.changed_texts}
    columns = list(treatments)
    names, groups = run.data().group_names, run.arrays("test")["groups"][: len(run.sample())]
    with top.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Texts before and after", anchor=False)
        column = st.selectbox("Column", columns) if len(columns) > 1 else columns[0]
        rows = choose_page(groups, _TEXTS_SHOWN, "texts")
    before, after = (texts_of(table[column]) for table in (run.sample(), chosen.sample()))
    is_topic = treatments[column] == TOPIC
    with top:
        cards = [_show_pair(before[row], after[row], is_topic, names[groups[row]]) for row in rows]
        what = "Only the topic is released." if is_topic else "Marked words are masked."
        st.caption(f"{what} The censor never saw these texts.")

    st.subheader("Try your own", anchor=False)
    with st.form("own-text", border=False):
        typed = st.text_area("A text" if is_topic else "A text to mask", max_chars=20_000).strip()
        st.form_submit_button("Find its topic" if is_topic else "Mask it")

    def learn() -> "TextProbe":
        from fairviz.jobs.text_probe import TextProbe  # loads torch

        return TextProbe.of(chosen, column)

    key = f"{chosen.key} masking {column}"
    if not (attacker := in_background(key, "Training an attacker on the texts", learn)):
        return
    texts = [before[row] for row in rows] + ([typed] if typed else [])
    key += f" {hashlib.sha256(repr(texts).encode()).hexdigest()}"
    if not (answers := in_background(key, "Asking the attacker", lambda: attacker.ask(texts))):
        return
    if typed:
        cards.append(_show_pair(typed, answers[-1].masked, is_topic))
    for sides, answer in zip(cards, answers, strict=True):
        _show_guesses(sides, answer, names)
    st.caption(
        f"A blind guess is {percent(1 / len(names), 0)} sure. The guesses are one attacker's, "
        "which reads words and meaning. The verdict rests on many."
    )


def _show_pair(
    before: str, after: str, is_topic: bool, group: str | None = None
) -> list[DeltaGenerator]:
    stretches = (
        f'<mark style="{_MARKED}">{html.escape(text)}</mark>' if is_masked else html.escape(text)
        for text, is_masked in ([(before, False)] if is_topic else marked(before, after))
    )
    sides = list(st.container(border=True).columns(2, gap="large"))
    original = "Original" if group is None else f"Original, of the group “{group}”"
    labels = original, "Its topic" if is_topic else "Masked"
    texts = "".join(stretches), html.escape(after)
    for side, label, text in zip(sides, labels, texts, strict=True):
        side.caption(literal(label))
        side.html(f'<div dir="auto" style="{_BOX}">{text}</div>')
    return sides


def _show_guesses(sides: list[DeltaGenerator], answer: "TextAnswer", names: list[str]) -> None:
    for side, confidence in zip(sides, (answer.before, answer.after), strict=True):
        name, sure = names[np.argmax(confidence)], float(confidence.max())
        side.progress(sure, literal(f"The attacker guesses “{name}”, {percent(sure, 0)} sure"))
