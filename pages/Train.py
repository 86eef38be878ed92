import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import fairviz.ui.libraries  # noqa: F401
from fairviz.jobs.queue import start_run
from fairviz.store.runs import list_runs
from fairviz.ui.shared.layout import go_to, page, run_in_view, showing_errors
from fairviz.ui.shared.view import view
from fairviz.ui.views.train import choose_spec, is_order_open
from fairviz.ui.views.training import list_going, show_training

with page("Train", lead="Teach a censor to hide the attribute, and watch it learn."):
    runs = list_runs()
    form: DeltaGenerator
    if run := run_in_view(runs):
        # A new key closes it, which brings the new run's progress into sight.
        form = st.expander("Start another run", "goal" in view(), key=f"another-{run.id}")
        with showing_errors():
            show_training(run)
    else:
        if "run" in view():
            st.warning("The run in this link no longer exists.", icon=":material/warning:")
        list_going(runs)
        form = st.container(border=True)

    with form, showing_errors():
        spec, name = choose_spec()
        spec.check()
        if st.button("Start", type="primary", disabled=is_order_open(spec)):
            go_to("Threshold" if spec.sweep else "Train", run=start_run(spec, name).id)
