"""The choices that make up a run."""

from typing import Any

import streamlit as st

from fairviz.censors.registry import METHODS, RECOMMENDED
from fairviz.censors.settings import Setting
from fairviz.data.catalog import find_source
from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import split_rows
from fairviz.evaluation.wording import limit_in_100
from fairviz.runs.execution.outlook import lowest_limit, unprovable
from fairviz.runs.spec import RunSpec
from fairviz.ui.shared.data_choice import cached_dataset, choose_data, has_target
from fairviz.ui.shared.layout import in_address

_GOALS = {"one": "Meet one limit", "sweep": "See what every limit costs"}
LIMIT_HELP = (
    "The threshold T: the highest balanced accuracy that any attacker may reach. "
    "50 is a coin toss, and 100 is always right."
)


def choose_spec() -> tuple[RunSpec, str]:
    """The run that the form describes, and its name."""
    data = choose_data()
    is_sweep = st.query_params.get("goal") == "sweep"
    goal = st.radio(
        "Goal",
        _GOALS,
        format_func=_GOALS.__getitem__,
        horizontal=True,
        **in_address("goal", "sweep" if is_sweep else "one"),
    )
    method, threshold = RECOMMENDED, None
    left, right = st.columns(2, gap="large")
    with left:
        if goal == "one":
            method = _choose_method()
        kind = METHODS[method]
        use_target = kind.uses_target and (kind.needs_target or choose_use_of_target(data))
        use_target = use_target and has_target(data)
        if kind.needs_target:
            (st.caption if use_target else st.warning)("This method needs an outcome to predict.")
        if kind.needs_sensitive_features:
            st.warning("This method needs the protected attribute again to censor new rows.")
    with right:
        if goal == "one":
            threshold = _choose_threshold(required=kind.needs_threshold)
        show_lowest(data, method, threshold)
    with st.expander("Advanced settings"):
        settings = _choose_settings(method)
        first, second, third = st.columns(3, vertical_alignment="bottom")
        name = first.text_input("Name of this run", placeholder="Optional", max_chars=120)
        seed = second.number_input("Seed", 0, 2**31 - 1, help="The same seed gives the same run.")
        thorough = third.checkbox(
            "Thorough audit", help="Adds a random forest, an RBF SVM and a decision tree. Slower."
        )
    return RunSpec(data, method, threshold, settings, seed, thorough, use_target, is_sweep), name


def choose_use_of_target(data: DataSpec) -> bool:
    return has_target(data) and st.toggle(
        "Put predicting the outcome first",
        find_source(data.source).kind == "table",
        help="Trains with the target. Off, the censor keeps as much of all the data as it can.",
        key=f"use-target-{data.source}",
    )


def _choose_method() -> str:
    method: str = st.selectbox(
        "Method",
        METHODS,
        index=list(METHODS).index(RECOMMENDED),
        format_func=lambda key: (
            METHODS[key].title + (" (recommended)" if key == RECOMMENDED else "")
        ),
    )
    st.caption(METHODS[method].description)
    return method


def _choose_threshold(*, required: bool) -> float | None:
    limited = required or st.toggle("Set a limit", True)
    limit = st.slider(
        "Most right guesses allowed, in 100", 51, 95, 60, help=LIMIT_HELP, disabled=not limited
    )
    return limit / 100 if limited else None


def show_lowest(data: DataSpec, method: str, threshold: float | None) -> None:
    if find_source(data.source).missing_files():
        return
    lowest = _lowest_limit(data, method)
    if doubt := unprovable(threshold, lowest):
        st.warning(doubt, icon=":material/warning:")
    else:
        st.caption(f"These rows can prove a limit of about {limit_in_100(lowest)} at the lowest.")


@st.cache_resource(max_entries=32, show_spinner=False)
def _lowest_limit(data: DataSpec, method: str) -> float:
    return lowest_limit(*split_rows(cached_dataset(data), data), method)


def _choose_settings(method: str) -> dict[str, Any]:
    """Only what differs from the class's defaults."""
    columns = st.columns(3, vertical_alignment="bottom")
    chosen = {}
    for number, (name, setting) in enumerate(METHODS[method].settings.items()):
        with columns[number % len(columns)]:
            value = _widget(setting, f"{method}-{name}")
        if value != setting.default:
            chosen[name] = value
    return chosen


def _widget(setting: Setting, key: str) -> Any:
    default = setting.default
    shared: dict[str, Any] = {"label": setting.label, "help": setting.help, "key": key}
    if setting.choices:
        return st.selectbox(options=setting.choices, index=setting.choices.index(default), **shared)
    if setting.kind is bool:
        return st.checkbox(value=default, **shared)
    if setting.kind is float:
        shared |= {"format": "%g", "step": (default or 100.0) / 4}
    minimum = setting.kind(setting.minimum)
    return st.number_input(min_value=minimum, value=default, placeholder="Automatic", **shared)
