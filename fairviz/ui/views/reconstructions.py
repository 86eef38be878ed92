"""Rows beside their censored versions."""

import numpy as np
import pandas as pd
import streamlit as st

from fairviz.data.features import Encoding, Text
from fairviz.runs.results import Point
from fairviz.runs.store import DONE, Run, runs_on
from fairviz.ui.charts import common as charts
from fairviz.ui.charts.digits import difference_strip, mixed_rows, strip
from fairviz.ui.shared.drawing import show_chart, show_strip
from fairviz.ui.shared.run_choice import run_label
from fairviz.ui.shared.text import percent

_DIGITS_SHOWN = 14
_ROWS_SHOWN = 12
_COLUMNS_RANKED = 20


def restored(run: Run, number: int) -> np.ndarray:
    return run.arrays(f"points/{number}")["restored"]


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

    censored = restored(run, point.number)[rows]
    show_strip("Original", strip(originals[rows]))
    show_strip("Censored", strip(censored))
    if other:
        theirs = restored(others[other], others[other].state.chosen or 0)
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
            show_strip(label, strip(restored(run, each.number)[rows]))


def show_table(run: Run, point: Point) -> None:
    data, test, before = run.data(), run.arrays("test"), run.sample()
    encoding = Encoding.from_list(run.document("encoding"))
    numbers = restored(run, point.number)

    st.subheader("Rows before and after", anchor=False)
    page = st.number_input("Page", 1, width=160) - 1
    groups = test["groups"][: len(before)]
    rows = mixed_rows(groups, max(_ROWS_SHOWN, len(data.group_names)), page)
    names = [column.name for column in encoding.columns if not isinstance(column, Text)]
    old, new = before.iloc[rows][names], encoding.decode(numbers[rows])[names]
    changes = pd.DataFrame(
        {name: [_change(a, b) for a, b in zip(old[name], new[name], strict=True)] for name in names}
    )
    changes.index = pd.Index(np.array(data.group_names)[groups[rows]], name="Hidden group")
    st.dataframe(changes, height="content")
    st.caption(
        "An arrow leads from the original value to the censored one. Other cells are unchanged."
    )

    st.subheader(
        "Which columns changed most",
        anchor=False,
        help="Squared reconstruction error over the column's variance, on a sample of test rows.",
    )
    errors, variances = ((numbers - test["original"]) ** 2).mean(0), test["original"].var(0)
    lost = {
        column.name: float(errors[place].sum() / variances[place].sum())
        for column, place in encoding.blocks()
        if variances[place].sum() > 0
    }
    ranked = dict(sorted(lost.items(), key=lambda item: -item[1])[:_COLUMNS_RANKED])
    show_chart(
        charts.ranked_shares(ranked, "Share of the column's detail that was lost", charts.AFTER)
    )


def _change(old: object, new: object) -> str:
    return _cell(old) if _cell(old) == _cell(new) else f"{_cell(old)} → {_cell(new)}"


def _cell(value: object) -> str:
    if pd.isna(value):
        return "(missing)"
    return f"{value:.10g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
