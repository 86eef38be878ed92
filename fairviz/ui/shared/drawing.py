"""Putting charts and pictures on a page."""

import plotly.graph_objects as go
import streamlit as st
from PIL import Image

from fairviz.report.html import part
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import view

_UNUSED_TOOLS = ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "autoScale2d", "resetScale2d"]
# A saved picture cannot load the page's font, and labels that were measured in it would not fit.
_FONT = "Arial, sans-serif"


def picture_name() -> str:
    return f"fairviz-{view().page.lower()}"


def show_chart(chart: go.Figure, key: str | None = None) -> None:
    """Its toolbar saves it as a picture, and opens it full screen."""
    picture = {"filename": picture_name(), "scale": 2}
    config = {"modeBarButtonsToRemove": _UNUSED_TOOLS, "toImageButtonOptions": picture}
    st.plotly_chart(chart.update_layout(font_family=_FONT), key=key, config=config)


def show_part(name: str, *arguments: object) -> None:
    """Something that the reports draw too."""
    st.html(part("styles") + part(name, *arguments))


def show_strip(label: str, picture: Image.Image) -> None:
    left, right = st.columns([1, 7], vertical_alignment="center")
    left.markdown(literal(label))
    right.image(picture, width="stretch", output_format="PNG")
