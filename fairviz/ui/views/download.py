"""Handing over the censored data and the model."""

from dataclasses import replace

import streamlit as st

from fairviz.data.user.arrays import ARRAYS
from fairviz.evaluation.wording import range_in_100
from fairviz.runs.choosing.choice import Choice
from fairviz.runs.release.exporting import Export
from fairviz.runs.release.keys import keep_key
from fairviz.runs.results import LEFT_ALONE, Point
from fairviz.runs.store import Run
from fairviz.ui.shared.live import offer_job
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.verdict import verdict_box

_FORMATS = {".zip": "Images, zipped", ".npy": "NumPy", ".npz": "NumPy, named"}
_FORMATS |= {".csv": "CSV", ".parquet": "Parquet"}
_FORMS = ("The data, in its own columns and units", "The codes")


def choose_export(choice: Choice) -> tuple[Export, str]:
    """Also the file's suffix."""
    run, point, data = choice.chosen.run, choice.chosen.point, choice.data
    st.subheader("The censored data", anchor=False)
    form, kind, extras = st.columns([2, 1, 2])
    forms = _FORMS if point.test.kept is not None else _FORMS[1:]
    advice = (
        "The codes are the same table as numbers."
        if point.test.changes
        else "The codes keep the most."
    )
    as_codes = form.radio("What to download", forms, help=advice) == _FORMS[1]
    suffixes = [".csv", ".parquet"]
    if data.kind == "images" and run.spec.data.roles and not as_codes:
        suffixes.insert(0, ".zip")
    elif data.title.lower().endswith(ARRAYS):
        suffixes = [*(ARRAYS if data.title.lower().endswith(".npy") else [".npz"]), *suffixes]
    suffix = kind.radio("Format", suffixes, format_func=_FORMATS.__getitem__)
    if suffix == ".zip":
        return Export(run, point), suffix
    with_target = bool(data.target) and extras.checkbox(literal(f"Add {data.target}, uncensored"))
    marked = extras.checkbox("Mark the training rows")
    shuffled = extras.checkbox("Shuffle the rows", help="For a file that is sorted by group.")
    return Export(run, point, as_codes, with_target, marked, shuffled), suffix


def offer_data(choice: Choice, export: Export, suffix: str) -> None:
    run, point = export.run, export.point
    findings, path = export.findings(), export.path(suffix)
    if not (findings and path.exists()):
        need = "The file is attacked afresh, so that its verdict covers everything that it holds."
        offer_job(
            str(path), f"Exporting {run.name}", lambda: export.write(path), need, "Prepare the file"
        )
        return
    written = replace(choice, file_audit=findings.audit)
    report, account = written.report, written.account
    verdict_box(report.verdict, f"This file: {account.headline}", "", account.attribute_lines)
    parts = "the worse of its test rows and the rows that the censor was trained on"
    st.caption(
        f"Measured on this file: {range_in_100(report)} right guesses in 100, "
        f"{'on all of its rows' if point.label == LEFT_ALONE else parts}. The rows are in "
        f"{'a random' if export.shuffled else 'their original'} order, "
        "without the protected columns."
    )
    for caution in [*findings.cautions, *export.cautions_on_others()]:
        st.warning(literal(for_page(caution)), icon=":material/warning:")
    st.download_button(
        "Download the data", path.read_bytes, f"censored{suffix}", on_click="ignore", type="primary"
    )


def offer_model(run: Run, point: Point) -> None:
    st.subheader("The model", anchor=False)
    st.markdown(
        "One file that censors new rows in the same way. Keep it to yourself: it tells its holder "
        "how the rows were changed."
    )

    def content() -> bytes:
        from fairviz.runs.release.run_model import model_file_of  # loads torch

        return model_file_of(run, point)

    st.download_button("Download the model", content, "model.fairviz", on_click="ignore")
    if column := run.data().id_column:
        st.markdown(
            literal(
                f"With the secret key and “{column}”, the command line gives each person the "
                "answer that they got here. The key is not in the model. Never share it."
            )
        )
        key = keep_key(run.key_path)
        st.download_button("Download the key", key, "fairviz.key", on_click="ignore")
