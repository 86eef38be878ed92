"""A few test rows, which change as the slider moves."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from fairviz.data.spelling import cells_differ
from fairviz.evaluation.curve import STRENGTHS
from fairviz.runs.choosing.candidates import Candidate
from fairviz.runs.choosing.choice import Choice
from fairviz.runs.reporting.pictures import mixed_rows
from fairviz.runs.reporting.samples import before_and_after, cell_text
from fairviz.ui.shared.drawing import show_part, show_strip
from fairviz.ui.views.images.gallery import STRIP_LENGTH, Gallery
from fairviz.ui.views.topics import show_mixes

_ROWS_SHOWN, _COLUMNS_SHOWN = 5, 5


def show_examples(choice: Choice) -> None:
    data, chosen = choice.data, choice.chosen
    if chosen.figures.kept is None:
        st.caption("This method releases codes, from which no rows can be rebuilt.")
    elif data.kind == "images":
        _show_images(Gallery.of(chosen))
    elif data.kind == "text":
        show_mixes(chosen, data.text_columns[0])
    else:
        _show_rows(chosen)


def _show_images(gallery: Gallery) -> None:
    rows = mixed_rows(gallery.groups, STRIP_LENGTH)
    show_strip("Original", gallery.painter.strip(gallery.originals[rows]))
    show_strip("Censored", gallery.painter.strip(gallery.censored[rows]))


def _show_rows(chosen: Candidate) -> None:
    rows, names = _telling_cells(chosen.key, chosen)
    before, after = (table.iloc[rows] for table in before_and_after(chosen))
    columns = [
        zip(
            map(cell_text, before[name]),
            map(cell_text, after[name]) if name in after else ["(dropped)"] * len(rows),
            strict=True,
        )
        for name in names
    ]
    note = "Test rows that can change, in the columns that change most. Changed cells are blue."
    show_part("changed_rows", names, list(zip(*columns, strict=True)), note)


@st.cache_resource(max_entries=16, show_spinner=False)
def _telling_cells(key: str, _chosen: Candidate) -> tuple[np.ndarray, list[str]]:
    """The same at every position. A slider's rows change one after another as it moves."""
    has_slider = _chosen.fit.has_slider
    before, after = before_and_after(
        replace(_chosen, step=len(STRENGTHS) - 1) if has_slider else _chosen
    )
    differs = pd.DataFrame({name: cells_differ(before[name], after[name]) for name in after})
    differs = differs.reindex(columns=before.columns, fill_value=True)  # the dropped ones
    ranked = set(differs.mean().nlargest(_COLUMNS_SHOWN).index)
    names = [name for name in before if name in ranked]
    rows = np.flatnonzero(differs[names].any(axis=1))
    if len(rows) < _ROWS_SHOWN:
        rows = np.arange(len(before))
    if has_slider:
        rows = rows[np.argsort(_chosen.run.arrays(f"points/{_chosen.fit.number}")["levels"][rows])]
    return rows[((np.arange(_ROWS_SHOWN) + 0.5) * len(rows) / _ROWS_SHOWN).astype(int)], names
