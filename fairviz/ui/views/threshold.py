"""The Threshold page: the board, what the presenter sets, and what is folded away under it."""

import math
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.censors.registry import METHODS, for_sweep
from fairviz.decisions.rates import FOUR_FIFTHS
from fairviz.jobs.queue import start_run
from fairviz.pipeline.approvals import Policy
from fairviz.pipeline.choice import ALL_METHODS, Choice
from fairviz.report.board import MARKUP, SCRIPT, STYLE, Json
from fairviz.report.board.content import board, is_on_the_track, start_of
from fairviz.report.charts import trade_off
from fairviz.report.choice_report import choice_report
from fairviz.report.limits import (
    FoundLimit,
    alternatives_table,
    loosest_with_ratio,
    strictest_costing,
)
from fairviz.report.metrics import outcome_metric, sides
from fairviz.report.trade_off import Places
from fairviz.store.runs import DONE, LIVE, Run, runs_on, stored
from fairviz.store.spec import DEFAULT_THRESHOLD, RunSpec
from fairviz.ui.shared.data_choice import shape_of
from fairviz.ui.shared.drawing import show_chart, show_part, with_tools
from fairviz.ui.shared.layout import go_to, link
from fairviz.ui.shared.result_choice import choice_in_view
from fairviz.ui.shared.run_choice import run_label
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import select, select_several, view
from fairviz.ui.views.train import sweep_limit

_KEY, _TURN = "board", "board-turn"
# The questions that can be asked backwards, by their names in the address, and their defaults.
_COST, _RATIO = "most-cost", "least-ratio"
_QUESTIONS = {_COST: 2.0, _RATIO: FOUR_FIFTHS}

_mount = st.components.v2.component("fairviz_board", html=MARKUP, css=STYLE, js=SCRIPT)


def take_move() -> None:
    """Put the limit at which the thumb was let go into the view.

    Every request repeats the last move, and a progress bar's poll may repeat an earlier one. So
    moves are numbered, and each is taken once.
    """
    current, move = view(), st.session_state.get(_KEY, {}).get("move")
    if move and move["turn"] > st.session_state.get(_TURN, 0):
        st.session_state[_TURN] = move["turn"]
        current.update(threshold=f"{move['limit']:g}", point=None)


def show_board(choice: Choice) -> None:
    data = {
        "content": _content(_identity(choice), choice),
        "start": start_of(choice),
        "turn": st.session_state.get(_TURN, 0),
    }
    with with_tools(f"What hiding {choice.data.attribute} costs in {choice.data.title}", _KEY):
        _mount(key=_KEY, data=data, on_move_change=lambda: None)


def _identity(choice: Choice) -> str:
    """All that its board depends on."""
    question, terms = choice.question, choice.terms
    if is_on_the_track(choice):
        terms = replace(terms, threshold=None)
    keys = [each.key for each in question.pool]
    return repr((question.run.id, keys, question.planned, choice.data.favourable, terms))


@st.cache_resource(max_entries=16, show_spinner=False)
def _content(identity: str, _choice: Choice) -> Json:
    return board(_choice, with_rows=True)


def offer_sweep(run: Run) -> None:
    """Trace the trade-off on the same rows as this run."""
    text, button = st.columns([3, 1], vertical_alignment="center")
    text.markdown("This run aimed at one limit. Trace the trade-off to see what every limit costs.")
    if button.button("Trace the trade-off", type="primary", width="stretch"):
        data, use_target = run.spec.data, run.spec.use_target
        method, form, rate = for_sweep(shape_of(data)), run.spec.form, run.spec.rate
        spec = RunSpec(
            data, method, sweep_limit(data), use_target=use_target, sweep=True, form=form, rate=rate
        )
        go_to("Threshold", run=start_run(spec).id)


def settled_choice(run: Run) -> Choice:
    """Reruns the page until its address says all that the decision depends on."""
    is_live = run.state.status in LIVE
    if is_live and "upto" not in view():
        st.session_state["following"] = run.id
    is_following = st.session_state.get("following") == run.id
    choice = choice_in_view(run, with_newer=is_following)
    if choice.threshold is None:
        move_limit(DEFAULT_THRESHOLD)
    if is_following:
        view().update(upto=len(choice.question.own) if is_live and choice.depends_on_pool else None)
    newer = len(run.fit_numbers()) - len(choice.question.own)
    if newer and st.button(f"Also consider the {newer} result(s) made since this link was copied"):
        st.session_state["following"] = run.id
        st.rerun()
    return choice


def move_limit(limit: float) -> None:
    view().update(threshold=f"{limit:g}", point=None)


