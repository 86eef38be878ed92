"""Adding a file, and saying how its values are written."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import streamlit as st

from fairviz.data.reading import limits, reader, workbook
from fairviz.data.reading.columns import Notation
from fairviz.data.uploads import Upload
from fairviz.ui.shared.layout import go_to, showing_errors

_DECIMALS = {None: "Work it out", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_LOOK_MISSING = ("NA", "N/A", "null", "?", "-")
_WITH_GROUPS_BESIDE = {
    ".npy": "a second file, with a row for each of these",
    ".npz": "a second file with a row for each of these, unless they are in this one",
    ".zip": "a table of file names and groups, unless subfolders or a table in the zip give them",
}
_ORDERS = {None: "Work it out", True: "Day first: 31/12/2024", False: "Month first: 12/31/2024"}


def table_uploader(label: str, key: str) -> Any:
    return st.file_uploader(
        label,
        [suffix[1:] for suffix in (*reader.SUFFIXES, ".zip", *reader.OTHER_SPREADSHEETS)],
        key=key,
        help=f"Up to {limits.MOST_ROWS:,} rows and {limits.MOST_COLUMNS:,} columns, or a zip of "
        f"{limits.MOST_IMAGES:,} images, which are scaled to about 32 × 32. "
        "The file stays on this computer.",
    )


@contextmanager
def on_disk(uploaded: Any) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / Path(uploaded.name).name
        path.write_bytes(uploaded.getbuffer())
        yield path


def choose_sheet(path: Path) -> str | None:
    names = workbook.sheet_names(path) if path.suffix.lower() in reader.EXCEL else []
    if len(names) < 2:
        return None
    return st.selectbox("Which sheet?", names, index=None) or st.stop()


def choose_notation(current: Notation, key: str) -> Notation:
    left, right = st.columns(2, gap="large")
    decimal, order = (
        column.selectbox(
            label, list(names.values()), list(names).index(value), key=f"{key}-{label}"
        )
        for column, label, names, value in (
            (left, "Decimal mark", _DECIMALS, current.decimal),
            (right, "Dates", _ORDERS, current.day_first),
        )
    )
    labels = st.multiselect(
        "Labels that only look missing",
        dict.fromkeys([*_LOOK_MISSING, *current.not_missing]),
        current.not_missing,
        accept_new_options=True,
        placeholder="None",
        help="Such as NA for North America. Otherwise these count as empty cells.",
        key=f"{key}-not-missing",
    )
    return Notation(
        next(mark for mark, name in _DECIMALS.items() if name == decimal),
        next(first for first, name in _ORDERS.items() if name == order),
        tuple(labels),
    )


def offer_upload(page: str) -> None:
    """`page` is opened on the file once it is read."""
    generation = st.session_state.get("uploads", 0)
    box = st.expander("Use your own file", icon=":material/upload:", key=f"upload-{generation}")
    with box, showing_errors():
        label = "A table (CSV, Excel, Parquet, JSON Lines), embeddings (NumPy) or a zip of images"
        if not (uploaded := table_uploader(label, f"file-{generation}")):
            return
        with ExitStack() as files:
            path, groups = files.enter_context(on_disk(uploaded)), None
            if path.suffix.lower() in _WITH_GROUPS_BESIDE:
                label = _WITH_GROUPS_BESIDE[path.suffix.lower()]
                if second := table_uploader(f"The groups: {label}", f"groups-{generation}"):
                    groups = files.enter_context(on_disk(second))
                elif path.suffix.lower() == ".npy" or not st.button("Go on without a second file"):
                    return
            sheet = choose_sheet(path)
            with st.spinner("Reading the file…"):
                upload = Upload.add(path, sheet, groups)
        st.session_state["uploads"] = generation + 1  # empties and closes the uploader
        go_to(page, data=upload.source, run=None, protected=None)
