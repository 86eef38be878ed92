"""Putting charts and pictures on a page, with buttons to save them and to open them full screen."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

import plotly.graph_objects as go
import streamlit as st
from PIL import Image

from fairviz.report.charts import titled
from fairviz.report.html import part
from fairviz.ui.shared.text import literal

_UNUSED_TOOLS = ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "autoScale2d", "resetScale2d"]
# A saved picture cannot load the page's font, and labels that were measured in it would not fit.
_FONT = "Arial, sans-serif"
_LONGEST_NAME = 80

_MARKUP = '<div class="chart-tools"><button>Save picture</button><button>Full screen</button></div>'
_STYLE = """
.chart-tools { position: absolute; right: 0; top: -4px; z-index: 1; opacity: 0 }
.chart-tools button { border: 0; padding: 0 6px; font-size: 12px; color: inherit }
.chart-tools button { background: var(--st-background-color) }
[class*=st-key-chart-frame]:hover .chart-tools, .chart-tools:focus-within { opacity: 0.85 }
[class*=st-key-chart-frame]:fullscreen { padding: 3rem; overflow: auto; background: var(--page) }
"""
_SCRIPT = files(__package__).joinpath("chart_tools.js").read_text(encoding="utf-8")

_mount = st.components.v2.component(
    "fairviz_chart_tools", html=_MARKUP, css=_STYLE, js=_SCRIPT, isolate_styles=False
)


def picture_name(title: str) -> str:
    return "-".join(["fairviz", *re.findall(r"\w+", title.lower())])[:_LONGEST_NAME]


def show_chart(chart: go.Figure, title: str, key: str = "", *, has_heading: bool = True) -> None:
    """Its toolbar saves it as a picture, and opens it full screen.

    Under a heading, the title shows only in the saved picture.
    """
    name = picture_name(title)
    picture = {"filename": name, "scale": 2}
    config = {"modeBarButtonsToRemove": _UNUSED_TOOLS, "toImageButtonOptions": picture}
    chart = titled(chart, title).update_layout(font_family=_FONT)
    with st.container(key=f"{'headed' if has_heading else 'titled'}-{name}-{key}"):
        st.plotly_chart(chart, key=f"{name}-{key}", config=config)


def show_part(name: str, *arguments: object) -> None:
    """Something that the reports draw too."""
    st.html(part("styles") + part(name, *arguments))


def show_strip(label: str, picture: Image.Image) -> None:
    left, right = st.columns([1, 7], vertical_alignment="center")
    left.markdown(literal(label))
    right.image(picture, width="stretch", output_format="PNG")


@contextmanager
def with_tools(title: str, key: str) -> Iterator[None]:
    """For one element that is drawn in HTML."""
    with st.container(key=f"chart-frame-{key}", gap=None):
        _mount(key=f"chart-tools-{key}", data={"title": title, "filename": picture_name(title)})
        yield
