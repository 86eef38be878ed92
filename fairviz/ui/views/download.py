"""Handing over the censored data and the model."""

from dataclasses import replace
from pathlib import Path

import streamlit as st

from fairviz.censors.registry import METHODS
from fairviz.data.reading.arrays import ARRAYS
from fairviz.data.uploads import style_of
from fairviz.model.keys import key_file
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.choice import Choice
from fairviz.pipeline.download import Export
from fairviz.pipeline.renaming import names_path
from fairviz.store.runs import stored
from fairviz.store.spec import Form
from fairviz.ui.shared.live import offer_job
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.verdict import show_verdict

_FORMATS = {".zip": "Images, zipped", ".npy": "NumPy", ".npz": "NumPy, named"}
_FORMATS |= {".csv": "CSV", ".xlsx": "Excel", ".parquet": "Parquet"}
_NEW_RELEASE = "This file is a new release, so it has a verdict of its own."
_FORMS = ("The data, in its own columns and units", "The codes")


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
        label = literal(f"Add {data.target}, uncensored")
        with_target = bool(data.target) and extras.checkbox(label)
        marked = extras.checkbox("Mark the training rows", own.marks_training)
    shuffled = extras.checkbox("Shuffle the rows", bool(own.is_shuffled))
    return Export(chosen, Form(as_codes, with_target, marked, shuffled)), suffix


def show_verdict_on(export: Export, choice: Choice) -> None:
    """The page has one verdict: that of the file which it offers."""
    if not export.is_new_release:
        show_verdict(choice)
    elif (written := export.written()) and written.audit:
        show_verdict(replace(choice, file_audit=written.audit), _NEW_RELEASE)
    else:
        st.info(f"{_NEW_RELEASE} Prepare the file to see it.", icon=":material/info:")
    if caveat := choice.account.caveat:  # too important to stay folded where the file is taken
        st.caption(literal(caveat))


def offer_data(export: Export, suffix: str) -> None:
    run = stored(export.candidate.run)
    written, path = export.written(), run.folder / f"{export.stem}{suffix}"
    if not (written and path.exists()):
        need = "It holds the very rows that the other pages show, and that the verdict is on."
        if export.is_new_release:
            need = "It will be attacked afresh, with everything that it holds."
        title = f"Exporting {run.name}"
        offer_job(str(path), title, lambda: export.write(path), need, "Prepare the file")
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
