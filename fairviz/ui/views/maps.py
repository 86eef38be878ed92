"""Maps of the test rows, before and after censoring."""

import numpy as np
import streamlit as st

from fairviz.explore.maps import pca_map, write_umaps
from fairviz.pipeline.candidates import Candidate
from fairviz.store.runs import stored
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
    sides = [(places, both) for _, both in sorted(maps.items()) for places in both]
    for column, side, (places, both) in zip(st.columns(2), _SIDES, sides, strict=True):
        with column:
            st.markdown(f"**{side}**")
            chart = charts.row_map(places, groups[: len(places)], names, method, frame=both)
            show_chart(chart, key=side)
    if len(maps) == 1:
        st.caption("Both are the same map, so a row moves only if it was changed.")
    else:
        st.caption("The codes have columns of their own, so they have a map of their own.")


def _tables(chosen: Candidate) -> dict[str, np.ndarray]:
    """For each map, the versions of the rows that share it. Sorted by name, before comes first."""
    arrays, before = chosen.arrays(), chosen.run.arrays("test")["original"][:_MAP_ROWS]
    if "restored" in arrays:
        return {"both": np.stack([before, arrays["restored"][:_MAP_ROWS]])}
    return {"before": before[None], "codes": arrays["codes"][None, :_MAP_ROWS]}


@st.cache_resource(max_entries=32, show_spinner=False)
def _pca_maps(run_id: str, name: str, _chosen: Candidate) -> dict[str, np.ndarray]:
    return {key: pca_map(tables) for key, tables in _tables(_chosen).items()}


def _umaps(chosen: Candidate) -> dict[str, np.ndarray] | None:
    run, name = stored(chosen.run), f"points/{chosen.name}-umaps"
    if (path := run.folder / f"{name}.safetensors").exists():
        return run.arrays(name)
    in_background(str(path), f"UMAP of {run.name}", lambda: write_umaps(_tables(chosen), path))
    return None
