"""The papers' figures, drawn from our runs."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from fairviz.ui.charts import common as charts
from fairviz.ui.shared.text import chart_text

_LINES = {
    "ALFR-DS(1)": {"color": charts.TRAINING, "dash": "dash"},
    "ALFR-DS(2)": {"color": charts.GROUPS[3], "dash": "dashdot"},
    "ALFR-DS(3)": {"color": charts.AFTER},
    "ALFR (LR)": {"color": charts.GROUPS[0], "dash": "longdash"},
    "ALFR (MLP)": {"color": charts.GROUPS[1], "dash": "longdashdot"},
    "Uncensored": {"color": charts.BEFORE, "dash": "dot"},
}
# The paper's name for it is that of the untouched data on other pages.
SHOWN_AS = {"Uncensored": "Autoencoder"}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up")
_LEGEND_BELOW = {"yref": "container", "y": 0, "yanchor": "bottom"}
_ROOM = 0.02  # beside the outermost marks


def by_epoch(histories: Mapping[str, pd.DataFrame], column: str, title: str) -> go.Figure:
    """Each history has a row for each epoch. A diamond marks the first of a new stage."""
    chart = charts.figure("Passes over the data (epochs)", title, 380)
    drawn = {label: each for label, each in histories.items() if label in _LINES and column in each}
    for label, epochs in drawn.items():
        chart.add_scatter(
            x=epochs.index,
            y=epochs[column],
            name=SHOWN_AS.get(label, label),
            mode="lines+markers",
            line=_LINES[label],
            marker={"symbol": "diamond", "size": 10 * (epochs["stage"].diff() > 0), "opacity": 1},
        )
    if "ALFR-DS(3)" in drawn:
        starts = drawn["ALFR-DS(3)"]["stage"].drop_duplicates()
        for epoch, stage in starts.items():
            line = {"color": charts.BEFORE, "width": 0.7}
            charts.rule(chart, epoch - 0.5, f"Stage {stage:g} of 3", line)
    return chart.update_layout(legend=_LEGEND_BELOW, showlegend=True, yaxis_rangemode="tozero")


def accuracies(
    table: pd.DataFrame, title: str, majority: float, uncensored: float | None
) -> go.Figure:
    """`table` is (methods, classifiers). Dots, unlike bars, need no axis that starts at zero."""
    chart = charts.figure(chart_text(title), None, 190 + 56 * len(table))
    for number, (name, values) in enumerate(table.items()):
        chart.add_scatter(
            x=values,
            y=table.index,
            name=name,
            mode="markers",
            marker={"color": charts.group_colour(number), "symbol": _SYMBOLS[number], "size": 11},
            offsetgroup=name,
            orientation="h",
            hovertemplate="%{y}: %{x:.1%}",
        )
    marks = list(table.to_numpy().ravel())
    for name, value, dash in (("Majority", majority, "dot"), ("Uncensored", uncensored, "solid")):
        if value is not None:
            line = {"color": charts.BEFORE, "dash": dash}
            label = f"{name}, {value:.1%}"
            chart.add_vline(value, line=line, name=label, showlegend=True, layer="below")
            marks.append(value)
    chart.update_xaxes(range=[min(marks) - _ROOM, max(marks) + _ROOM], tickformat=".0%")
    chart.update_layout(scattermode="group", scattergap=0.35, legend=_LEGEND_BELOW)
    return chart.update_xaxes(showgrid=True).update_yaxes(autorange="reversed")
