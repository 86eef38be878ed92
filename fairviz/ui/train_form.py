"""The choices that make up a run."""

from typing import Any

import streamlit as st

from fairviz.censors.registry import METHODS, RECOMMENDED
from fairviz.censors.settings import Setting
from fairviz.data.catalog import find_source
from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import split_rows
from fairviz.evaluation.intervals import lowest_provable
from fairviz.runs.spec import RunSpec
from fairviz.ui.data_choice import cached_dataset, choose_data

LIMIT_HELP = (
    "The threshold T: the highest balanced accuracy that any attacker may reach. "
    "50 is a coin toss, and 100 is always right."
)


def choose_spec() -> tuple[RunSpec, str]:
    """The run that the form describes, and its name."""
    data = choose_data()
    left, right = st.columns(2)
    with left:
        method = st.selectbox(
            "Method",
            METHODS,
            index=list(METHODS).index(RECOMMENDED),
            format_func=lambda key: METHODS[key].title + " (recommended)" * (key == RECOMMENDED),
        )
        st.caption(METHODS[method].description)
        name = st.text_input("Name of this run", placeholder="Optional", max_chars=120)
    with right:
        threshold = _choose_threshold(data)
    with st.expander("Advanced settings"):
        settings = _choose_settings(method)
        left, right = st.columns(2, vertical_alignment="bottom")
        seed = left.number_input("Seed", 0, 2**31 - 1, help="The same seed gives the same run.")
        thorough = right.checkbox(
            "Thorough audit", help="Adds a random forest, an RBF SVM and a decision tree. Slower."
        )
    return RunSpec(data, method, threshold, settings, seed, thorough), name


def _choose_threshold(data: DataSpec) -> float | None:
    limited = st.toggle("Set a limit", True)
    limit = st.slider(
        "Most right guesses allowed, in 100", 51, 95, 60, help=LIMIT_HELP, disabled=not limited
    )
    if not limited:
        return None
    if not find_source(data.source).missing_files():
        groups, split = split_rows(cached_dataset(data), data)
        lowest = lowest_provable(groups.take(split.validation).counts.tolist())
        message = f"This many rows can prove a limit of about {lowest * 100:.0f} at the lowest."
        (st.warning if limit / 100 < lowest else st.caption)(message)
    return limit / 100


def _choose_settings(method: str) -> dict[str, Any]:
    """Only what differs from the class's defaults."""
    censor = METHODS[method].load()()
    columns = st.columns(3, vertical_alignment="bottom")
    chosen = {}
    for number, (name, setting) in enumerate(censor.settings.items()):
        with columns[number % len(columns)]:
            value = _widget(setting, getattr(censor, name), f"{method}-{name}")
        if value != getattr(censor, name):
            chosen[name] = value
    return chosen


def _widget(setting: Setting, default: Any, key: str) -> Any:
    shared: dict[str, Any] = {"label": setting.label, "help": setting.help, "key": key}
    if setting.choices:
        return st.selectbox(options=setting.choices, index=setting.choices.index(default), **shared)
    if setting.kind is bool:
        return st.checkbox(value=default, **shared)
    if setting.kind is float:
        shared |= {"format": "%g", "step": (default or 100.0) / 4}
    minimum = setting.kind(setting.minimum)
    return st.number_input(min_value=minimum, value=default, placeholder="Automatic", **shared)
