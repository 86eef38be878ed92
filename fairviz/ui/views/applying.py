"""Censoring new rows on the Download page."""

import tempfile
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from fairviz.data.reading.albums import is_album
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.grid import name_key
from fairviz.data.reading.reader import Reader
from fairviz.evaluation import wording
from fairviz.model.keys import read_key
from fairviz.pipeline.download import Export
from fairviz.ui.shared.layout import showing_errors
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.verdict import verdict_box
from fairviz.ui.views.download import offer_names
from fairviz.ui.views.upload import choose_notation, choose_sheet, on_disk, table_uploader

if TYPE_CHECKING:
    from fairviz.model.model import Model

_KEY_HELP = "From “Download the key” or --key. Without it, the key kept on this computer is used."


def offer_applying(export: Export | None, suffix: str = ".csv") -> None:
    """The new rows get the columns of `export`, unless another model is given."""
    st.subheader("Censor new rows", anchor=False)
    left, right = st.columns(2)
    with left:
        rows = table_uploader("A file with the same columns, in any order", "new-rows")
    label = "A saved model, instead of this run's" if export else "A saved model"
    saved = right.file_uploader(label)
    key_file = right.file_uploader("Its key", help=_KEY_HELP) if saved else None
    if not rows or not (saved or export):
        return
    with showing_errors(), on_disk(rows) as source, tempfile.TemporaryDirectory() as folder:
        reader, notation = (
            Reader(source, choose_sheet(source)),
            choose_notation(Notation(None), "apply"),
        )
        model, key = _saved(saved, key_file) if saved or not export else _own(export)
        id_column = _choose_id(model, reader) if saved and not is_album(source) else None
        shrink = is_album(source) and _accepts_shrinking(model)
        if not st.button("Censor these rows", type="primary"):
            return
        as_table = ".csv" if suffix == ".zip" else suffix
        output = Path(folder) / f"censored{'.zip' if is_album(source) else as_table}"
        with st.spinner("Censoring…"):
            from fairviz.pipeline.apply import apply_model, apply_to_images  # loads torch

            if is_album(source):
                applied = apply_to_images(model, source, output, key=key, shrink=shrink)
            else:
                as_codes = bool(export and export.form.as_codes)
                applied = apply_model(
                    model, reader, output, notation, as_codes=as_codes, id_column=id_column, key=key
                )
        if report := applied.audit:
            st.caption(f"Audited on {report.rows:,} of the new rows.")
            line = wording.verdict_line(report, applied.attribute)
            details = wording.verdict_details(report, applied.attribute)
            verdict_box(applied.verdict, line, details)
        for caution in applied.notes:
            st.warning(literal(for_page(caution)), icon=":material/warning:")
        st.download_button(
            "Download the new rows", output.read_bytes(), output.name, on_click="ignore"
        )
        offer_names(output)


def _own(export: Export) -> "tuple[Model, bytes]":
    model, run = export.candidate.model(), export.candidate.run
    target = run.data().target
    return model.carrying(target) if export.form.with_target and target else model, run.key()


def _saved(model_file: Any, key_file: Any) -> "tuple[Model, bytes | None]":
    from fairviz.store.model_file import load  # loads torch

    with on_disk(model_file) as path:
        model = load(path)
    if not key_file:
        return model, None
    with on_disk(key_file) as path:
        return model, read_key(path)


def _accepts_shrinking(model: "Model") -> bool:
    if not model.layout.image_shape:
        return False
    height, width, _ = model.layout.image_shape
    return st.checkbox(f"Shrink larger images to {width} × {height} pixels")


def _choose_id(model: "Model", reader: Reader) -> str | None:
    """At first the one that the model was made with."""
    with closing(reader.chunks()) as chunks:
        names = list(next(chunks))
    remembered = name_key(model.layout.id_column or "")
    place = next((n for n, name in enumerate(names) if name_key(name) == remembered), None)
    chosen: str | None = st.selectbox(
        "Give the same answer to the same",
        names,
        place,
        placeholder="Row, by its contents",
        help="The column that names each row's person.",
        width=320,
    )
    return chosen
