"""Censoring new rows on the Download page."""

import tempfile
from pathlib import Path
from typing import Any

import streamlit as st

from fairviz.data.user.columns import Notation
from fairviz.data.user.images import is_album
from fairviz.data.user.reading import Reader
from fairviz.runs.release.exporting import Export
from fairviz.runs.release.keys import keep_key
from fairviz.ui.shared.layout import showing_errors
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.views.upload import choose_notation, choose_sheet, on_disk, table_uploader


def offer_applying(export: Export | None, suffix: str = ".csv") -> None:
    """The new rows get the columns of `export`, unless another model is given."""
    st.subheader("Censor new rows", anchor=False)
    left, right = st.columns(2)
    with left:
        rows = table_uploader("A file with the same columns, in any order", "new-rows")
    label = "A saved model, instead of this run's" if export else "A saved model"
    saved = right.file_uploader(label)
    if not rows or not (saved or export):
        return
    with showing_errors(), on_disk(rows) as source, tempfile.TemporaryDirectory() as folder:
        reader, notation = (
            Reader(source, choose_sheet(source)),
            choose_notation(Notation(None), "apply"),
        )
        if not st.button("Censor these rows", type="primary"):
            return
        as_table = ".csv" if suffix == ".zip" else suffix
        output = Path(folder) / f"censored{'.zip' if is_album(source) else as_table}"
        with st.spinner("Censoring…"):
            cautions = _apply(export, saved, reader, notation, output)
        for caution in cautions:
            st.warning(literal(for_page(caution)), icon=":material/warning:")
        st.download_button(
            "Download the new rows", output.read_bytes(), output.name, on_click="ignore"
        )


def _apply(
    export: Export | None, saved: Any, reader: Reader, notation: Notation, output: Path
) -> list[str]:
    from fairviz.runs.release.applying import apply_model, apply_to_images  # loads torch
    from fairviz.runs.release.model_file import load
    from fairviz.runs.release.run_model import model_of

    options: dict[str, Any] = {"as_codes": bool(export and export.as_codes)}
    if export and not saved:
        model, data = model_of(export.run, export.point), export.run.data()
        model = model.carrying(data.target) if export.with_target and data.target else model
        options |= {"id_column": data.id_column, "key": keep_key(export.run.key_path)}
    else:
        with on_disk(saved) as path:
            model = load(path)
    if is_album(reader.path):
        return apply_to_images(model, reader.path, output)
    return apply_model(model, reader, output, notation, **options)
