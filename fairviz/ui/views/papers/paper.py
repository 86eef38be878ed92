"""What both papers show: the idea, the button that reruns it, findings and charts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fairviz.jobs.queue import QUEUE
from fairviz.papers.claims import DID_NOT_HOLD, HELD, RULES, Claim, Finding
from fairviz.papers.reruns import Rerun
from fairviz.papers.suites import SUITES, named, suite_runs
from fairviz.report import charts
from fairviz.report.charts import chart_text
from fairviz.store.runs import FAILED, LIVE, Run, list_runs
from fairviz.ui.shared.live import follow_job, follow_run, offer_job
from fairviz.ui.shared.text import for_page, literal, with_list
from fairviz.ui.shared.view import view

_SIZES = {"small": "Small: two minutes, no download", "full": "Full: the paper's own data"}
_MARKS = {HELD: ":blue[:material/check_circle:]", DID_NOT_HOLD: ":orange[:material/cancel:]"}
_NO_MARK = ":gray[:material/help:]"
_MOST_FAILURES = 5

_LINES = {
    "ALFR-DS(1)": {"color": charts.TRAINING, "dash": "dash"},
    "ALFR-DS(2)": {"color": charts.GROUPS[3], "dash": "dashdot"},
    "ALFR-DS(3)": {"color": charts.AFTER},
    "ALFR (LR)": {"color": charts.GROUPS[0], "dash": "longdash"},
    "ALFR (MLP)": {"color": charts.GROUPS[1], "dash": "longdashdot"},
    "Uncensored": {"color": charts.BEFORE, "dash": "dot"},
}
# The paper's name for it is that of the untouched data on other pages.
SHOWN_AS = {"Uncensored": "Autoencoder"}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up")
_LEGEND_BELOW = {"yref": "container", "y": 0, "yanchor": "bottom"}
_ROOM = 0.02  # beside the outermost marks


@dataclass(frozen=True)
class Paper:
    authors: str
    title: str
    idea: str
    formula: str
    symbols: str
    suite: str  # the full one; that of the small version ends in "-small"
    small: str  # what stands in for what
    full: str  # what it takes
    show_results: Callable[[list[Rerun]], None]


def show_paper(paper: Paper) -> None:
    st.subheader(paper.title, anchor=False)
    words, formula = st.columns([3, 2], gap="large", vertical_alignment="center")
    words.markdown(paper.idea)
    formula.latex(paper.formula)
    formula.caption(paper.symbols, text_alignment="center")
    # The jobs first, or one that ends in between would leave a part of its results on the page.
    jobs, runs = {job.key: job for job in QUEUE.live()}, list_runs()
    with st.container(border=True):
        full = _reruns(paper.suite, runs)
        if _choose_size(paper, full) == "small":
            suite = f"{paper.suite}-small"
            reruns = _reruns(suite, runs)
            st.markdown(f"**This is a small run, and no test of the paper.** {paper.small}")
        else:
            suite, reruns = paper.suite, full
            st.markdown(paper.full)
        if job := jobs.get(_job_key(suite)):
            follow_job(job)
        else:
            _offer_rerun(paper, suite, reruns)
    paper.show_results(reruns)
    st.caption(RULES)


def _reruns(suite: str, runs: list[Run]) -> list[Rerun]:
    return [Rerun.of(SUITES[suite], source, runs) for source in SUITES[suite].seeds]


def _choose_size(paper: Paper, full: list[Rerun]) -> str:
    size = view().get("size") or ""
    if size not in _SIZES:
        is_begun = QUEUE.find(_job_key(paper.suite)) or any(each.results for each in full)
        size = "full" if is_begun else "small"
    key = view().bind("size", size)
    st.radio("Version", _SIZES, list(_SIZES).index(size), _SIZES.__getitem__, key, horizontal=True)
    return size


def _job_key(suite: str) -> str:
    return f"benchmark {suite}"


def _offer_rerun(paper: Paper, suite: str, reruns: list[Rerun]) -> None:
    def work() -> None:
        from fairviz.jobs.experiment import run_all  # loads torch

        run_all(named(suite_runs(SUITES[suite], [], None)))

    states = [(run, run.state) for rerun in reruns for run in rerun.unfinished]
    if going := [run for run, state in states if state.status in LIVE]:  # as by the command
        st.markdown(literal(f"Already going: {going[0].name}"))
        follow_run(going[0])
        return
    if failures := [f"{r.name}: {for_page(s.error)}" for r, s in states if s.status == FAILED]:
        message = with_list(f"{len(failures)} run(s) failed.", failures[:_MOST_FAILURES])
        st.error(message, icon=":material/error:")
    planned, done = sum(r.n_planned for r in reruns), sum(r.n_current for r in reruns)
    if done == planned:
        st.caption(f"All {planned} runs are finished, as by `fairviz benchmark {suite}`.")
        return
    need = f"{done} of {planned} runs are finished." if done else f"It takes {planned} runs."
    if earlier := sum(not run.is_current for rerun in reruns for run in rerun.runs):
        need += f" Below are {earlier} from an earlier fairviz, until they are run again."
    action = "Run the rest" if done else "Rerun the experiment"
    offer_job(_job_key(suite), f"Rerunning {paper.authors}", work, need, action)


def show_awaited(what: str) -> None:
    """In place of a figure that has no runs yet."""
    st.container(border=True).caption(f"Once the experiment above has run, this shows {what}.")


def show_claims(claims: Iterable[Claim], rerun: Rerun) -> None:
    for claim in claims:
        show_finding(claim.text, claim.finding(rerun) if rerun.results else None)


def show_finding(claim: str, finding: Finding | None) -> None:
    """With no finding, only what the paper says."""
    mark, sentence = _NO_MARK, ""
    if finding:
        mark = _MARKS.get(finding.outcome, _NO_MARK) if finding.is_agreed else _NO_MARK
        sentence = f"**{literal(finding.verdict)}:** {literal(finding.evidence)}."
    st.markdown(f"{mark} The paper: *{literal(claim)}* {sentence}")


def by_epoch(histories: Mapping[str, pd.DataFrame], column: str, title: str) -> go.Figure:
    """Each history has a row for each epoch. A diamond marks the first of a new stage."""
    chart = charts.figure("Passes over the data (epochs)", title, 380)
    drawn = {label: each for label, each in histories.items() if label in _LINES and column in each}
    for label, epochs in drawn.items():
        chart.add_scatter(
            x=epochs.index,
            y=epochs[column],
            name=SHOWN_AS.get(label, label),
            mode="lines+markers",
            line=_LINES[label],
            marker={"symbol": "diamond", "size": 10 * (epochs["stage"].diff() > 0), "opacity": 1},
        )
    if "ALFR-DS(3)" in drawn:
        starts = drawn["ALFR-DS(3)"]["stage"].drop_duplicates()
        for epoch, stage in starts.items():
            line = {"color": charts.BEFORE, "width": 0.7}
            charts.rule(chart, epoch - 0.5, f"Stage {stage:g} of 3", line)
    return chart.update_layout(legend=_LEGEND_BELOW, showlegend=True, yaxis_rangemode="tozero")


def accuracies(
    table: pd.DataFrame, title: str, majority: float, uncensored: float | None
) -> go.Figure:
    """`table` is (methods, classifiers). Dots, unlike bars, need no axis that starts at zero."""
    chart = charts.figure(chart_text(title), None, 190 + 56 * len(table))
    for number, (name, values) in enumerate(table.items()):
        chart.add_scatter(
            x=values,
            y=table.index,
            name=name,
            mode="markers",
            marker={"color": charts.group_colour(number), "symbol": _SYMBOLS[number], "size": 11},
            offsetgroup=name,
            orientation="h",
            hovertemplate="%{y}: %{x:.1%}",
        )
    marks = list(table.to_numpy().ravel())
    for name, value, dash in (("Majority", majority, "dot"), ("Uncensored", uncensored, "solid")):
        if value is not None:
            line = {"color": charts.BEFORE, "dash": dash}
            label = f"{name}, {value:.1%}"
            chart.add_vline(value, line=line, name=label, showlegend=True, layer="below")
            marks.append(value)
    chart.update_xaxes(range=[min(marks) - _ROOM, max(marks) + _ROOM], tickformat=".0%")
    chart.update_layout(scattermode="group", scattergap=0.35, legend=_LEGEND_BELOW)
    return chart.update_xaxes(showgrid=True).update_yaxes(autorange="reversed")
