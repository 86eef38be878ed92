"""Maps of the test rows, before and after censoring."""

import numpy as np
import streamlit as st

from fairviz.evaluation.explore.maps import pca_map, write_umaps
from fairviz.runs.choosing.candidates import Candidate
from fairviz.runs.store import stored
from fairviz.ui.charts import common as charts
from fairviz.ui.shared.drawing import show_chart
from fairviz.ui.shared.live import in_background

_MAP_ROWS = 1_500
_SIDES = ("Before", "After censoring")


def show_maps(chosen: Candidate) -> None:
    run = chosen.run
    st.subheader("A map of the rows", anchor=False)
    st.caption("Similar rows lie close together. Mixed colours are a good sign, but no proof.")
    method = st.segmented_control(
        "Kind of map",
        ("PCA", "UMAP"),
        default="PCA",
        required=True,
        help="PCA is instant. UMAP shows clusters better, and takes a minute or two.",
    )
    maps = _umaps(chosen) if method == "UMAP" else _pca_maps(run.id, chosen.name, chosen)
    if maps is None:
        return
    groups, names = run.arrays("test")["groups"], run.data().group_names
    for column, side in zip(st.columns(2), _SIDES, strict=True):
        with column:
            st.markdown(f"**{side}**")
            places = maps[side]
            show_chart(charts.row_map(places, groups[: len(places)], names, method), key=side)


def _tables(chosen: Candidate) -> dict[str, np.ndarray]:
    arrays = chosen.arrays()
    rows = chosen.run.arrays("test")["original"], arrays.get("restored", arrays.get("codes"))
    return {
        side: table[:_MAP_ROWS]
        for side, table in zip(_SIDES, rows, strict=True)
        if table is not None
    }


@st.cache_resource(max_entries=32, show_spinner=False)
def _pca_maps(run_id: str, name: str, _chosen: Candidate) -> dict[str, np.ndarray]:
    return {side: pca_map(rows) for side, rows in _tables(_chosen).items()}


def _umaps(chosen: Candidate) -> dict[str, np.ndarray] | None:
    run, name = stored(chosen.run), f"points/{chosen.name}-umap"
    if (path := run.folder / f"{name}.safetensors").exists():
        return run.arrays(name)
    in_background(str(path), f"UMAP of {run.name}", lambda: write_umaps(_tables(chosen), path))
    return None
