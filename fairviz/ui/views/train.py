"""The choices that make up a run."""

import os
from dataclasses import replace
from typing import Any

import streamlit as st

from fairviz.censors.registry import METHODS, RECOMMENDED, for_sweep, method_for, recommended
from fairviz.censors.settings import GROUP_AWARE_CAUTION, Setting
from fairviz.data.catalog import find_source
from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import Split, is_embedded, prepare, split_rows
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.wording import limit_in_100
from fairviz.groups import Groups
from fairviz.nn.preference import VARIABLE, prefer_device, preferred_device
from fairviz.pipeline.outlook import (
    carried_leak,
    limit_in_reach,
    lowest_limit,
    order_leak,
    out_of_reach,
    telling_order,
    unprovable,
)
from fairviz.store.spec import DEFAULT_THRESHOLD, Form, RunSpec
from fairviz.ui.shared.data_choice import cached_dataset, choose_data, has_target, shape_of
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import select, view

_LOOSEST = 95  # limit that a form offers
_GOALS = {"one": "Meet one limit", "sweep": "See what every limit costs"}
LIMIT_HELP = (
    "The threshold T: the highest balanced accuracy that any attacker may reach. "
    "50 is a coin toss, and 100 is always right."
)


def choose_spec() -> tuple[RunSpec, str]:
    """The run that the form describes, and its name."""
    data = choose_data()
    is_sweep = view().get("goal") == "sweep"
    goal = "sweep" if is_sweep else "one"
    key = view().bind("goal", goal)
    st.radio("Goal", _GOALS, list(_GOALS).index(goal), _GOALS.__getitem__, key, horizontal=True)
    choice = for_sweep(shape_of(data))
    left, right = st.columns(2, gap="large")
    with left:
        if goal == "one":
            choice = _choose_method(data)
        kind = method_for(choice)
        use_target = kind.uses_target and (kind.needs_target or choose_use_of_target(data))
        use_target = use_target and has_target(data)
        if kind.needs_target:
            (st.caption if use_target else st.warning)("This method needs an outcome to predict.")
        if kind.needs_sensitive_features:
            st.warning("This method needs the protected attribute again to censor new rows.")
    with right:
        if goal == "one":
            threshold = _choose_threshold(data, kind.key, required=kind.needs_threshold)
        else:
            threshold = sweep_limit(data)
        show_lowest(data, kind.key, threshold)
        _show_carried_leak(data, threshold)
        form = Form(is_shuffled=choose_order(data, threshold or DEFAULT_THRESHOLD))
    with st.expander("Advanced settings"):
        has_no_cells = kind.returns_table and shape_of(data).kind == "text"
        settings = {} if has_no_cells else _choose_settings(kind.key)
        if settings.get("group_aware"):
            st.warning(GROUP_AWARE_CAUTION, icon=":material/warning:")
        first, second, third = st.columns(3, vertical_alignment="bottom")
        name = first.text_input("Name of this run", placeholder="Optional", max_chars=120)
        seed = second.number_input("Seed", value=0, help="The same seed gives the same run.")
        thorough = third.checkbox(
            "Thorough audit", help="Adds a random forest, an RBF SVM and a decision tree. Slower."
        )
        _choose_device()
    spec = RunSpec.choosing(
        data, choice, threshold=threshold, settings=settings, seed=seed, thorough=thorough
    )
    return replace(spec, use_target=use_target, sweep=is_sweep, form=form), name


def _choose_device() -> None:
    names = {"auto": "A GPU, if there is one that works", "cpu": "The CPU"}
    current = preferred_device()
    devices = list(dict.fromkeys([*names, current]))
    chosen = st.selectbox(
        "Train on",
        devices,
        devices.index(current),
        format_func=lambda name: names.get(name, name),
        key=f"device-{current}",
        disabled=bool(os.environ.get(VARIABLE)),
        help=f"For every run on this computer. {VARIABLE} overrides it.",
        width=320,
    )
    if chosen != current:
        prefer_device(chosen)
        st.rerun()


def choose_use_of_target(data: DataSpec) -> bool:
    return has_target(data) and st.toggle(
        "Put predicting the outcome first",
        find_source(data.source).kind == "table",
        help="Trains with the target. Off, the censor keeps as much of all the data as it can.",
        key=f"use-target-{data.source}",
    )


