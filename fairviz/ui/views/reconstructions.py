"""The Reconstructions page: the censored data beside the original, as suits its kind."""

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.censors.registry import METHODS
from fairviz.data.catalog import SOURCES
from fairviz.data.writing.spelling import cells_differ
from fairviz.pipeline.choice import Choice
from fairviz.report import charts
from fairviz.report.account import Account
from fairviz.report.charts import distribution
from fairviz.report.effect_charts import changed_by_group, effect_charts, relations_table
from fairviz.report.samples import before_and_after, cell_text
from fairviz.store.record import Record
from fairviz.ui.shared.drawing import show_chart, show_part, with_tools
from fairviz.ui.shared.layout import next_step
from fairviz.ui.shared.result_choice import choose_result, require_decoder, show_verdict
from fairviz.ui.shared.view import choose_page, view
from fairviz.ui.views.images.blind_test import show_blind_test
from fairviz.ui.views.images.gallery import Gallery, show_explorer
from fairviz.ui.views.images.own_digit import show_own_digit
from fairviz.ui.views.images.side_by_side import show_side_by_side
from fairviz.ui.views.masking import show_masking

_EXPLORE, _BLIND, _BESIDE, _DRAW = "Explore", "Blind test", "Methods side by side", "Draw a digit"

_ROWS_SHOWN = 8
_COLUMNS_RANKED = 30
_DISTRIBUTIONS_SHOWN = 4
_MARKED = "background-color: rgba(0, 114, 178, 0.2)"


def show_reconstructions() -> None:
    choice = choose_result()
    pictures = st.container()
    show_verdict(choice)
    if choice.data.kind != "text":
        require_decoder(choice.chosen)
    if choice.data.kind == "images":
        show_images(choice, pictures)
    elif choice.data.kind == "table":
        show_table(choice, pictures)
    if choice.chosen.figures.changed_texts:
        show_masking(choice.chosen, pictures)
    elif choice.data.kind == "text":
        message = "Censored texts are numbers, and cannot be turned back into words."
        if choice.chosen.fit.texts:
            message = "The texts are left as they are."
        next_step(message, "Topics", "See their topics instead")


def show_images(choice: Choice, top: DeltaGenerator) -> None:
    """The images go in `top`, and any closer look follows here."""
    gallery, views = Gallery.of(choice.chosen), [_EXPLORE, _BLIND, _BESIDE]
    if choice.question.spec.data.source in SOURCES:  # whose images are all digits
        views.append(_DRAW)
    bar = top.container(horizontal=True, vertical_alignment="bottom")
    shown = view().get("look") if view().get("look") in views else _EXPLORE
    key = view().bind("look", shown)
    bar.segmented_control(
        "View", views, default=shown, required=True, label_visibility="collapsed", key=key
    )
    if shown == _EXPLORE:
        show_explorer(gallery, bar, top)
        return
    with top:
        if shown == _BLIND:
            show_blind_test(gallery)
        elif shown == _DRAW:
            show_own_digit(gallery)
        else:
            show_side_by_side(gallery, choice)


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
        show_chart(
            charts.ranked_shares(most, "Share of the cells that changed", charts.AFTER),
            "How much of each column changed",
        )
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
            show_chart(
                distribution(before[name], after[name]), f"{name}, before and after", str(number)
            )


def _unused_name(name: str, table: pd.DataFrame) -> str:
    return _unused_name(f"{name} ", table) if name in table else name


def show_effects(choice: Choice) -> None:
    effects = choice.effects
    if effects is None or effects.chosen.is_left_alone:
        return
    if shifts := effect_charts(effects):
        st.subheader("What it does to an analysis", anchor=False)
        for number, chart in enumerate(shifts):
            with with_tools("What it does to an analysis", f"shifts-{number}"):
                show_part("shifts", chart)
        with st.expander("Every coefficient"):
            st.dataframe(relations_table(effects), hide_index=True)
    if shares := changed_by_group(effects):
        st.subheader("Whose cells changed", anchor=False)
        title = "Share of the group's cells that changed"
        show_chart(charts.ranked_shares(shares, title, charts.AFTER), "Whose cells changed")
    if rules := Account.of(choice).rules:
        st.subheader("Rules that were found and kept", anchor=False)
        st.text("\n".join(rules))
