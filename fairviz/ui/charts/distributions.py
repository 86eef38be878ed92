"""One column's values, before and after censoring."""

import pandas as pd
import plotly.graph_objects as go

from fairviz.data.reading.times import minutes
from fairviz.ui.charts import common as charts
from fairviz.ui.shared.text import chart_text

_MOST_LABELS = 15
_BINS = 25


def distribution(before: pd.Series, after: pd.Series) -> go.Figure:
    if before.dtype.kind == "m":
        before, after = ((minutes(t) / 60).rename(f"{t.name}, in hours") for t in (before, after))
    sides = (("Before", before, charts.BEFORE), ("After censoring", after, charts.AFTER))
    title = chart_text(before.name)
    if before.dtype.kind in "iufM":
        chart = charts.figure(title, "Share of rows", 340)
        for name, values, colour in sides:
            cells = values.dropna().astype(before.dtype)
            chart.add_histogram(
                x=cells, name=name, marker_color=colour, histnorm="probability", nbinsx=_BINS
            )
        return chart.update_yaxes(tickformat=".0%")

    labels = _shares(before).index[:_MOST_LABELS]
    chart = charts.figure("Share of rows", title, 340)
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
