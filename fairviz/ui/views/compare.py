"""The Compare page: finished runs beside one another, and beside the uncensored data."""

import textwrap
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fairviz.censors.registry import METHODS, RECOMMENDED, for_sweep
from fairviz.data.dataset import DataSpec
from fairviz.data.writing.files import csv_text
from fairviz.jobs.queue import default_name, start_run
from fairviz.papers.suites import compared
from fairviz.pipeline.choice import Question, Terms
from fairviz.report import charts
from fairviz.report.charts import chart_text
from fairviz.report.comparison import (
    STRICTEST,
    beside_uncensored,
    best_trade_offs,
    choices_table,
    in_plain_words,
    means_table,
    numbered,
    plain_decimals,
    plain_name,
    summarise,
    variant_labels,
    verdict_counts,
    verdict_of,
)
from fairviz.report.metrics import ACCURACY, DETAIL_KEPT, LEAKAGE, METRICS
from fairviz.store.figures import DataSummary, Figures
from fairviz.store.runs import DONE, DamagedRunError, Run, finished_runs
from fairviz.ui.shared.data_choice import has_target, shape_of
from fairviz.ui.shared.drawing import show_chart, show_part
from fairviz.ui.shared.layout import run_in_view
from fairviz.ui.shared.result_choice import choice_in_view, terms_in_view
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import view
from fairviz.ui.views.train import (
    LIMIT_HELP,
    choose_use_of_target,
    first_limit,
    methods_for,
    show_lowest,
)

_WHOLE_LABELS = """<style>
.st-key-compared [data-tag], .st-key-compared [data-tag] * {
  max-width: none; height: auto; white-space: normal
}
</style>"""

_HEADINGS = {"seeds": "Seeds", "AUC": "Outcome predicted, as AUC"}

_LABEL_WIDTH = 30  # characters
_LEGEND_LINE, _LEGEND_GAP, _AROUND_PLOT = 16, 6, 120  # pixels

_USUAL_METHODS = (RECOMMENDED, "alfr-ds", "leace", "autoencoder")


def show_comparison(runs: list[Run]) -> None:
    """The runs share their rows."""
    labelled, terms = choose_runs(runs), approvals_in_view(runs)
    # The run in view keeps the limit that it has on the other pages, and gives the uncensored row.
    in_view = {run.id: choice_in_view(run) for _, run in labelled if run.id == view().get("run")}
    choices = [(n, in_view.get(run.id) or Question.of(run).choose(terms)) for n, run in labelled]
    table, first = choices_table(choices), next(iter(in_view.values()), choices[0][1])
    verdicts = [verdict_of(choice) for _, choice in choices]
    uncensored = first.question.baseline
    whole = beside_uncensored(table, first)
    show_tables(whole, [*verdicts, ""])
    if first.policy:
        st.caption(literal(first.policy.sentence))
    show_trade_offs(whole, labelled, uncensored)
    show_accuracies(table, first.data, uncensored)
    show_errors(labelled, first.data)


def comparable(runs: list[Run]) -> list[Run]:
    """The finished ones on the same rows as the newest."""
    by_rows: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        with suppress(DamagedRunError):
            if run.state.status == DONE and run.fits():
                by_rows[run.data().fingerprint].append(run)
    return next(iter(by_rows.values()), [])


def choose_runs(runs: list[Run]) -> list[tuple[str, Run]]:
    """Each with a label that only its other seeds share. By default, no repeat is among them."""
    labelled, variants = _labelled(runs), set(variant_labels([run.spec for run in runs]))
    options = {run.id: f"{label}, seed {run.spec.seed}" for label, run in labelled}
    usual = [run.id for label, run in labelled if label in variants]
    shown = [each for each in dict.fromkeys(view().get_all("compared")) if each in options] or usual
    with st.expander("Choose the runs").container(key="compared"):
        st.html(_WHOLE_LABELS)
        key = view().bind("compared", shown, depends_on=options)
        st.multiselect("Runs on these rows", list(options), shown, options.__getitem__, key)
    return _labelled([run for run in runs if run.id in shown])


def _labelled(runs: list[Run]) -> list[tuple[str, Run]]:
    """A repeat of one seed is numbered."""
    seeds: dict[int, list[tuple[str, Run]]] = defaultdict(list)
    for label, run in zip(variant_labels([run.spec for run in runs]), runs, strict=True):
        seeds[run.spec.seed].append((label, run))
    entries: list[tuple[str, Run]] = []
    for own in seeds.values():
        labels, own_runs = zip(*own, strict=True)
        entries += zip(numbered(labels), own_runs, strict=True)
    return sorted(entries, key=lambda entry: (entry[0], entry[1].spec.seed))


def approvals_in_view(runs: list[Run]) -> Terms:
    """What was said on Threshold about who is approved, if it was said of these runs' rows."""
    answers = ((each.data().favourable, each.data().outcome_names) for each in runs)
    outcome = next((names.index(answer) for answer, names in answers if answer in names), None)
    with suppress(DamagedRunError):
        if (asked := run_in_view()) and asked.data().fingerprint == runs[0].data().fingerprint:
            terms = terms_in_view()
            outcome = outcome if terms.outcome is None else terms.outcome
            return Terms(outcome=outcome, rate=terms.rate)
    return Terms(outcome=outcome)


