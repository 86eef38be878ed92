"""A few test rows, which change as the slider moves."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from fairviz.evaluation.curve import STRENGTHS
from fairviz.runs.choosing.candidates import Candidate
from fairviz.runs.choosing.choice import Choice
from fairviz.runs.results import Point, cells_differ
from fairviz.runs.store import Run
from fairviz.ui.charts.images import mixed_rows
from fairviz.ui.shared.drawing import show_part, show_strip
from fairviz.ui.views.images.gallery import STRIP_LENGTH, Gallery
from fairviz.ui.views.table import before_and_after, cell_text
from fairviz.ui.views.topics import show_mixes

_ROWS_SHOWN, _COLUMNS_SHOWN = 5, 5


def show_examples(choice: Choice) -> None:
    data, chosen = choice.data, choice.chosen
    if chosen.point.test.kept is None:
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
    rows, names = _telling_cells(chosen.run.folder, chosen.point.number)
    before, after = (table.iloc[rows] for table in before_and_after(chosen.run, chosen.point))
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
def _telling_cells(folder: Path, number: int) -> tuple[np.ndarray, list[str]]:
    """The same at every position. A slider's rows change one after another as it moves."""
    run = Run(folder)
    point = run.point(number)
    before, after = before_and_after(run, _at_full_strength(point))
    differs = pd.DataFrame({name: cells_differ(before[name], after[name]) for name in after})
    differs = differs.reindex(columns=before.columns, fill_value=True)  # the dropped ones
    ranked = set(differs.mean().nlargest(_COLUMNS_SHOWN).index)
    names = [name for name in before if name in ranked]
    rows = np.flatnonzero(differs[names].any(axis=1))
    if len(rows) < _ROWS_SHOWN:
        rows = np.arange(len(before))
    if point.step is not None:
        rows = rows[np.argsort(run.arrays(f"points/{number}")["levels"][rows])]
    return rows[((np.arange(_ROWS_SHOWN) + 0.5) * len(rows) / _ROWS_SHOWN).astype(int)], names


def _at_full_strength(point: Point) -> Point:
    return point if point.step is None else replace(point, step=len(STRENGTHS) - 1)
