"""Digits beside their censored versions."""

import numpy as np
import streamlit as st

from fairviz.runs.results import Point
from fairviz.runs.store import DONE, Run, runs_on
from fairviz.ui.charts.digits import difference_strip, mixed_rows, strip
from fairviz.ui.shared.drawing import show_strip
from fairviz.ui.shared.run_choice import run_label
from fairviz.ui.shared.text import percent

_DIGITS_SHOWN = 14


def restored(run: Run, point: Point) -> np.ndarray:
    return run.arrays_of(point)["restored"]


def show_digits(run: Run, point: Point) -> None:
    data, test = run.data(), run.arrays("test")
    originals = test["original"]
    others = {
        other.id: other
        for other in runs_on(data.fingerprint)
        if other.id != run.id
        and other.state.status == DONE
        and other.result().test.kept is not None
    }
    which, page_box, beside = st.columns([1, 1, 2])
    digit = which.selectbox("Show", ["A mix", *data.outcome_names])
    page = page_box.number_input("Page", 1) - 1
    other = beside.selectbox(
        "Beside another run",
        others,
        index=None,
        format_func=lambda key: run_label(others[key]),
        placeholder="Choose a run" if others else "No other run used the same digits",
        disabled=not others,
    )
    if digit in data.outcome_names:
        matching = np.flatnonzero(
            test["outcomes"][: len(originals)] == data.outcome_names.index(digit)
        )
        rows = matching[mixed_rows(np.zeros(len(matching)), _DIGITS_SHOWN, page)]
    else:
        rows = mixed_rows(test["groups"][: len(originals)], _DIGITS_SHOWN, page)

    censored = restored(run, point)[rows]
    show_strip("Original", strip(originals[rows]))
    show_strip("Censored", strip(censored))
    if other:
        theirs = restored(others[other], others[other].result())
        show_strip(others[other].name, strip(theirs[rows]))
    show_strip("Difference", difference_strip(originals[rows], censored))
    st.caption("Orange ink was removed, and blue ink added. The censor never saw these digits.")
    if len(points := run.points()) > 1:
        st.subheader("Step by step", anchor=False)
        st.caption("In brackets, how often the best attacker guesses right.")
        for each in (
            sorted(points, key=lambda p: -p.test.audit.leakage) if run.spec.sweep else points
        ):
            label = f"{each.label} ({percent(each.test.audit.leakage, 0)})"
            show_strip(label, strip(restored(run, each)[rows]))
