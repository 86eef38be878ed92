import streamlit as st

import fairviz.ui.libraries  # noqa: F401
from fairviz.store.runs import DONE, LIVE, list_runs
from fairviz.ui.shared.layout import is_presenting, next_step, page, when_opened
from fairviz.ui.shared.live import follow_run
from fairviz.ui.shared.result_choice import has_result
from fairviz.ui.shared.run_choice import choose_run, show_unfinished
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import view
from fairviz.ui.views import threshold

with page("Threshold", "", can_present=True):
    threshold.take_move()
    presenting = is_presenting()
    top = st.container(horizontal=True, vertical_alignment="bottom")
    heading = top.empty()
    if not presenting:
        heading.title("What does hiding cost?", anchor=False)
    if not list_runs():
        next_step("Nothing has been trained yet.", "Train", "Trace a trade-off", goal="sweep")
    run = choose_run(None if presenting else top)
    key = view().bind("present", presenting)
    top.toggle("Present", presenting, key, help="Hides the menu and settings.")
    status, n_fits = run.state.status, len(run.fit_numbers())
    if not has_result(run):
        if status in LIVE:
            follow_run(run, shown=n_fits)
            st.caption("The slider appears here as soon as the first censor is measured.")
        else:
            show_unfinished(run)
        st.stop()

    choice = threshold.settled_choice(run)
    if presenting:
        title = f"Hiding {choice.data.attribute} in {choice.data.title}"
        heading.title(literal(title), anchor=False)
        threshold.offer_report(choice, top)
    threshold.show_board(choice)
    if presenting:
        st.stop()

    when_opened("Ask it backwards: which limit?", threshold.offer_questions, choice)
    if choice.data.possible_favourables:
        # One label, since a fold closes when its label changes.
        when_opened("Who gets the outcome that people want?", threshold.show_policy, choice)
    when_opened("Other ways to hide it", threshold.show_alternatives, choice)
    when_opened("The whole trade-off as a chart", threshold.show_trade_off, choice)
    threshold.offer_downloads(choice)
    if status in LIVE:
        st.caption("Other ways to hide it are still being tried.")
        follow_run(run, shown=n_fits)
    elif status != DONE:
        show_unfinished(run)
    elif not run.spec.sweep and (choice.data.kind == "text" or not run.spec.has_slider):
        threshold.offer_sweep(run)
