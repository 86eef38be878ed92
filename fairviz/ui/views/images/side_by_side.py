"""Several methods on the same images."""

from contextlib import suppress

import streamlit as st

from fairviz.evaluation.wording import coin, in_100
from fairviz.runs.choosing.candidates import Candidate
from fairviz.runs.choosing.choice import Choice, choose
from fairviz.runs.reporting.pictures import mixed_rows
from fairviz.runs.store import DONE, DamagedRunError, runs_on, stored
from fairviz.ui.shared.drawing import show_strip
from fairviz.ui.shared.run_choice import run_label
from fairviz.ui.views.images.gallery import STRIP_LENGTH, Gallery

_USUALLY_SHOWN = 3


def show_side_by_side(gallery: Gallery, choice: Choice) -> None:
    others = _others(choice)
    left, middle, right = st.columns([4, 1, 1], vertical_alignment="bottom")
    chosen = left.multiselect(
        "Beside",
        others,
        list(others)[:_USUALLY_SHOWN],
        placeholder="Choose runs" if others else "No other run used the same images",
    )
    rows = mixed_rows(gallery.groups, STRIP_LENGTH, middle.number_input("Page", 1) - 1)
    with_differences, painter = right.toggle("Differences"), gallery.painter
    originals, before = gallery.originals[rows], choice.account.before.audit.leakage
    show_strip(f"Original: guessed {in_100(before)} in 100", painter.strip(originals))
    for each in (choice.chosen, *(others[label] for label in chosen)):
        censored = each.arrays()["restored"][rows]
        leak = each.figures.audit.leakage
        show_strip(f"{each.title}: guessed {in_100(leak)} in 100", painter.strip(censored))
        if with_differences:
            show_strip("What it changed", painter.difference(originals, censored))
    st.caption(f"Each figure is that method's own best attacker's. A {coin(choice.report)}.")
    if with_differences:
        st.caption(painter.difference_key)


def _others(choice: Choice) -> dict[str, Candidate]:
    """The other runs' results, and then this decision's other candidates."""
    found = []
    for run in runs_on(choice.data.fingerprint):
        with suppress(DamagedRunError):
            if run.id != choice.question.run.id and run.state.status == DONE:
                found.append(choose(run).chosen)
    return {
        f"{each.title} ({run_label(stored(each.run))})": each
        for each in (*found, *choice.pool)
        if each.key != choice.chosen.key and each.figures.kept is not None
    }
