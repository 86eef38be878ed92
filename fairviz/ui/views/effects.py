"""What a repaired table keeps, and what it does to an analysis."""

import streamlit as st

from fairviz.pipeline.choice import Choice
from fairviz.report.effect_charts import changed_by_group, effect_charts, relations_table
from fairviz.ui.charts import common as charts
from fairviz.ui.shared.chart_tools import with_tools
from fairviz.ui.shared.drawing import show_chart, show_part


def show_effects(choice: Choice) -> None:
    effects = choice.account.effects
    if effects is None or effects.chosen.is_left_alone:
        return
    if shifts := effect_charts(effects):
        st.subheader("What it does to an analysis", anchor=False)
        for number, chart in enumerate(shifts):
            with with_tools(f"shifts-{number}"):
                show_part("shifts", chart)
        with st.expander("Every coefficient"):
            st.dataframe(relations_table(effects), hide_index=True)
    if shares := changed_by_group(effects):
        st.subheader("Whose cells changed", anchor=False)
        title = "Share of the group's cells that changed"
        show_chart(charts.ranked_shares(shares, title, charts.AFTER))
    if rules := choice.account.rules:
        st.subheader("Rules that were found and kept", anchor=False)
        st.text("\n".join(rules))
