"""Censoring new rows on the Download page."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from fairviz.data.user.columns import Notation
from fairviz.data.user.images import is_album
from fairviz.data.user.reading import Reader
from fairviz.runs.release.exporting import Export
from fairviz.ui.shared.layout import showing_errors
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.verdict import verdict_box
from fairviz.ui.views.upload import choose_notation, choose_sheet, on_disk, table_uploader

if TYPE_CHECKING:
    from fairviz.runs.release.applying import Applied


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
            applied = _apply(export, saved, reader, notation, output)
        for line in applied.verdict_lines:
            verdict_box(applied.verdict, line, "", [])
        for caution in applied.notes:
            st.warning(literal(for_page(caution)), icon=":material/warning:")
        st.download_button(
            "Download the new rows", output.read_bytes(), output.name, on_click="ignore"
        )


def _apply(
    export: Export | None, saved: Any, reader: Reader, notation: Notation, output: Path
) -> "Applied":
    from fairviz.runs.release.applying import apply_model, apply_to_images  # loads torch
    from fairviz.runs.release.model_file import load

    options: dict[str, Any] = {"as_codes": bool(export and export.form.as_codes)}
    if export and not saved:
        model, run = export.candidate.model(), export.candidate.run
        target = run.data().target
        model = model.carrying(target) if export.form.with_target and target else model
        options |= {"id_column": run.data().id_column, "key": run.key()}
    else:
        with on_disk(saved) as path:
            model = load(path)
    if is_album(reader.path):
        return apply_to_images(model, reader.path, output)
    return apply_model(model, reader, output, notation, **options)
