"""Plotly figures, in colours that mean the same on every page."""

import html
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairviz.censors.registry import METHODS
from fairviz.data.reading.times import minutes
from fairviz.evaluation.report import AuditReport
from fairviz.report.metrics import LEAKAGE
from fairviz.report.trade_off import Place, Places

if TYPE_CHECKING:
    from fairviz.explore.proxies import Proxy

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BEFORE = "#8C9199"
AFTER = "#0072B2"
TRAINING = "#56B4E9"
LIMIT = "#D55E00"
GROUPS = ("#E69F00", "#009E73", "#CC79A7", "#5D3A9B", "#B8A800", "#8C510A", "#44AA99", "#882255")

_METHOD_COLOURS = (
    "#332288",
    "#661100",
    AFTER,
    "#7B6FD0",
    TRAINING,
    "#117733",
    "#999933",
    "#AA4499",
    "#B5651D",
    "#44AA99",
    "#CC6677",
    "#DDAA33",
    "#004488",
    "#6699CC",
)
_METHOD_SYMBOLS = (
    "hexagram",
    "triangle-left",
    "circle",
    "diamond",
    "triangle-up",
    "triangle-down",
    "cross",
    "star",
    "x",
    "pentagon",
    "hexagon",
    "bowtie",
    "triangle-right",
    "hourglass",
)
RING = {"color": LIMIT, "symbol": "circle-open", "size": 26, "line_width": 3}
UNCENSORED = {"color": BEFORE, "symbol": "square", "size": 13}

_MAP_MARGIN = 0.05  # of the map's width and height
_JITTER = 0.012  # of a map's width
_TITLE_WIDTH, _TITLE_LINE = 55, 20  # characters that fit half a page, and pixels
GUESS_AXIS = LEAKAGE.title

_MOST_LABELS = 15
_BINS = 25


def chart_text(text: object) -> str:
    """For Plotly, which renders some HTML."""
    return html.escape(str(text), quote=False)


def figure(x_title: str | None, y_title: str | None, height: int = 320) -> go.Figure:
    return go.Figure(
        layout={
            "height": height,
            "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
            "xaxis": {"title": x_title, "automargin": True},
            "yaxis": {"title": y_title, "automargin": True},
            "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.06, "x": 0},
        }
    )


def titled(chart: go.Figure, title: str) -> go.Figure:
    """Inside the chart, so that a saved picture says what it shows."""
    lines = [chart_text(line) for line in textwrap.wrap(title, _TITLE_WIDTH)]
    room = _TITLE_LINE * len(lines) + 10
    place = {"x": 0.01, "xanchor": "left", "y": 1, "yanchor": "top", "pad_t": _TITLE_LINE}
    return chart.update_layout(
        title={"text": "<br>".join(lines), "font_size": 14} | place,
        margin_t=chart.layout.margin.t + room,
        height=chart.layout.height + room,
    )


def group_colour(number: int) -> str:
    return GROUPS[number % len(GROUPS)]


def method_marker(key: str, variant: int = 0) -> dict[str, object]:
    """The shape alone tells methods apart, since so many colours cannot."""
    number = list(METHODS).index(key) % len(_METHOD_COLOURS)
    symbol = _METHOD_SYMBOLS[(number + variant) % len(_METHOD_SYMBOLS)]
    return {"color": _METHOD_COLOURS[number], "symbol": symbol, "size": 12}


def error_bars(reports: Sequence[AuditReport]) -> dict[str, object]:
    return {
        "array": [report.upper - report.leakage for report in reports],
        "arrayminus": [report.leakage - report.lower for report in reports],
        "thickness": 1.5,
    }


def rule(
    chart: go.Figure,
    value: float,
    label: str,
    line: Mapping[str, object],
    *,
    across: bool = False,
    side: str = "left",
) -> None:
    """A labelled line over the whole plot. `side` is the label's edge that touches the line.

    Plotly's own `add_vline` takes longer than all the rest of a chart.
    """
    along, free = ("y", "x") if across else ("x", "y")
    span = {f"{along}0": value, f"{along}1": value, f"{free}0": 0, f"{free}1": 1}
    text = {along: value, free: 0 if across else 1, "text": label, "showarrow": False}
    text |= {"xanchor": "left", "yanchor": "bottom"} | {f"{along}anchor": side}
    text |= {"font_color": LIMIT} if line["color"] == LIMIT else {}
    chart.layout.shapes += ({"type": "line", "line": line, f"{free}ref": "paper"} | span,)
    chart.layout.annotations += ({f"{free}ref": "paper"} | text,)


