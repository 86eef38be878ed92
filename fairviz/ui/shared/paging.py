"""Leafing through a run's test rows."""

import numpy as np
import streamlit as st

from fairviz.report.pictures import count_pages, mixed_rows


def choose_page(groups: np.ndarray, count: int, name: str) -> np.ndarray:
    """The rows on the chosen page. A box with another `name` starts at the first page."""
    last = count_pages(groups, count)
    page = st.number_input(f"Page, of {last:,}", 1, last, key=f"page-{name}-{last}", width=140)
    return mixed_rows(groups, count, page - 1)
