"""What is folded away under the board, and the report."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.pipeline.choice import Choice
from fairviz.report.choice_report import choice_report
from fairviz.report.limits import alternatives_table
from fairviz.report.trade_off import Places
from fairviz.ui.charts.trade_off import trade_off
from fairviz.ui.shared.drawing import show_chart, show_part
from fairviz.ui.shared.layout import link
from fairviz.ui.shared.text import literal
from fairviz.ui.views.threshold import controls


def show_policy(choice: Choice) -> None:
    policy, (left, right) = choice.policy, st.columns(2, gap="large")
    with left:
        controls.offer_favourable(choice)
    if policy is None:
        return
    with right:
        controls.offer_rate(policy)
    show_part("table", policy.table())
    if policy.stability:
        st.markdown(literal(policy.stability))


def show_alternatives(choice: Choice) -> None:
    show_part("table", alternatives_table(choice))
    st.caption("The best of each method at this limit. In brackets, 95% intervals.")
    controls.offer_narrowing(choice)


def show_trade_off(choice: Choice) -> None:
    show_chart(trade_off(Places.of(choice), choice.threshold), key="trade-off")
    st.caption("Up and to the left is better. A line is one fit at every strength.")


def offer_report(choice: Choice, place: DeltaGenerator, *, with_rows: bool = False) -> None:
    place.download_button(
        "Download decision report",
        lambda: choice_report(choice, with_rows=with_rows),
        "fairviz-decision-report.html",
        "text/html",
        on_click="ignore",
        icon=":material/description:",
    )


def offer_downloads(choice: Choice) -> None:
    with_rows = st.checkbox(
        "Put the examples above in the report",
        help="They come from real rows of your data. Without them, it shows no one person.",
    )
    row = st.container(horizontal=True, vertical_alignment="center")
    offer_report(choice, row, with_rows=with_rows)
    with row:
        link("Download", "Take the data and model")
        link("Audit", "See its full audit")
