"""How texts flow from the old topics to the new."""

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from fairviz.explore.regrouping import Regrouping
from fairviz.ui.charts.common import AFTER, BEFORE, figure, group_colour
from fairviz.ui.shared.text import chart_text

_LINE_HEIGHT, _LEAST_HEIGHT = 26, 380


def topic_flow(found: Regrouping, group_names: list[str]) -> go.Figure:
    """Bands have their group's colour, so a topic that follows the attribute has one colour."""
    assert found.after
    old, new = found.before.rows, found.after.rows
    names = [*map(chart_text, group_names), "not known"]  # the last is for the group -1
    colours = [*map(group_colour, range(len(group_names))), BEFORE]
    chart = figure(None, None, max(_LEAST_HEIGHT, 90 + _LINE_HEIGHT * max(len(old), len(new))))
    chart.add_sankey(
        arrangement="fixed",
        valueformat=",",
        textfont={"size": 13, "weight": 600, "shadow": "none"},
        node={
            "label": [chart_text(row.name) for row in [*old, *new]],
            "color": [BEFORE] * len(old) + [AFTER] * len(new),
            "pad": 8,
            "thickness": 14,
            "line": {"width": 0},
            "hovertemplate": "%{label}: %{value} texts<extra></extra>",
        },
        link={
            "source": [flow.before for flow in found.flows],
            "target": [len(old) + flow.after for flow in found.flows],
            "value": [flow.size for flow in found.flows],
            "label": [names[flow.group] for flow in found.flows],
            "color": [_faint(colours[flow.group]) for flow in found.flows],
            "hovertemplate": "%{source.label} → %{target.label}<br>"
            "%{label}: %{value} texts<extra></extra>",
        },
    )
    # A Sankey chart has no legend of its own.
    for group in sorted({flow.group for flow in found.flows}):
        marker = {"color": colours[group], "symbol": "square", "size": 12}
        chart.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=names[group])
    for x, title in enumerate(["Uncensored", "Censored"]):
        place = {"x": x, "y": 1, "xref": "paper", "yref": "paper", "yanchor": "bottom"}
        chart.add_annotation(place, text=f"<b>{title}</b>", showarrow=False)
    legend = {"x": 0.5, "xanchor": "center", "y": 1, "itemclick": False, "itemdoubleclick": False}
    return chart.update_layout(xaxis_visible=False, yaxis_visible=False, legend=legend)


def _faint(colour: str) -> str:
    red, green, blue = hex_to_rgb(colour)
    return f"rgba({red}, {green}, {blue}, 0.33)"
