"""The Download page: the censored data, the model, and censoring new rows."""

import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from fairviz.censors.registry import METHODS
from fairviz.data.reading.albums import is_album
from fairviz.data.reading.arrays import ARRAYS
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.grid import name_key
from fairviz.data.reading.reader import Reader
from fairviz.data.uploads import style_of
from fairviz.model.keys import key_file, read_key
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.choice import Choice
from fairviz.pipeline.download import Export
from fairviz.pipeline.release import names_path
from fairviz.report.account import Account
from fairviz.store.figures import DataSummary
from fairviz.store.runs import stored
from fairviz.store.spec import Form
from fairviz.ui.shared.layout import showing_errors
from fairviz.ui.shared.live import offer_job
from fairviz.ui.shared.result_choice import show_verdict, verdict_box
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.views.upload import choose_notation, choose_sheet, on_disk, table_uploader

if TYPE_CHECKING:
    from fairviz.model.model import Model

_FORMATS = {".zip": "Images, zipped", ".npy": "NumPy", ".npz": "NumPy, named"}
_FORMATS |= {".csv": "CSV", ".xlsx": "Excel", ".parquet": "Parquet"}
_NEW_RELEASE = "This file is a new release, so it has a verdict of its own."
_FORMS = ("The data, in its own columns and units", "The codes")

_KEY_HELP = "From “Download the key” or --key. Without it, the key kept on this computer is used."


def choose_export(choice: Choice) -> tuple[Export, str]:
    """Also the file's suffix."""
    chosen, data = choice.chosen, choice.data
    run, own = chosen.run, Export.of(chosen).form
    st.subheader("The censored data", anchor=False)
    form, kind, extras = st.columns([2, 1, 2])
    forms: tuple[str, ...] = _FORMS
    if METHODS[chosen.fit.method].returns_table or chosen.figures.kept is None:
        forms = _FORMS[:1] if chosen.figures.changes else _FORMS[1:]
    if chosen.fit.texts:
        forms = _FORMS[:1]
    has_choice = len(forms) > 1
    what = form.radio("What to download", forms, int(own.as_codes and has_choice))
    as_codes = what == _FORMS[1] if has_choice else own.as_codes
    is_workbook = style_of(run.spec.data.source) is not None
    suffixes = [".xlsx", ".csv", ".parquet"] if is_workbook else [".csv", ".xlsx", ".parquet"]
    if data.kind == "images" and run.spec.data.roles and not as_codes:
        suffixes.insert(0, ".zip")
    elif data.title.lower().endswith(ARRAYS):
        is_one_array = data.title.lower().endswith(".npy") and not data.carried
        suffixes = [*(ARRAYS if is_one_array else [".npz"]), *suffixes]
    first = suffixes.index(".npz") if suffixes[0] == ".npy" and own.marks_training else 0
    suffix = kind.radio("Format", suffixes, first, format_func=_FORMATS.__getitem__)
    if suffix == ".zip":
        renamed = extras.checkbox("Give the images new names", bool(own.is_shuffled))
        return Export(chosen, replace(own, as_codes=False, is_shuffled=renamed)), suffix
    with_target = marked = False
    if suffix != ".npy":  # which has no room for another column
        with extras:
            with_target = asks_for_target(data)
        marked = extras.checkbox("Mark the training rows", own.marks_training)
    shuffled = extras.checkbox("Shuffle the rows", bool(own.is_shuffled))
    return Export(chosen, Form(as_codes, with_target, marked, shuffled)), suffix


def asks_for_target(data: DataSummary) -> bool:
    """Whether the user wants the outcome in a file that lacks it."""
    is_absent = data.target is not None and data.target not in data.carried
    return is_absent and st.checkbox(literal(f"Add {data.target}, uncensored"))


def show_verdict_on(export: Export, choice: Choice) -> None:
    """The page has one verdict: that of the file which it offers."""
    if not export.is_new_release:
        show_verdict(choice)
    elif (written := export.written()) and written.audit:
        show_verdict(replace(choice, file_audit=written.audit), _NEW_RELEASE)
    else:
        st.info(f"{_NEW_RELEASE} Prepare the file to see it.", icon=":material/info:")
    if caveat := Account.of(choice).caveat:  # too important to stay folded where the file is taken
        st.caption(literal(caveat))


def offer_data(export: Export, suffix: str) -> None:
    run = stored(export.candidate.run)
    written, path = export.written(), run.folder / f"{export.stem}{suffix}"
    if not (written and path.exists()):
        need = "It holds the very rows that the other pages show, and that the verdict is on."
        if export.is_new_release:
            need = "It will be attacked afresh, with everything that it holds."
        title = f"Exporting {run.name}"
        offer_job(
            str(path),
            title,
            lambda: export.write(path),
            need,
            "Prepare the file",
            is_short=not export.is_new_release,
        )
        return
    order = "a random" if export.form.is_shuffled else "their original"
    if suffix != ".zip":
        st.caption(f"The rows are in {order} order, without the protected columns.")
    for caution in [*written.cautions, *export.cautions_on_others()]:
        st.warning(literal(for_page(caution)), icon=":material/warning:")
    st.download_button(
        "Download the data", path.read_bytes, f"censored{suffix}", on_click="ignore", type="primary"
    )
    offer_names(path)


def offer_names(output: Path) -> None:
    """If the images in this file were given new names."""
    if (path := names_path(output)).exists():
        label, key = "Download the old and new names", f"names-{output.name}"
        name = names_path(output.with_stem("censored")).name
        st.download_button(label, path.read_bytes(), name, key=key, on_click="ignore")
        st.caption("The new names say nothing. Keep this list to yourself.")


def offer_model(chosen: Candidate) -> None:
    st.subheader("The model", anchor=False)
    st.markdown(
        "One file that censors new rows in the same way. Keep it to yourself: it tells its holder "
        "how the rows were changed."
    )

    def content() -> bytes:
        from fairviz.store.model_file import to_bytes  # loads torch

        return to_bytes(chosen.model())

    st.download_button("Download the model", content, "model.fairviz", on_click="ignore")
    st.markdown(
        "With the secret key, the model gives the same answers on another computer. The key is "
        "not in the model. Never share it."
    )
    key = key_file(chosen.run.key())
    st.download_button("Download the key", key, "fairviz.key", on_click="ignore")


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
        shuffle = not is_album(source) and st.checkbox("Shuffle the new rows")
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
                    model,
                    reader,
                    output,
                    notation,
                    as_codes=as_codes,
                    id_column=id_column,
                    key=key,
                    shuffle=shuffle,
                )
        if check := applied.check:
            verdict_box(check.verdict, check.headline, check.details)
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
