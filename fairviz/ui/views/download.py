"""Handing over the censored data and the model, and applying a model to new rows."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from fairviz.data.user.columns import Notation
from fairviz.data.user.reading import Reader
from fairviz.evaluation.wording import range_in_100
from fairviz.runs.choosing.decision import Decision
from fairviz.runs.release.exporting import Export
from fairviz.runs.release.keys import keep_key
from fairviz.runs.results import LEFT_ALONE, Point
from fairviz.runs.store import Run
from fairviz.ui.shared.layout import showing_errors
from fairviz.ui.shared.live import offer_job
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.verdict import verdict_box
from fairviz.ui.views.upload import choose_notation, choose_sheet, on_disk, table_uploader

_SUFFIXES = {"CSV": ".csv", "Parquet": ".parquet"}
_FORMS = ("The table, in its own columns and units", "The codes")


def offer_data(decision: Decision) -> tuple[bool, str]:
    """Returns whether the codes were chosen, and the file's suffix."""
    run, point, data = decision.chosen.run, decision.chosen.point, decision.data
    st.subheader("The censored data", anchor=False)
    form, kind, extras = st.columns([2, 1, 2])
    forms = _FORMS if point.test.kept is not None else _FORMS[1:]
    advice = (
        "The codes are the same table as numbers."
        if point.test.changes
        else "The codes keep the most."
    )
    as_codes = form.radio("What to download", forms, help=advice) == _FORMS[1]
    suffix = _SUFFIXES[kind.radio("Format", _SUFFIXES)]
    with_target = bool(data.target) and extras.checkbox(literal(f"Add {data.target}, uncensored"))
    marked = extras.checkbox("Mark the training rows")
    export = Export(run, point, as_codes, with_target, marked)

    findings, path = export.findings(), export.path(suffix)
    if not (findings and path.exists()):
        need = "The file is attacked afresh, so that its verdict covers everything that it holds."
        offer_job(
            str(path), f"Exporting {run.name}", lambda: export.write(path), need, "Prepare the file"
        )
        return as_codes, suffix
    written = replace(decision, file_audit=findings.audit)
    report, account = written.report, written.account
    verdict_box(report.verdict, f"This file: {account.headline}", "", account.attribute_lines)
    parts = "the worse of its test rows and the rows that the censor was trained on"
    st.caption(
        f"Measured on this file: {range_in_100(report)} right guesses in 100, "
        f"{'on all of its rows' if point.label == LEFT_ALONE else parts}. The rows are in their "
        "original order, without the protected columns."
    )
    for caution in [*findings.cautions, *export.cautions_on_others()]:
        st.warning(literal(caution), icon=":material/warning:")
    st.download_button(
        "Download the data", path.read_bytes, f"censored{suffix}", on_click="ignore", type="primary"
    )
    return as_codes, suffix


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


def offer_applying(
    result: tuple[Run, Point] | None, as_codes: bool = False, suffix: str = ".csv"
) -> None:
    st.subheader("Censor new rows", anchor=False)
    left, right = st.columns(2)
    with left:
        rows = table_uploader("A file with the same columns, in any order", "new-rows")
    label = "A saved model, instead of this run's" if result else "A saved model"
    saved = right.file_uploader(label)
    if not rows or not (saved or result):
        return
    with showing_errors(), on_disk(rows) as source:
        sheet, notation = choose_sheet(source), choose_notation(Notation(None), "apply")
        if not st.button("Censor these rows", type="primary"):
            return
        with st.spinner("Censoring…"), tempfile.TemporaryDirectory() as folder:
            from fairviz.runs.release.applying import apply_model  # loads torch
            from fairviz.runs.release.model_file import load
            from fairviz.runs.release.run_model import model_of

            keying: dict[str, Any] = {}
            if result and not saved:
                run, point = result
                model = model_of(run, point)
                keying = {"id_column": run.data().id_column, "key": keep_key(run.key_path)}
            else:
                with on_disk(saved) as path:
                    model = load(path)
            output = Path(folder) / f"censored{suffix}"
            cautions = apply_model(
                model, Reader(source, sheet), output, notation, as_codes=as_codes, **keying
            )
            content = output.read_bytes()
        for caution in cautions:
            st.warning(literal(caution), icon=":material/warning:")
        st.caption("These rows have not been audited. The verdict holds if they are like the old.")
        st.download_button("Download the new rows", content, output.name, on_click="ignore")
