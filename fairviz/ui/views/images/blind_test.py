"""Can the room tell which images were hidden?"""

import numpy as np
import streamlit as st

from fairviz.runs.reporting.pictures import mixed_rows
from fairviz.ui.shared.drawing import show_strip
from fairviz.ui.shared.text import literal
from fairviz.ui.views.images.gallery import Gallery

_IMAGES_SHOWN = 24


def show_blind_test(gallery: Gallery) -> None:
    number, name = st.session_state.get("round", 0), gallery.data.group_names[gallery.hidden]
    is_hidden = gallery.groups == gallery.hidden
    rows = np.unique(mixed_rows(is_hidden, _IMAGES_SHOWN, number))
    rows = np.random.default_rng(number).permutation(rows)
    key = f"{gallery.chosen.key}-{gallery.chosen.name}-{number}"
    is_over = st.session_state.get("revealed") == key
    label = literal(f"Half of these censored images were “{name}”. Click those that you suspect.")
    options = {"selection_mode": "multi", "key": f"marks-{key}"}
    marks = gallery.pick(label, rows, [gallery.censored], disabled=is_over, **options)
    if not is_over:
        st.button("Show the answer", type="primary", on_click=_remember, args=("revealed", key))
        return

    yours, theirs = st.columns(2)
    right = int(np.sum(np.isin(rows, marks) == is_hidden[rows]))
    yours.metric("You were right about", f"{right} of {len(rows)}")
    with theirs:
        if findings := gallery.findings():
            suspected = findings["after"][rows, gallery.hidden] > 1 / len(gallery.data.group_names)
            right = int(np.sum(suspected == is_hidden[rows]))
            st.metric("The attacker was right about", f"{right} of {len(rows)}")
    st.caption("A coin gets half. So few images prove nothing: the verdict rests on many more.")
    for title, own in ((name, rows[is_hidden[rows]]), ("the rest", rows[~is_hidden[rows]])):
        picture = gallery.painter.strip(gallery.censored[own], gallery.originals[own])
        show_strip(f"{title}: censored above, original below", picture)
    st.button("Another round", on_click=_remember, args=("round", number + 1))


def _remember(name: str, value: object) -> None:
    st.session_state[name] = value
