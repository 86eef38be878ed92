"""What the presenter sets. All of it goes into the view."""

import streamlit as st

from fairviz.censors.registry import METHODS, for_sweep
from fairviz.decisions.rates import FOUR_FIFTHS
from fairviz.jobs.queue import start_run
from fairviz.pipeline.approvals import Policy
from fairviz.pipeline.choice import ALL_METHODS, Choice
from fairviz.report.limits import Answer, loosest_with_ratio, strictest_costing
from fairviz.store.runs import DONE, LIVE, Run, runs_on
from fairviz.store.spec import DEFAULT_THRESHOLD, RunSpec
from fairviz.ui.shared.data_choice import shape_of
from fairviz.ui.shared.layout import go_to
from fairviz.ui.shared.result_choice import choice_in_view
from fairviz.ui.shared.run_choice import run_label
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import select, select_several, view
from fairviz.ui.views.train import sweep_limit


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
        measure = "the outcome's figure" if choice.account.has_outcome else "the share kept"
        measure += ", or of a text's words if they lose more" if choice.data.text_columns else ""
        cost = st.number_input(label, value=2.0, step=0.5, format="%g", help=f"Of {measure}.")
        _show_answer(strictest_costing(choice, cost), "cost")
    if choice.policy:
        with right:
            label = "The loosest limit with an impact ratio of at least"
            ratio = st.number_input(label, value=FOUR_FIFTHS, step=0.05, format="%g")
            _show_answer(loosest_with_ratio(choice, ratio), "ratio")


def _show_answer(answer: Answer, key: str) -> None:
    st.markdown(literal(answer.sentence))
    limit = answer.limit
    if limit and st.button(f"Move the slider to {limit * 100:.4g}", f"answer-{key}"):
        move_limit(limit)


def offer_favourable(choice: Choice) -> None:
    select(
        literal(f"Which {choice.data.target} do people want?"),
        "outcome",
        dict(enumerate(choice.data.outcome_names)),
        choice.policy.outcome if choice.policy else None,
        resets=("rate",),
        placeholder="Say it to see how each group fares",
    )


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
