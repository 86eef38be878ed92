"""The trade-off chart."""

from collections.abc import Sequence

import plotly.graph_objects as go

from fairviz.censors.registry import METHODS
from fairviz.runs.choosing.trade_off import Candidate, frontier, usefulness
from fairviz.runs.results import Figures, Point
from fairviz.runs.spec import Aim
from fairviz.ui.charts import common as charts


def usefulness_axis(target: str | None, baseline: Figures, aim: Aim) -> str:
    measure = "R²" if baseline.task and baseline.task.r2 is not None else "AUC"
    return f"Quality of predicting {target} ({measure})" if aim == "task" else "Detail kept"


def trade_off(
    pool: Sequence[Candidate],
    others: Sequence[Point],
    chosen: Candidate,
    baseline: Figures,
    threshold: float,
    y_title: str,
    aim: Aim,
) -> go.Figure:
    chart = charts.figure(f"{charts.GUESS_AXIS}, with 95% intervals", y_title, 350)
    places = {
        id(each): (each.point.test.audit.leakage, worth)
        for each in pool
        if (worth := usefulness(each.point.test, aim=aim)) is not None
    }
    everything = [
        *places.values(),
        (baseline.audit.leakage, usefulness(baseline, aim=aim) or 0),
    ]
    best = sorted(
        place for place, is_best in zip(everything, frontier(everything), strict=True) if is_best
    )
    line = {"color": charts.BEFORE, "width": 1}
    chart.add_scatter(
        x=[x for x, _ in best],
        y=[y for _, y in best],
        mode="lines",
        line=line,
        showlegend=False,
        hoverinfo="skip",
    )
    if others:
        chart.add_scatter(
            x=[point.test.audit.leakage for point in others],
            y=[usefulness(point.test, aim=aim) for point in others],
            text=[METHODS[point.method].title for point in others],
            name="Comparison runs (never picked)",
            mode="markers",
            marker={"color": charts.BEFORE, "symbol": "circle-open"},
            hoverinfo="text",
        )
    for key, method in METHODS.items():
        if own := [each for each in pool if each.point.method == key and id(each) in places]:
            chart.add_scatter(
                x=[places[id(each)][0] for each in own],
                y=[places[id(each)][1] for each in own],
                error_x=charts.error_bars([each.test_report(None) for each in own]),
                text=[each.title for each in own],
                name=method.title,
                mode="markers",
                marker=charts.method_marker(key),
                hovertemplate="%{text}<br>guessed right %{x:.1%}<extra></extra>",
            )
    x, y = everything[-1]
    chart.add_scatter(x=[x], y=[y], name="Uncensored", mode="markers", marker=charts.UNCENSORED)
    if id(chosen) in places:
        x, y = places[id(chosen)]
        ring = {"symbol": "circle-open", "size": 26, "color": charts.LIMIT, "line_width": 3}
        chart.add_scatter(
            x=[x], y=[y], name="Picked", mode="markers", marker=ring, hoverinfo="skip"
        )
    charts.mark_chance_and_limit(chart, threshold, across=False)
    chart.update_layout(legend_y=1.1).update_xaxes(tickformat=".0%")
    return chart.update_yaxes(tickformat=".2f" if aim == "task" else ".0%")
