"""Queueing several methods and seeds."""

from dataclasses import replace

import streamlit as st

from fairviz.censors.registry import METHODS, RECOMMENDED, for_sweep
from fairviz.data.dataset import DataSpec
from fairviz.jobs.queue import default_name, start_run
from fairviz.papers.suites import compared
from fairviz.store.runs import finished_runs
from fairviz.ui.shared.data_choice import has_target, shape_of
from fairviz.ui.shared.view import view
from fairviz.ui.views.train import (
    LIMIT_HELP,
    choose_use_of_target,
    first_limit,
    methods_for,
    show_lowest,
)

_USUAL_METHODS = (RECOMMENDED, "alfr-ds", "leace", "autoencoder")


def offer_comparison(data: DataSpec) -> None:
    offered = [key for key in methods_for(data) if key in METHODS]
    methods = st.multiselect(
        "Methods",
        offered,
        list(dict.fromkeys([for_sweep(shape_of(data)), *_USUAL_METHODS])),
        format_func=lambda key: METHODS[key].title,
    )
    left, right = st.columns(2, gap="large")
    seeds = left.slider("Seeds", 1, 20, 3, help="How many times each method is trained.")
    first = round(100 * first_limit(data, RECOMMENDED))
    limit = right.slider("Limit, for the methods that aim at one", 51, 95, first, help=LIMIT_HELP)
    with right:
        show_lowest(data, RECOMMENDED, limit / 100)
    use_target = choose_use_of_target(data)
    lacking = [key for key in methods if METHODS[key].needs_target and not has_target(data)]
    if lacking:
        names = ", ".join(METHODS[key].title for key in lacking)
        st.warning(f"This data has no outcome to predict, which these methods need: {names}.")
    if st.button("Queue them all", type="primary", disabled=bool(lacking or not methods)):
        bases = [compared(data, m, use_target=use_target, threshold=limit / 100) for m in methods]
        specs = [replace(base, seed=seed) for seed in range(seeds) for base in bases]
        for spec, finished in zip(specs, finished_runs(specs), strict=True):
            if not finished:
                start_run(spec, f"{default_name(spec)}, seed {spec.seed}")
        view().update(compared=None)  # so that the new runs are shown
        st.rerun()