def methods_for(data: DataSpec) -> list[str]:
    """Those that suit this kind of data, the recommended one first."""
    shape = shape_of(data)
    keys = [key for key, each in METHODS.items() if each.suits(shape)]
    return list(dict.fromkeys([recommended(shape), *keys]))


def _choose_method(data: DataSpec) -> str:
    titles = {key: method_for(key).title for key in methods_for(data)}
    titles[next(iter(titles))] += " (recommended)"
    choice = view().get("censor") or ""
    choice = choice if choice in titles else next(iter(titles))
    select("Method", "censor", titles, choice)
    st.caption(method_for(choice).description)
    return choice


def _choose_threshold(data: DataSpec, method: str, *, required: bool) -> float | None:
    limited = required or st.toggle("Set a limit", True)
    usual = round(100 * first_limit(data, method))
    limit = st.slider(
        "Most right guesses allowed, in 100",
        51,
        _LOOSEST,
        usual,
        help=LIMIT_HELP,
        disabled=not limited,
    )
    return limit / 100 if limited else None


def first_limit(data: DataSpec, method: str) -> float:
    """Where a form starts."""
    source = find_source(data.source)
    usual = source.limit or DEFAULT_THRESHOLD
    if source.missing_files():
        return usual
    return min(_LOOSEST / 100, max(usual, limit_in_reach(_lowest(data, method))))


def sweep_limit(data: DataSpec) -> float | None:
    """Where a trade-off's slider opens, unless that is the usual limit."""
    limit = first_limit(data, RECOMMENDED)
    return None if limit == DEFAULT_THRESHOLD else limit


def show_lowest(data: DataSpec, method: str, threshold: float | None) -> None:
    if find_source(data.source).missing_files():
        return
    lowest = _lowest(data, method)
    if doubt := unprovable(threshold, lowest):
        st.warning(doubt, icon=":material/warning:")
        return
    text = f"These rows can prove a limit of about {limit_in_100(lowest)} at the lowest."
    if limit_in_reach(lowest) > DEFAULT_THRESHOLD:
        start = first_limit(data, method)
        text += (
            f" So we start at {start * 100:.0f} and not at {DEFAULT_THRESHOLD * 100:.0f}, which "
            "leaves room for what a censor misses."
        )
    st.caption(text)


@st.cache_resource(max_entries=32, show_spinner=False)
def _lowest(data: DataSpec, method: str) -> float:
    return lowest_limit(*split_rows(cached_dataset(data), data), method)


def choose_order(data: DataSpec, threshold: float) -> bool | None:
    """Whether to shuffle the rows. It asks only if their order breaks the limit."""
    if not (doubt := _order_doubt(data, threshold)):
        return None
    st.warning(literal(doubt), icon=":material/warning:")
    answers = {True: "Shuffle the rows", False: "Keep their order"}
    return st.radio("In the download", answers, None, answers.__getitem__, horizontal=True)


def is_order_open(spec: RunSpec) -> bool:
    """Whether that question still waits for its answer."""
    limit = spec.threshold or DEFAULT_THRESHOLD
    return spec.form.is_shuffled is None and bool(_order_doubt(spec.data, limit))


def _order_doubt(data: DataSpec, threshold: float) -> str | None:
    if not data.roles or shape_of(data).kind == "images":
        return None
    return telling_order(threshold, *_order_facts(data), cached_dataset(data).attribute)


@st.cache_resource(max_entries=8, show_spinner=False)
def _order_facts(data: DataSpec) -> tuple[float, Groups, Split]:
    groups, split = split_rows(cached_dataset(data), data)
    return order_leak(cached_dataset(data), groups), groups, split


def _show_carried_leak(data: DataSpec, threshold: float | None) -> None:
    if data.roles and data.roles.carried and is_embedded(cached_dataset(data), data):
        doubt = out_of_reach(threshold, _carried_leak(data), list(data.roles.carried))
        if doubt:
            st.warning(literal(doubt), icon=":material/warning:")


@st.cache_resource(max_entries=32, show_spinner="Checking the columns that are carried through…")
def _carried_leak(data: DataSpec) -> AuditReport | None:
    return carried_leak(prepare(data, cached_dataset(data)))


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
    is_amount = setting.kind is float
    shared |= {"format": "%g", "step": (default or 100.0) / 4} if is_amount else {"step": 1}
    # No bounds: Streamlit would keep a refused value to itself, and Start would use the old one.
    return st.number_input(value=default, placeholder="Automatic", **shared)