def mark_chance_and_limit(chart: go.Figure, threshold: float | None, *, across: bool) -> None:
    """The labels point away from each other, since a limit can lie close to chance."""
    below, above = ("top", "bottom") if across else ("right", "left")
    rule(chart, 0.5, "Coin toss", {"color": BEFORE, "dash": "dot"}, across=across, side=below)
    if threshold is not None:
        rule(chart, threshold, "Limit", {"color": LIMIT, "dash": "dash"}, across=across, side=above)


def group_sizes(names: list[str], counts: list[int]) -> go.Figure:
    chart = figure("Rows", None, 110 + 45 * len(names))
    chart.add_bar(
        x=counts,
        y=[chart_text(name) for name in names],
        orientation="h",
        marker_color=[group_colour(number) for number in range(len(names))],
        text=[f"{count:,} ({count / sum(counts):.0%})" for count in counts],
        hoverinfo="skip",
    )
    return chart.update_yaxes(type="category", autorange="reversed")


def adversaries(before: AuditReport, after: AuditReport) -> go.Figure:
    chart = figure(f"{GUESS_AXIS}, with 95% intervals", None, 150 + 55 * len(after.by_adversary()))
    sides = (("Before", before, BEFORE, "square"), ("After censoring", after, AFTER, "circle"))
    for name, report, colour, symbol in sides:
        reports = report.by_adversary()
        chart.add_scatter(
            x=[each.leakage for each in reports.values()],
            y=list(reports),
            error_x=error_bars(list(reports.values())),
            name=name,
            mode="markers",
            marker={"color": colour, "size": 12, "symbol": symbol},
            offsetgroup=name,
            orientation="h",
            hovertemplate="%{y}: %{x:.1%}",
        )
    mark_chance_and_limit(chart, after.threshold, across=False)
    chart.update_layout(scattermode="group", scattergap=0.6, legend_y=1.12)
    return chart.update_xaxes(range=[0.47, 1.01], tickformat=".0%").update_yaxes(
        autorange="reversed"
    )


def row_map(
    places: np.ndarray, groups: np.ndarray, names: list[str], method: str, frame: np.ndarray
) -> go.Figure:
    """The axes span the places in `frame`, so that maps with one frame can be compared."""
    low, high = frame.reshape(-1, 2).min(axis=0), frame.reshape(-1, 2).max(axis=0)
    size = (high - low).clip(1e-6)
    chart = figure(f"{method} direction 1", f"{method} direction 2", 400)
    # One trace in a random order, so that no group is drawn over another. The jitter spreads
    # rows that share a place.
    rng = np.random.default_rng(0)
    order = rng.permutation(len(places))
    spread = places + _JITTER * size * rng.normal(size=places.shape)
    colours = np.array([group_colour(number) for number in range(len(names))])
    chart.add_scatter(
        x=spread[order, 0],
        y=spread[order, 1],
        mode="markers",
        marker={
            "color": colours[groups[order]],
            "symbol": groups[order],
            "size": 5,
            "opacity": 0.6,
        },
        hoverinfo="skip",
        showlegend=False,
    )
    for number, name in enumerate(names):
        marker = {"color": colours[number], "symbol": number}
        chart.add_scatter(x=[None], y=[None], name=chart_text(name), mode="markers", marker=marker)
    chart.update_layout(legend_itemsizing="constant")
    across, up = np.c_[low - _MAP_MARGIN * size, high + _MAP_MARGIN * size].tolist()
    chart.update_xaxes(showticklabels=False, range=across)
    return chart.update_yaxes(showticklabels=False, range=up)


def ranked_shares(shares: dict[str, float], title: str, colour: str) -> go.Figure:
    chart = figure(title, None, 90 + 28 * len(shares))
    chart.add_bar(
        x=list(shares.values()),
        y=[chart_text(name) for name in shares],
        orientation="h",
        marker_color=colour,
        texttemplate="%{x:.0%}",
        hoverinfo="skip",
    )
    return chart.update_xaxes(tickformat=".0%").update_yaxes(type="category", autorange="reversed")


