"""A run on the Train page, while it trains and when it has ended."""

from collections.abc import Iterator

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.censors.registry import METHODS
from fairviz.censors.settings import NOISE_MODULE_WEIGHTS
from fairviz.pipeline.choice import Choice
from fairviz.progress import duration
from fairviz.report import charts
from fairviz.report.samples import STRIP_LENGTH, mixed_rows
from fairviz.store.runs import DONE, LIVE, Run
from fairviz.ui.shared.drawing import show_chart, show_strip
from fairviz.ui.shared.layout import link
from fairviz.ui.shared.live import follow_preview, follow_run
from fairviz.ui.shared.result_choice import choice_in_view, show_verdict
from fairviz.ui.shared.run_choice import home_page, run_title, show_unfinished
from fairviz.ui.shared.text import literal
from fairviz.ui.views.images.gallery import Gallery

_MOST_LISTED = 3

_EPOCH_AXIS = "Passes over the data (epochs)"
_CURVES = {
    "dampening": (
        "Dampening δ",
        "Opponent's skill, δ",
        "The training opponent's skill: 0 when it guesses blindly, 1 when it is always right. "
        "ALFR-DS pushes harder when this is high.",
    ),
    "error": (
        "Detail lost",
        "Reconstruction error",
        "Mean squared reconstruction error, as a share of the data's variance.",
    ),
    "task": ("Mistakes on the outcome", "Loss", "Cross-entropy on the target, on training rows."),
    "surprise": (
        "How well values are predicted",
        "Loss",
        "The repair learns which values fit a row. This is its cross-entropy per cell.",
    ),
    "flow": (
        "Learning to move the rows",
        "Loss",
        "The flow-matching loss. It never reaches 0, since a row could go to many places.",
    ),
    "distance": (
        "Difference between the groups",
        "Distance",
        "How differently the groups' training rows are spread over the cells or prototypes.",
    ),
}


def list_going(runs: list[Run]) -> None:
    going = [run for run in reversed(runs) if run.state.status in LIVE]
    for run in going[:_MOST_LISTED]:
        link(home_page(run), literal(f"Still going: {run.name}"), run=run.id)


def show_training(run: Run) -> None:
    state = run.state
    st.subheader(literal(run_title(run)), anchor=False)
    if state.status in LIVE:
        follow_preview(run)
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
    if choice.data.kind == "images" and choice.after.kept is not None:
        gallery = Gallery.of(choice.chosen)
        rows = mixed_rows(gallery.groups, STRIP_LENGTH)
        show_strip("Original", gallery.painter.strip(gallery.originals[rows]))
        show_strip("Censored", gallery.painter.strip(gallery.censored[rows]))
    else:
        show_chart(
            charts.adversaries(choice.before.audit, choice.report),
            "Each attacker, before and after",
        )


def _show_result(run: Run) -> None:
    choice = choice_in_view(run)
    _show_picture(choice)
    show_verdict(choice)
    with st.container(horizontal=True):
        link("Audit", "See the full audit")
        if choice.data.kind == "text":
            link("Topics", "See the topics")
        elif choice.after.kept is not None:
            link("Reconstructions", "See the censored rows")
        link("Threshold", "See what other limits cost")
        link("Download", "Take the data")


def show_curves(run: Run) -> None:
    history = run.history()
    if not history["epochs"]:
        return
    epochs, audits = pd.DataFrame(history["epochs"]), pd.DataFrame(history["audits"])
    epochs["stage"] = epochs["stage"].map({n: _stage_name(run, n) for n in set(epochs["stage"])})
    places = _two_by_two()
    if "adversary" in epochs or len(audits):
        place = next(places)
        place.subheader(
            "Can the attribute still be guessed?",
            anchor=False,
            help="Balanced accuracy. The censor learns to fool its training opponent, so only "
            "the fresh attackers are evidence. They steer the training on validation rows, so the "
            "verdict rests on other rows.",
        )
        with place:
            show_chart(
                _guesses(epochs, audits, run.spec.threshold), "Can the attribute still be guessed?"
            )
    for name in (name for name in _CURVES if name in epochs):
        title, axis, explanation = _CURVES[name]
        with next(places):
            st.subheader(title, anchor=False, help=explanation)
            colour = (
                charts.AFTER if name in ("error", "task", "surprise", "flow") else charts.TRAINING
            )
            show_chart(_curve(epochs, name, axis, colour), title, name)


def _two_by_two() -> Iterator[DeltaGenerator]:
    while True:
        yield from st.columns(2)


def _stage_name(run: Run, number: int) -> str:
    """Methods that do not stack start afresh each time, with another setting."""
    if run.spec.method != "noise-module":
        is_stack = "n_stages" in METHODS[run.spec.method].settings
        return f"{'Stage' if is_stack else 'Attempt'} {number}"
    weight = NOISE_MODULE_WEIGHTS[number - 1]
    is_picked = weight in (run.arrays("points/1").get("weight", []) if run.fit_numbers() else [])
    return f"<b>λ = {weight:g}, picked</b>" if is_picked else f"λ = {weight:g}"


def _staged(epochs: pd.DataFrame, y_title: str, height: int) -> go.Figure:
    chart = charts.figure(_EPOCH_AXIS, y_title, height)
    starts = epochs.groupby("stage")["epoch"].min()
    for stage, start in starts.items() if len(starts) > 1 else ():
        charts.rule(chart, start - 0.5, stage, {"color": charts.BEFORE, "width": 0.7})
    return chart


def _curve(epochs: pd.DataFrame, column: str, y_title: str, colour: str) -> go.Figure:
    chart = _staged(epochs, y_title, 280)
    chart.add_scatter(x=epochs["epoch"], y=epochs[column], line_color=colour, name=y_title)
    return chart.update_yaxes(rangemode="tozero")


def _guesses(epochs: pd.DataFrame, audits: pd.DataFrame, threshold: float | None) -> go.Figure:
    chart = _staged(epochs, charts.GUESS_AXIS, 340)
    if "adversary" in epochs:
        chart.add_scatter(
            x=epochs["epoch"],
            y=epochs["adversary"],
            line_color=charts.TRAINING,
            mode="lines",
            name="Training opponent (not evidence)",
        )
    if len(audits):
        chart.add_scatter(
            x=audits["epoch"],
            y=audits["leakage"],
            error_y={
                "array": audits["upper"] - audits["leakage"],
                "arrayminus": audits["leakage"] - audits["lower"],
            },
            mode="markers",
            marker={"color": charts.AFTER, "size": 11},
            name="Fresh attackers",
        )
    charts.mark_chance_and_limit(chart, threshold, across=True)
    chart.update_layout(showlegend=True, legend_y=1.1).update_xaxes(rangemode="tozero")
    return chart.update_yaxes(range=[0.43, 1.01], tickformat=".0%")
