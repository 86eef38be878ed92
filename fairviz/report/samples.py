"""The test rows that a run keeps for showing, before and after censoring."""

import numpy as np
import pandas as pd

from fairviz.data.reading.times import time_text
from fairviz.pipeline.candidates import Candidate
from fairviz.store.record import Record


def before_and_after(chosen: Candidate) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first test rows, less any free text."""
    run = chosen.run
    before = run.sample().drop(columns=run.data().text_columns)
    if chosen.figures.changes:
        return before, chosen.sample().filter(before.columns)
    return before, run.encoding().decode(chosen.arrays()["restored"])[list(before)]


def group_names_of(run: Record, n_rows: int) -> np.ndarray:
    return np.array(run.data().group_names)[run.arrays("test")["groups"][:n_rows]]


def embeddings_of(run: Record, censored: Candidate | None, column: str) -> np.ndarray:
    """With no candidate, the uncensored ones."""
    blocks = run.encoding().blocks()
    rows = censored.arrays()["restored"] if censored else run.arrays("test")["original"]
    return rows[:, next(place for each, place in blocks if each.name == column)]


def cell_text(value: object) -> str:
    if pd.isna(value):
        return "(missing)"
    if isinstance(value, pd.Timedelta):
        return time_text(value)
    return f"{value:.10g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