def show_tables(table: pd.DataFrame, verdicts: list[str]) -> None:
    """`verdicts` has one for each row."""
    st.subheader("Mean ± deviation over the seeds", anchor=False)
    by_attribute = [name for name in table if name.startswith(f"{LEAKAGE.key}, ")]
    shown = [LEAKAGE.key, STRICTEST, *(metric.key for metric in METRICS), *by_attribute]
    plain = in_plain_words(table.dropna(axis=1, how="all"))
    summary = summarise(plain, {plain_name(name): plain_decimals(name) for name in shown})
    summary = summary.drop(columns="Data").rename(columns=_HEADINGS)
    # Any data meets a limit of 100.
    proves_none = table.groupby("method", sort=False)[STRICTEST].max().round(3) >= 1
    summary.loc[proves_none.to_numpy(), plain_name(STRICTEST)] = "none"
    means, counts = means_table(plain), verdict_counts(plain["Method"], verdicts)
    summary.insert(2, "Verdict", counts)
    means.insert(3, "Verdict", counts)
    plain.insert(3, "Verdict", verdicts)
    show_part("table", summary)
    with st.container(horizontal=True):
        st.download_button("Means as CSV", csv_text(means), "comparison.csv", on_click="ignore")
        st.download_button("Each run as CSV", csv_text(plain), "runs.csv", on_click="ignore")


def show_trade_offs(
    table: pd.DataFrame, labelled: list[tuple[str, Run]], uncensored: Figures
) -> None:
    st.subheader("Hiding against usefulness", anchor=False)
    titles = {m.key: m.title for m in (ACCURACY, DETAIL_KEPT) if m.key in table}
    if not titles:
        return
    measure = next(iter(titles))
    if len(titles) > 1:
        measure = st.radio("Useful for", titles, format_func=titles.__getitem__, horizontal=True)
    grouped = table.dropna(subset=measure).groupby("method", sort=False)[[LEAKAGE.key, measure]]
    means, spreads = grouped.mean(), grouped.std().fillna(0)
    keys = {label: run.spec.method for label, run in labelled}
    chart = charts.figure(charts.GUESS_AXIS, titles[measure], 440)
    for label, (leakage, worth) in means.iterrows():
        chart.add_scatter(
            x=[leakage],
            y=[worth],
            error_x={"array": [spreads.loc[label, LEAKAGE.key]]},
            error_y={"array": [spreads.loc[label, measure]]},
            name=_wrapped(label),
            mode="markers",
            marker=_marker(str(label), keys),
        )
    best = best_trade_offs(means, uncensored.audit)
    chart.add_scatter(
        x=best[LEAKAGE.key],
        y=best[measure],
        name="Best trade-offs",
        mode="markers",
        marker=charts.RING,
    )
    charts.mark_chance_and_limit(chart, None, across=False)
    _side_legend(chart).update_xaxes(tickformat=".1~%").update_yaxes(tickformat=".1~%")
    show_chart(chart, f"Hiding against usefulness: {table['data'].iloc[0]}")
    st.caption(
        "Up and to the left is better. A ringed method hides something, and none beats it on both."
    )


def _marker(label: str, methods: dict[str, str]) -> dict[str, object]:
    if label not in methods:
        return charts.UNCENSORED
    variants = [other for other in methods if methods[other] == methods[label]]
    return charts.method_marker(methods[label], variants.index(label))


def show_errors(labelled: list[tuple[str, Run]], data: DataSummary) -> None:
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
        chart.add_scatter(x=mean.index, y=mean, name=_wrapped(label), mode="lines", line=line)
    _side_legend(chart).update_yaxes(rangemode="tozero")
    show_chart(chart, f"Detail lost during training: {data.title}")


def show_accuracies(table: pd.DataFrame, data: DataSummary, baseline: Figures) -> None:
    st.subheader("Plain accuracy, as the papers report it", anchor=False)
    st.caption("An attacker can sit on the majority line and still tell the groups apart well.")
    sides = [("protected", f"Guessing {data.attribute}", baseline.audit.accuracy)]
    if baseline.task:
        sides.append(("task", f"Predicting {data.target}", baseline.task.accuracy))
    for column, (side, title, uncensored) in zip(st.columns(len(sides)), sides, strict=True):
        grouped = table.groupby("method", sort=False)[f"{side}_accuracy"]
        chart = charts.figure(
            chart_text(title),
            None,
            130 + 20 * sum(len(_lines(label)) + 1 for label in grouped.groups),
        )
        chart.add_bar(
            x=grouped.mean(),
            y=[_wrapped(label) for label in grouped.mean().index],
            error_x={"array": grouped.std().fillna(0), "color": charts.BEFORE},
            orientation="h",
            marker_color=charts.AFTER,
        )
        majority = table[f"{side}_majority"].iloc[0]
        lines = [(majority, "Majority", "dot"), (uncensored, "Uncensored", "solid")]
        for (value, name, dash), edge in zip(sorted(lines), ("right", "left"), strict=True):
            charts.rule(chart, value, name, {"color": charts.BEFORE, "dash": dash}, side=edge)
        chart.update_xaxes(range=[0, 1], tickformat=".1~%").update_yaxes(autorange="reversed")
        chart.update_layout(margin_r=80)  # for the label of a line near 100%
        with column:
            show_chart(chart, f"Plain accuracy: {data.title}", side)


def _side_legend(chart: go.Figure) -> go.Figure:
    """The chart grows with it, since Plotly cuts off a legend that is higher than the plot."""
    lines = [trace.name.count("<br>") + 1 for trace in chart.data]
    needed = _AROUND_PLOT + _LEGEND_LINE * sum(lines) + _LEGEND_GAP * len(lines)
    legend = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"}
    return chart.update_layout(legend=legend, height=max(chart.layout.height, needed))


def _lines(label: object) -> list[str]:
    return textwrap.wrap(str(label), _LABEL_WIDTH)


def _wrapped(label: object) -> str:
    """Plotly cuts off a long label, or squeezes the plot for it."""
    return "<br>".join(map(chart_text, _lines(label)))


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
