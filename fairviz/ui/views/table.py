"""A table before and after censoring."""

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.censors.registry import METHODS
from fairviz.data.writing.spelling import cells_differ
from fairviz.pipeline.choice import Choice
from fairviz.report.samples import before_and_after, cell_text
from fairviz.store.record import Record
from fairviz.ui.charts import common as charts
from fairviz.ui.charts.distributions import distribution
from fairviz.ui.shared.drawing import show_chart
from fairviz.ui.shared.paging import choose_page
from fairviz.ui.views.effects import show_effects

_ROWS_SHOWN = 8
_COLUMNS_RANKED = 30
_DISTRIBUTIONS_SHOWN = 4
_MARKED = "background-color: rgba(0, 114, 178, 0.2)"


def show_table(choice: Choice, top: DeltaGenerator) -> None:
    """The rows go in `top`, and the rest follows here."""
    chosen = choice.chosen
    run, (before, after), changes = chosen.run, before_and_after(chosen), chosen.figures.changes
    differs = pd.DataFrame({name: cells_differ(before[name], after[name]) for name in after})
    shares = changes.columns if changes else differs.mean().to_dict()
    ranked = dict(sorted(shares.items(), key=lambda item: -item[1]))

    with top:
        _show_rows(run, before, after, differs)
    if METHODS[chosen.fit.method].adds_noise and any(ranked.values()) and not run.holds_release:
        st.caption("An earlier fairviz made this run. Its download has other changes, as many.")
    show_effects(choice)
    if any(ranked.values()):
        st.subheader("How much of each column changed", anchor=False)
        most = dict(list(ranked.items())[:_COLUMNS_RANKED])
        show_chart(charts.ranked_shares(most, "Share of the cells that changed", charts.AFTER))
    if any(ranked[name] for name in after):
        _show_distributions(before, after, [name for name in ranked if name in after])


def _show_rows(
    run: Record, before: pd.DataFrame, after: pd.DataFrame, differs: pd.DataFrame
) -> None:
    names, groups = run.data().group_names, run.arrays("test")["groups"][: len(before)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Rows before and after", anchor=False)
        rows = choose_page(groups, _ROWS_SHOWN, "rows")
    old, new = (
        table.iloc[rows][list(after)].map(cell_text).to_numpy() for table in (before, after)
    )
    is_changed = differs.iloc[rows].to_numpy()
    shown = pd.DataFrame(np.where(is_changed, old + " → " + new, old), columns=after.columns)
    shown.insert(0, _unused_name("Hidden group", after), np.array(names)[groups[rows]])
    marks = np.pad(np.where(is_changed, _MARKED, ""), ((0, 0), (1, 0)), constant_values="")
    st.dataframe(shown.style.apply(lambda _: marks, axis=None), hide_index=True, height="content")
    if differs.any(axis=None):
        st.caption("A marked cell was changed: the arrow leads from the original value to the new.")


def _show_distributions(before: pd.DataFrame, after: pd.DataFrame, names: list[str]) -> None:
    st.subheader("Does each column still look the same?", anchor=False)
    chosen = st.multiselect("Columns", names, names[:_DISTRIBUTIONS_SHOWN])
    st.caption(
        f"On a sample of {len(before):,} rows. The columns that changed most are shown first."
    )
    for number, name in enumerate(chosen):
        if number % 2 == 0:
            sides = st.columns(2, gap="large")
        with sides[number % 2]:
            show_chart(distribution(before[name], after[name]), key=f"distribution-{number}")


def _unused_name(name: str, table: pd.DataFrame) -> str:
    return _unused_name(f"{name} ", table) if name in table else name