def offer_questions(choice: Choice) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        label = "The strictest limit that costs at most this many points"
        measure = "the outcome's figure" if outcome_metric(sides(choice)[1]) else "the share kept"
        measure += ", or of a text's words if they lose more" if choice.data.text_columns else ""
        cost = _ask(label, _COST, 0.5, f"Of {measure}.")
        _show_answer(strictest_costing(choice, cost), _COST)
    if choice.policy:
        with right:
            label = "The loosest limit with an impact ratio of at least"
            _show_answer(loosest_with_ratio(choice, _ask(label, _RATIO, 0.05)), _RATIO)
    st.caption("The report recommends a limit for the last of these that you change or follow.")


def _number(question: str) -> float:
    number = view().parsed(question, float, _QUESTIONS[question])
    return number if math.isfinite(number) else _QUESTIONS[question]


def _ask(label: str, question: str, step: float, hint: str | None = None) -> float:
    shown = _number(question)
    key = view().bind(question, shown, pins={"asked": question}, spell="{:g}".format)
    st.number_input(label, value=shown, step=step, format="%g", key=key, help=hint)
    return shown


def _if_asked(question: str) -> float | None:
    return _number(question) if view().get("asked") == question else None


def _show_answer(answer: FoundLimit, question: str) -> None:
    st.markdown(literal(answer.sentence))
    limit = answer.limit
    if limit and st.button(f"Move the slider to {limit * 100:.4g}", f"answer-{question}"):
        view().update(threshold=f"{limit:g}", point=None, asked=question)


def offer_favourable(choice: Choice) -> None:
    select(
        literal(f"Which {choice.data.target} do people want?"),
        "outcome",
        dict(enumerate(choice.data.outcome_names)),
        choice.policy.outcome if choice.policy else None,
        resets=("rate",),
        placeholder="Say it to see how each group fares",
        on_change=lambda: view().notes.update(answered=True),
    )
    if view().notes.pop("answered", False) and choice.policy:  # and not just named by a link
        stored(choice.question.run).set_favourable(choice.policy.favourable)


def offer_rate(policy: Policy) -> None:
    shown = min(99, max(1, round(policy.rate * 100)))
    st.slider("People approved, in 100", 1, 99, shown, key=view().bind("rate", shown))


def offer_narrowing(choice: Choice) -> None:
    question, (left, right) = choice.question, st.columns(2, gap="large")
    methods = {ALL_METHODS: "All methods"} | {key: METHODS[key].title for key in question.methods}
    select("Pick among", "method", methods, choice.method, ("point",), left)
    if target := choice.data.target:
        aims = {"task": f"Predicting {target}", "detail": "Keeping detail"}
        select("Most useful for", "aim", aims, choice.aim, ("point",), right)
    others = {
        run.id: run_label(run)
        for run in runs_on(choice.data.fingerprint)
        if run.id != question.run.id and run.state.status == DONE and not run.spec.result_only
    }
    if others:
        select_several(
            "Also consider these runs on the same rows",
            "also",
            others,
            resets=("point",),
            pins={"method": choice.method},
            placeholder="None",
            help="They join the table. Only the methods under “Pick among” can be picked.",
        )


def show_policy(choice: Choice) -> None:
    policy, (left, right) = choice.policy, st.columns(2, gap="large")
    with left:
        offer_favourable(choice)
    if policy is None:
        return
    with right:
        offer_rate(policy)
    show_part("table", policy.table())
    if policy.stability:
        st.markdown(literal(policy.stability))


def show_alternatives(choice: Choice) -> None:
    show_part("table", alternatives_table(choice))
    st.caption("The best of each method at this limit. In brackets, 95% intervals.")
    offer_narrowing(choice)


def show_trade_off(choice: Choice) -> None:
    show_chart(trade_off(Places.of(choice), choice.threshold), "What each limit costs")
    st.caption("Up and to the left is better. A line is one fit at every strength.")


def offer_report(choice: Choice, place: DeltaGenerator, *, with_rows: bool = False) -> None:
    # Read now: the file is made later, outside the session.
    min_ratio, max_cost = _if_asked(_RATIO), _if_asked(_COST)
    place.download_button(
        "Download decision report",
        lambda: choice_report(choice, with_rows=with_rows, min_ratio=min_ratio, max_cost=max_cost),
        "fairviz-decision-report.html",
        "text/html",
        on_click="ignore",
        icon=":material/description:",
    )


def offer_downloads(choice: Choice) -> None:
    with_rows = st.checkbox(
        "Put the examples above in the report",
        help="They come from real rows of your data. Without them, it shows no one person.",
    )
    row = st.container(horizontal=True, vertical_alignment="center")
    offer_report(choice, row, with_rows=with_rows)
    with row:
        link("Download", "Take the data and model")
        link("Audit", "See its full audit")
