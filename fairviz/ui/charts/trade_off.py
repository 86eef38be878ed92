"""The trade-off chart."""

from typing import Any

import plotly.graph_objects as go

from fairviz.censors.registry import METHODS
from fairviz.report.trade_off import Place, Places
from fairviz.ui.charts import common as charts
from fairviz.ui.shared.text import chart_text


def trade_off(places: Places, threshold: float | None) -> go.Figure:
    chart = charts.figure(charts.GUESS_AXIS, chart_text(places.measure), 380)

    def draw(own: list[Place], name: str, **style: Any) -> None:
        chart.add_scatter(
            x=[place.leakage for place in own],
            y=[place.worth for place in own],
            text=[place.title or name for place in own],
            name=name,
            hovertemplate="%{text}<br>guessed right %{x:.1%}<extra></extra>",
            **{"mode": "markers"} | style,
        )

    for line in places.lines:
        key = line[0].method
        draw(line, METHODS[key].title, mode="lines", line_color=charts.method_marker(key)["color"])
    for key, method in METHODS.items():
        if own := [place for place in places.dots if place.method == key]:
            draw(own, method.title, marker=charts.method_marker(key))
    draw([places.uncensored], "Uncensored", marker=charts.UNCENSORED)
    if places.picked:
        draw([places.picked], "Picked", marker=charts.RING)
    charts.mark_chance_and_limit(chart, threshold, across=False)
    chart.update_layout(legend_y=1.1).update_xaxes(tickformat=".0%")
    return chart.update_yaxes(tickformat=".2f")
