"""A run on the Train page, while it trains and when it has ended."""

import streamlit as st

from fairviz.pipeline.choice import Choice
from fairviz.progress import duration
from fairviz.report.pictures import mixed_rows
from fairviz.store.runs import DONE, LIVE, Run
from fairviz.ui.charts import common as charts
from fairviz.ui.shared.drawing import show_chart, show_strip
from fairviz.ui.shared.layout import link
from fairviz.ui.shared.live import follow_run
from fairviz.ui.shared.result_choice import choice_in_view
from fairviz.ui.shared.run_choice import home_page, show_unfinished
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.verdict import show_verdict
from fairviz.ui.views.curves import show_curves
from fairviz.ui.views.images.gallery import STRIP_LENGTH, Gallery

_MOST_LISTED = 3


def list_going(runs: list[Run]) -> None:
    going = [run for run in reversed(runs) if run.state.status in LIVE]
    for run in going[:_MOST_LISTED]:
        link(home_page(run), literal(f"Still going: {run.name}"), run=run.id)


def show_training(run: Run) -> None:
    state = run.state
    st.header(literal(run.name), anchor=False)
    if state.status in LIVE:
        follow_run(run, show_curves)
        return
    if state.status != DONE:
        show_unfinished(run)
    elif run.spec.sweep:
        link("Threshold", "See what each limit costs")
    else:
        _show_result(run)
        st.caption(literal(f"Took about {duration(state.seconds or 0)} on the {state.device}."))
    show_curves(run)


def _show_picture(choice: Choice) -> None:
    if choice.data.kind == "images" and choice.account.after.kept is not None:
        gallery = Gallery.of(choice.chosen)
        rows = mixed_rows(gallery.groups, STRIP_LENGTH)
        show_strip("Original", gallery.painter.strip(gallery.originals[rows]))
        show_strip("Censored", gallery.painter.strip(gallery.censored[rows]))
    else:
        show_chart(charts.adversaries(choice.account.before.audit, choice.report))


def _show_result(run: Run) -> None:
    choice = choice_in_view(run)
    _show_picture(choice)
    show_verdict(choice)
    with st.container(horizontal=True):
        link("Audit", "See the full audit")
        if choice.data.kind == "text":
            link("Topics", "See the topics")
        elif choice.account.after.kept is not None:
            link("Reconstructions", "See the censored rows")
        link("Threshold", "See what other limits cost")
        link("Download", "Take the data")
