"""Streamlit widgets and Plotly figures that the pages share."""

from fairviz.ui.imports import import_in_turn

import_in_turn()