def column_leaks(leaks: dict[str, float]) -> go.Figure:
    chart = figure("Guessed right from it alone", None, 110 + 28 * len(leaks))
    chart.add_bar(
        x=[leak - 0.5 for leak in leaks.values()],
        base=0.5,
        y=[chart_text(name) for name in leaks],
        orientation="h",
        marker_color=BEFORE,
        name="Before censoring",
    )
    chart.update_xaxes(range=[0.5, 1.01], tickformat=".0%")
    return chart.update_yaxes(type="category", autorange="reversed")


def proxies(ranked: "Sequence[Proxy]") -> go.Figure:
    chart = figure(f"{GUESS_AXIS}, with 95% intervals", None, 130 + 30 * len(ranked))
    names = [chart_text(proxy.name) for proxy in ranked]
    chart.add_bar(
        x=[proxy.alone.leakage - 0.5 for proxy in ranked],
        error_x=error_bars([proxy.alone for proxy in ranked]),
        base=0.5,
        y=names,
        orientation="h",
        marker_color=BEFORE,
        name="This column alone",
    )
    chart.add_scatter(
        x=[proxy.together and proxy.together.leakage for proxy in ranked],
        y=names,
        marker={"color": GROUPS[3], "size": 10, "symbol": "diamond"},
        mode="lines+markers",
        name="Together with those above",
    )
    chart.update_xaxes(range=[0.5, 1.01], tickformat=".0%")
    return chart.update_yaxes(type="category", autorange="reversed")


def noise_weights(sizes: dict[str, tuple[float, ...]]) -> go.Figure:
    chart = figure("Size of the weight", None, 130 + 34 * len(sizes))
    for number, (name, colour) in enumerate((("Kept, w1", AFTER), ("Noise added, w2", BEFORE))):
        chart.add_bar(
            x=[weights[number] for weights in sizes.values()],
            y=[chart_text(column) for column in sizes],
            orientation="h",
            marker_color=colour,
            name=name,
        )
    return chart.update_yaxes(type="category", autorange="reversed")


def distribution(before: pd.Series, after: pd.Series) -> go.Figure:
    if before.dtype.kind == "m":
        before, after = ((minutes(t) / 60).rename(f"{t.name}, in hours") for t in (before, after))
    sides = (("Before", before, BEFORE), ("After censoring", after, AFTER))
    title = chart_text(before.name)
    if before.dtype.kind in "iufM":
        chart = figure(title, "Share of rows", 340)
        for name, values, colour in sides:
            cells = values.dropna().astype(before.dtype)
            chart.add_histogram(
                x=cells, name=name, marker_color=colour, histnorm="probability", nbinsx=_BINS
            )
        return chart.update_yaxes(tickformat=".0%")

    labels = _shares(before).index[:_MOST_LABELS]
    chart = figure("Share of rows", title, 340)
    for name, values, colour in sides:
        chart.add_bar(
            x=_shares(values).reindex(labels, fill_value=0),
            y=[chart_text(label) for label in labels],
            orientation="h",
            name=name,
            marker_color=colour,
        )
    chart.update_yaxes(type="category", autorange="reversed", dtick=1)
    return chart.update_xaxes(tickformat=".0%")


def _shares(values: pd.Series) -> pd.Series:
    return values.astype("str").fillna("(missing)").value_counts(normalize=True)


def trade_off(places: Places, threshold: float | None) -> go.Figure:
    chart = figure(GUESS_AXIS, chart_text(places.measure), 380)

    def draw(own: list[Place], name: str, **style: Any) -> None:
        chart.add_scatter(
            x=[place.leakage for place in own],
            y=[place.worth for place in own],
            text=[place.title or name for place in own],
            name=name,
            hovertemplate="%{text}<br>guessed right %{x:.1%}<extra></extra>",
            **{"mode": "markers"} | style,
        )

    fits = Counter[str]()
    for line in places.lines:
        key = line[0].method
        fits[key] += 1
        name, dash = (f", fit {fits[key]}", "dot") if fits[key] > 1 else ("", "solid")
        style = {"color": method_marker(key)["color"], "dash": dash}
        draw(line, METHODS[key].title + name, mode="lines", line=style)
    for key, method in METHODS.items():
        if own := [place for place in places.dots if place.method == key]:
            draw(own, method.title, marker=method_marker(key))
    draw([places.uncensored], "Uncensored", marker=UNCENSORED)
    if places.picked:
        draw([places.picked], "Picked", marker=RING)
    mark_chance_and_limit(chart, threshold, across=False)
    chart.update_layout(legend_y=1.1).update_xaxes(tickformat=".0%")
    return chart.update_yaxes(tickformat=".2f")
