"""Buttons that save a chart as a picture and open it full screen. Plotly has its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

import streamlit as st

from fairviz.ui.shared.drawing import picture_name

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


@contextmanager
def with_tools(key: str) -> Iterator[None]:
    """For one element that is drawn in HTML."""
    with st.container(key=f"chart-frame-{key}", gap=None):
        _mount(key=f"chart-tools-{key}", data=picture_name())
        yield
