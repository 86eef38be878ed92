"""Several methods on the same images."""

from contextlib import suppress

import streamlit as st

from fairviz.evaluation.wording import coin, in_100
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.choice import Choice, choose
from fairviz.report.comparison import distinct_titles
from fairviz.report.samples import STRIP_LENGTH
from fairviz.store.runs import DONE, DamagedRunError, runs_on
from fairviz.ui.shared.drawing import show_strip
from fairviz.ui.shared.view import choose_page
from fairviz.ui.views.images.gallery import Gallery

_USUALLY_SHOWN = 3


def show_side_by_side(gallery: Gallery, choice: Choice) -> None:
    found, own = _in_order(choice), choice.chosen.key
    titles = dict(zip((each.key for each in found), distinct_titles(found), strict=True))
    # Other methods say more than this run's other stages.
    others = sorted(titles, key=lambda key: key.startswith(choice.question.run.id))
    others.remove(own)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        beside = st.multiselect(
            "Beside",
            others,
            others[:_USUALLY_SHOWN],
            titles.__getitem__,
            placeholder="Choose runs" if others else "No other run used the same images",
        )
        rows = choose_page(gallery.groups, STRIP_LENGTH, "strips")
        with_differences, painter = st.toggle("Differences"), gallery.painter
    gallery.note_seen(rows)
    originals, before = gallery.originals[rows], choice.before.audit.leakage
    show_strip(f"Original: guessed {in_100(before)} in 100", painter.strip(originals))
    for each in (each for each in found if each.key in (own, *beside)):
        censored = each.arrays()["restored"][rows]
        leak = each.figures.audit.leakage
        show_strip(f"{titles[each.key]}: guessed {in_100(leak)} in 100", painter.strip(censored))
        if with_differences:
            show_strip("What it changed", painter.difference(originals, censored))
    st.caption(f"Each figure is that method's own best attacker's. A {coin(choice.report)}.")
    if with_differences:
        st.caption(painter.difference_key)


def _in_order(choice: Choice) -> list[Candidate]:
    """This run's candidates stage by stage, and then the other runs' results."""
    found = {each.key: each for each in choice.pool}
    for run in runs_on(choice.data.fingerprint):
        with suppress(DamagedRunError):
            if run.id != choice.question.run.id and run.state.status == DONE:
                result = choose(run).chosen
                found.setdefault(result.key, result)
    return [each for each in found.values() if each.figures.kept is not None]
