"""The compared runs as charts."""

import textwrap
from collections import defaultdict

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fairviz.report.comparison import best_trade_offs
from fairviz.store.figures import DataSummary, Figures
from fairviz.store.runs import Run
from fairviz.ui.charts import common as charts
from fairviz.ui.shared.drawing import show_chart
from fairviz.ui.shared.text import chart_text

_MEASURES = {"task accuracy": "Outcome predicted right", "kept": "Detail kept"}
_LABEL_WIDTH = 30  # characters
_LEGEND_LINE, _LEGEND_GAP, _AROUND_PLOT = 16, 6, 120  # pixels


def show_trade_offs(
    table: pd.DataFrame, labelled: list[tuple[str, Run]], uncensored: Figures
) -> None:
    st.subheader("Hiding against usefulness", anchor=False)
    measures = [name for name in _MEASURES if name in table and table[name].notna().any()]
    if not measures:
        return
    measure = measures[0]
    if len(measures) > 1:
        measure = st.radio(
            "Useful for", measures, format_func=_MEASURES.__getitem__, horizontal=True
        )
    grouped = table.dropna(subset=measure).groupby("method", sort=False)[["leakage", measure]]
    means, spreads = grouped.mean(), grouped.std().fillna(0)
    keys = {label: run.spec.method for label, run in labelled}
    chart = charts.figure(charts.GUESS_AXIS, _MEASURES[measure], 440)
    for label, (leakage, worth) in means.iterrows():
        chart.add_scatter(
            x=[leakage],
            y=[worth],
            error_x={"array": [spreads.loc[label, "leakage"]]},
            error_y={"array": [spreads.loc[label, measure]]},
            name=_wrapped(label),
            mode="markers",
            marker=_marker(str(label), keys),
        )
    best = best_trade_offs(means, uncensored.audit)
    chart.add_scatter(
        x=best["leakage"],
        y=best[measure],
        name="Best trade-offs",
        mode="markers",
        marker=charts.RING,
    )
    charts.mark_chance_and_limit(chart, None, across=False)
    _side_legend(chart).update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%")
    show_chart(charts.titled(chart, f"Hiding against usefulness: {table['data'].iloc[0]}"))
    st.caption(
        "Up and to the left is better. A ringed method hides something, and none beats it on both."
    )


def _marker(label: str, methods: dict[str, str]) -> dict[str, object]:
    if label not in methods:
        return charts.UNCENSORED
    variants = [other for other in methods if methods[other] == methods[label]]
    return charts.method_marker(methods[label], variants.index(label))


def show_errors(labelled: list[tuple[str, Run]], data: DataSummary) -> None:
    chart = charts.figure("Passes over the data (epochs)", "Reconstruction error", 360)
    curves = defaultdict(list)
    for label, run in labelled:
        if errors := {e["epoch"]: e["error"] for e in run.history()["epochs"] if "error" in e}:
            curves[label, run.spec.method].append(errors)
    if not curves:
        return
    st.subheader("Detail lost during training", anchor=False)
    dashes = ("solid", "dash", "dot", "dashdot", "longdash")
    for number, ((label, key), seeds) in enumerate(curves.items()):
        mean = pd.DataFrame(seeds).mean()
        line = {"color": charts.method_marker(key)["color"], "dash": dashes[number % len(dashes)]}
        chart.add_scatter(x=mean.index, y=mean, name=_wrapped(label), mode="lines", line=line)
    _side_legend(chart).update_yaxes(rangemode="tozero")
    show_chart(charts.titled(chart, f"Detail lost during training: {data.title}"))


def show_accuracies(table: pd.DataFrame, data: DataSummary, baseline: Figures) -> None:
    st.subheader("Plain accuracy, as the papers report it", anchor=False)
    st.caption("An attacker can sit on the majority line and still tell the groups apart well.")
    sides = [("protected", f"Guessing {data.attribute}", baseline.audit.accuracy)]
    if baseline.task:
        sides.append(("task", f"Predicting {data.target}", baseline.task.accuracy))
    for column, (side, title, uncensored) in zip(st.columns(len(sides)), sides, strict=True):
        grouped = table.groupby("method", sort=False)[f"{side} accuracy"]
        chart = charts.figure(
            chart_text(title),
            None,
            130 + 20 * sum(len(_lines(label)) + 1 for label in grouped.groups),
        )
        chart.add_bar(
            x=grouped.mean(),
            y=[_wrapped(label) for label in grouped.mean().index],
            error_x={"array": grouped.std().fillna(0), "color": charts.BEFORE},
            orientation="h",
            marker_color=charts.AFTER,
        )
        majority = table[f"{side} majority"].iloc[0]
        lines = [(majority, "Majority", "dot"), (uncensored, "Uncensored", "solid")]
        for (value, name, dash), edge in zip(sorted(lines), ("right", "left"), strict=True):
            charts.rule(chart, value, name, {"color": charts.BEFORE, "dash": dash}, side=edge)
        chart.update_xaxes(range=[0, 1], tickformat=".0%").update_yaxes(autorange="reversed")
        chart.update_layout(margin_r=80)  # for the label of a line near 100%
        with column:
            show_chart(charts.titled(chart, f"Plain accuracy: {data.title}"))


def _side_legend(chart: go.Figure) -> go.Figure:
    """The chart grows with it, since Plotly cuts off a legend that is higher than the plot."""
    lines = [trace.name.count("<br>") + 1 for trace in chart.data]
    needed = _AROUND_PLOT + _LEGEND_LINE * sum(lines) + _LEGEND_GAP * len(lines)
    legend = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"}
    return chart.update_layout(legend=legend, height=max(chart.layout.height, needed))


def _lines(label: object) -> list[str]:
    return textwrap.wrap(str(label), _LABEL_WIDTH)


def _wrapped(label: object) -> str:
    """Plotly cuts off a long label, or squeezes the plot for it."""
    return "<br>".join(map(chart_text, _lines(label)))
