"""Maps of the test rows, before and after censoring."""

from pathlib import Path

import numpy as np
import streamlit as st

from fairviz.evaluation.explore.maps import pca_map, write_umaps
from fairviz.runs.results import Point
from fairviz.runs.store import Run
from fairviz.ui.charts import common as charts
from fairviz.ui.shared.drawing import show_chart
from fairviz.ui.shared.live import in_background

_MAP_ROWS = 1_500
_SIDES = ("Before", "After censoring")


def show_maps(run: Run, point: Point) -> None:
    st.subheader("A map of the rows", anchor=False)
    st.caption("Similar rows lie close together. Mixed colours are a good sign, but no proof.")
    method = st.segmented_control(
        "Kind of map",
        ("PCA", "UMAP"),
        default="PCA",
        required=True,
        help="PCA is instant. UMAP shows clusters better, and takes a minute or two.",
    )
    maps = _umaps(run, point) if method == "UMAP" else _pca_maps(run.folder, point.name, point)
    if maps is None:
        return
    groups, names = run.arrays("test")["groups"], run.data().group_names
    for column, side in zip(st.columns(2), _SIDES, strict=True):
        with column:
            st.markdown(f"**{side}**")
            places = maps[side]
            show_chart(charts.row_map(places, groups[: len(places)], names, method), key=side)


def _tables(run: Run, point: Point) -> dict[str, np.ndarray]:
    rows = run.arrays("test")["original"], run.arrays_of(point)["codes"]
    return {side: table[:_MAP_ROWS] for side, table in zip(_SIDES, rows, strict=True)}


@st.cache_resource(max_entries=32, show_spinner=False)
def _pca_maps(folder: Path, name: str, _point: Point) -> dict[str, np.ndarray]:
    return {side: pca_map(rows) for side, rows in _tables(Run(folder), _point).items()}


def _umaps(run: Run, point: Point) -> dict[str, np.ndarray] | None:
    name = f"points/{point.name}-umap"
    if (path := run.folder / f"{name}.safetensors").exists():
        return run.arrays(name)
    in_background(str(path), f"UMAP of {run.name}", lambda: write_umaps(_tables(run, point), path))
    return None
