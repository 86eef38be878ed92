"""The parts of the Threshold page."""

from dataclasses import replace

import streamlit as st

from fairviz.censors.registry import METHODS
from fairviz.runs.choosing.decision import Decision
from fairviz.runs.choosing.trade_off import Candidate, pick
from fairviz.runs.execution.jobs import start_run
from fairviz.runs.release.report import decision_report
from fairviz.runs.results import Point
from fairviz.runs.spec import DEFAULT_THRESHOLD, Aim, RunSpec
from fairviz.runs.store import Run
from fairviz.ui.charts import trade_off as trade_off_charts
from fairviz.ui.charts.digits import mixed_rows, strip
from fairviz.ui.shared.drawing import show_chart, show_strip
from fairviz.ui.shared.layout import from_address, go_to, in_address, link
from fairviz.ui.shared.run_choice import limit_in_address, narrowing, show_verdict
from fairviz.ui.shared.text import chart_text, literal
from fairviz.ui.views.topics import show_largest_topics
from fairviz.ui.views.train import LIMIT_HELP

_DIGITS_SHOWN = 14


def offer_sweep(run: Run) -> None:
    """Trace the trade-off on the same rows as this run."""
    text, button = st.columns([3, 1], vertical_alignment="center")
    text.markdown("Trace the whole trade-off to see what every limit would cost on these rows.")
    if button.button("Trace the trade-off", type="primary", width="stretch"):
        spec = RunSpec(run.spec.data, use_target=run.spec.use_target, sweep=True)
        go_to("Threshold", run=start_run(spec).id)


def choose(run: Run, pool: list[Candidate]) -> Decision:
    limit = limit_in_address(run.spec.threshold or DEFAULT_THRESHOLD)
    # The slider counts in 100s, and the address holds T itself.
    st.session_state["limit"] = round(limit * 100, 2)
    st.slider(
        "Most right guesses allowed, in 100",
        50.0,
        100.0,
        step=0.5,
        format="%g",
        help=LIMIT_HELP,
        key="limit",
        on_change=_write_limit,
    )
    method, aim = _narrowing(run, pool)
    allowed = [each for each in pool if method in ("all", each.point.method)]
    chosen = pick(allowed, limit, aim=aim)
    return Decision(run, allowed, chosen, limit, aim=aim)


def _write_limit() -> None:
    st.query_params.pop("point", None)
    st.query_params["threshold"] = f"{st.session_state['limit'] / 100:g}"


def _narrowing(run: Run, pool: list[Candidate]) -> tuple[str, Aim]:
    method, aim = narrowing(run)
    return method if any(each.point.method == method for each in pool) else "all", aim


def offer_narrowing(run: Run, pool: list[Candidate]) -> None:
    (method, aim), target = _narrowing(run, pool), run.data().target
    left, right = st.columns(2, gap="large")
    left.selectbox(
        "Pick among",
        ["all", *dict.fromkeys(each.point.method for each in pool)],
        format_func=lambda key: METHODS[key].title if key in METHODS else "All methods",
        **in_address("method", method),
    )
    if target:
        aims = {"task": f"Predicting {target}", "detail": "Keeping detail"}
        right.selectbox(
            "Most useful for", aims, format_func=aims.__getitem__, **in_address("aim", aim)
        )


def show_outcome(decision: Decision, pool: list[Candidate], others: list[Point]) -> None:
    show_verdict(decision.account, decision.account.room if decision.data.kind == "table" else "")
    axis = trade_off_charts.usefulness_axis(
        decision.data.target, decision.account.before, decision.aim
    )
    chart = trade_off_charts.trade_off(
        pool,
        others,
        decision.chosen,
        decision.run.baseline(),
        decision.threshold,
        chart_text(axis),
        aim=decision.aim,
    )
    show_chart(chart, key="trade-off")
    choices = decision.chosen.choices
    widened = f", with intervals widened for the choice among {choices}" if choices > 1 else ""
    picked = f"Picked on validation rows: {decision.chosen.title}."
    st.caption(literal(f"{picked} The figures are from test rows{widened}."))


def show_examples(decision: Decision) -> None:
    data, run, point = decision.data, decision.chosen.run, decision.chosen.point
    if point.test.kept is None:
        return
    if data.kind == "images":
        test = run.arrays("test")
        rows = mixed_rows(test["groups"][: len(test["original"])], _DIGITS_SHOWN)
        show_strip("Original", strip(test["original"][rows]))
        show_strip("Censored", strip(run.arrays(f"points/{point.number}")["restored"][rows]))
    elif data.text_columns:
        show_largest_topics(run, point, data.text_columns[0])


def show_approvals(decision: Decision, *, presenting: bool) -> Decision:
    """Returns the decision with the outcome and approval rate that were chosen."""
    data = decision.data
    if not data.target or data.kind == "images":
        return decision
    st.subheader("What it means for decisions", anchor=False)
    names = data.outcome_names
    outcome = from_address("outcome", int, len(names) - 1) % len(names)
    usual = min(99, max(1, round(100 * decision.usual_rate(outcome))))
    rate = min(99, max(1, from_address("rate", int, usual)))
    if not presenting:
        left, right = st.columns(2, gap="large")
        left.selectbox(
            "The favourable outcome",
            range(len(names)),
            format_func=names.__getitem__,
            **in_address("outcome", outcome, resets=("rate",)),
        )
        right.slider("People approved, in 100", 1, 99, **in_address("rate", rate))
    decision = replace(decision, outcome=outcome, rate=rate / 100)
    st.markdown(literal(decision.policy))
    st.dataframe(decision.approvals(), hide_index=True)
    if decision.stability:
        st.markdown(literal(decision.stability))
    return decision


def offer_downloads(decision: Decision) -> None:
    chosen = decision.chosen
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download decision report",
            lambda: decision_report(decision),
            "fairviz-decision-report.html",
            "text/html",
            on_click="ignore",
            icon=":material/description:",
        )
        address = {"run": chosen.run.id, "point": chosen.point.number}
        link("Download", "Take the data and model", threshold=f"{decision.threshold:g}", **address)
        link("Audit", "See its full audit", threshold=f"{decision.threshold:g}", **address)
