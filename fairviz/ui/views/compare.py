"""The parts of the Compare page."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fairviz.censors.registry import METHODS, RECOMMENDED, for_sweep
from fairviz.data.dataset import DataSpec
from fairviz.data.writing import csv_text
from fairviz.runs.choosing.comparison import (
    best_trade_offs,
    in_plain_words,
    plain_name,
    summarise,
    variant_label,
)
from fairviz.runs.execution.jobs import default_name, start_run
from fairviz.runs.execution.suites import compared
from fairviz.runs.release.drawing import data_of, untouched
from fairviz.runs.results import DataSummary, Figures
from fairviz.runs.spec import Form
from fairviz.runs.store import DONE, DamagedRunError, Run, finished_runs
from fairviz.ui.charts import common as charts
from fairviz.ui.shared.data_choice import has_target, shape_of
from fairviz.ui.shared.drawing import show_chart, show_part
from fairviz.ui.shared.live import in_background
from fairviz.ui.shared.text import chart_text
from fairviz.ui.views.train import LIMIT_HELP, choose_use_of_target, methods_for, show_lowest

_USUAL_METHODS = (RECOMMENDED, "alfr-ds", "leace", "autoencoder")
_SHOWN = ("leakage", "kept", "task accuracy", "AUC", "R²", "parity gap")
_MEASURES = {"task accuracy": "Outcome predicted right", "kept": "Detail kept"}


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
    limit = right.slider("Limit, for the methods that aim at one", 51, 95, 60, help=LIMIT_HELP)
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
        st.rerun()


def comparable(runs: list[Run]) -> list[tuple[str, Run]]:
    """The newest finished run of each variant and seed, on the same rows as the newest of all."""
    by_rows: dict[str, dict[tuple[str, int], Run]] = defaultdict(dict)
    for run in runs:
        with suppress(DamagedRunError):
            if run.state.status == DONE and not run.spec.sweep and run.fits():
                key = variant_label(run.spec), run.spec.seed
                by_rows[run.data().fingerprint].setdefault(key, run)
    newest = next(iter(by_rows.values()), {})
    return [(label, run) for (label, _), run in sorted(newest.items())]


def uncensored_figures(runs: list[Run]) -> Figures | None:
    """Measured once, in the background, by the audit that the runs had."""
    for run in runs:
        with suppress(DamagedRunError):
            return run.record("uncensored", Figures)
    newest = max(runs, key=lambda run: run.created)

    def work() -> Figures:
        from fairviz.runs.execution.measuring import Effort, measure  # loads torch

        data, spec = data_of(newest), newest.spec
        release = untouched(data, newest.key(), Form(is_shuffled=newest.data().is_shuffled))
        figures = measure(release, data, Effort(spec.seed, spec.thorough)).test
        newest.write_record("uncensored", figures)
        return figures

    return in_background(f"uncensored {newest.id}", "Attacking the uncensored data", work)


def show_table(table: pd.DataFrame) -> None:
    st.subheader("Mean ± deviation over the seeds", anchor=False)
    shown = [*_SHOWN, *(name for name in table if name.startswith("leakage, "))]
    plain = in_plain_words(table)
    summary = summarise(plain, map(plain_name, shown), decimals=1)
    show_part("table", summary.drop(columns="Data").rename(columns={"seeds": "Seeds"}))
    st.download_button("Download as CSV", csv_text(plain), "comparison.csv", on_click="ignore")


def show_trade_offs(
    table: pd.DataFrame, labelled: list[tuple[str, Run]], uncensored: Figures
) -> None:
    st.subheader("Hiding against usefulness", anchor=False)
    measures = [name for name in _MEASURES if name in table and table[name].notna().any()]
    if not measures:
        return
    measure = measures[0]
    if len(measures) > 1:
        measure = st.radio(
            "Useful for", measures, format_func=_MEASURES.__getitem__, horizontal=True
        )
    grouped = table.dropna(subset=measure).groupby("method", sort=False)[["leakage", measure]]
    means, spreads = grouped.mean(), grouped.std().fillna(0)
    keys = {label: run.spec.method for label, run in labelled}
    chart = charts.figure(charts.GUESS_AXIS, _MEASURES[measure], 440)
    for label, (leakage, worth) in means.iterrows():
        chart.add_scatter(
            x=[leakage],
            y=[worth],
            error_x={"array": [spreads.loc[label, "leakage"]]},
            error_y={"array": [spreads.loc[label, measure]]},
            name=chart_text(label),
            mode="markers",
            marker=_marker(str(label), keys),
        )
    best = best_trade_offs(means, uncensored.audit)
    chart.add_scatter(
        x=best["leakage"],
        y=best[measure],
        name="Best trade-offs",
        mode="markers",
        marker=charts.RING,
    )
    charts.mark_chance_and_limit(chart, None, across=False)
    show_chart(_side_legend(chart).update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%"))
    st.caption(
        "Up and to the left is better. A ringed method hides something, and none beats it on both."
    )


def _marker(label: str, methods: dict[str, str]) -> dict[str, object]:
    if label not in methods:
        return charts.UNCENSORED
    variants = [other for other in methods if methods[other] == methods[label]]
    return charts.method_marker(methods[label], variants.index(label))


def show_errors(labelled: list[tuple[str, Run]]) -> None:
    chart = charts.figure("Passes over the data (epochs)", "Reconstruction error", 360)
    curves = defaultdict(list)
    for label, run in labelled:
        if errors := {e["epoch"]: e["error"] for e in run.history()["epochs"] if "error" in e}:
            curves[label, run.spec.method].append(errors)
    if not curves:
        return
    st.subheader("Detail lost during training", anchor=False)
    dashes = ("solid", "dash", "dot", "dashdot", "longdash")
    for number, ((label, key), seeds) in enumerate(curves.items()):
        mean = pd.DataFrame(seeds).mean()
        line = {"color": charts.method_marker(key)["color"], "dash": dashes[number % len(dashes)]}
        chart.add_scatter(x=mean.index, y=mean, name=chart_text(label), mode="lines", line=line)
    show_chart(_side_legend(chart).update_yaxes(rangemode="tozero"))


def show_accuracies(table: pd.DataFrame, data: DataSummary, baseline: Figures) -> None:
    st.subheader("Plain accuracy, as the papers report it", anchor=False)
    st.caption("An attacker can sit on the majority line and still tell the groups apart well.")
    sides = [("protected", f"Guessing {data.attribute}", baseline.audit.accuracy)]
    if baseline.task:
        sides.append(("task", f"Predicting {data.target}", baseline.task.accuracy))
    for column, (side, title, uncensored) in zip(st.columns(len(sides)), sides, strict=True):
        grouped = table.groupby("method", sort=False)[f"{side} accuracy"]
        chart = charts.figure(chart_text(title), None, 130 + 34 * len(grouped))
        chart.add_bar(
            x=grouped.mean(),
            y=[chart_text(label) for label in grouped.mean().index],
            error_x={"array": grouped.std().fillna(0), "color": charts.BEFORE},
            orientation="h",
            marker_color=charts.AFTER,
        )
        majority, line = table[f"{side} majority"].iloc[0], {"color": charts.BEFORE}
        charts.rule(chart, majority, "Majority", line | {"dash": "dot"}, side="right")
        charts.rule(chart, uncensored, "Uncensored", line | {"dash": "solid"})
        chart.update_xaxes(range=[0, 1.12], tickformat=".0%").update_yaxes(autorange="reversed")
        with column:
            show_chart(chart)


def _side_legend(chart: go.Figure) -> go.Figure:
    return chart.update_layout(legend={"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"})
