"""What the presenter sets. All of it goes into the address."""

import streamlit as st

from fairviz.censors.registry import METHODS, for_sweep
from fairviz.evaluation.rates import FOUR_FIFTHS
from fairviz.runs.choosing.approvals import Policy
from fairviz.runs.choosing.choice import ALL_METHODS, Choice
from fairviz.runs.choosing.limits import Answer, loosest_with_ratio, strictest_costing
from fairviz.runs.execution.jobs import start_run
from fairviz.runs.spec import DEFAULT_THRESHOLD, RunSpec
from fairviz.runs.store import DONE, LIVE, Run, runs_on
from fairviz.ui.shared.data_choice import shape_of
from fairviz.ui.shared.layout import go_to, in_address
from fairviz.ui.shared.result_choice import choice_in_address
from fairviz.ui.shared.run_choice import run_label
from fairviz.ui.shared.text import literal
from fairviz.ui.views.train import LIMIT_HELP


def offer_sweep(run: Run) -> None:
    """Trace the trade-off on the same rows as this run."""
    text, button = st.columns([3, 1], vertical_alignment="center")
    text.markdown("This run aimed at one limit. Trace the trade-off to see what every limit costs.")
    if button.button("Trace the trade-off", type="primary", width="stretch"):
        data, use_target = run.spec.data, run.spec.use_target
        method, form, rate = for_sweep(shape_of(data)), run.spec.form, run.spec.rate
        spec = RunSpec(data, method, use_target=use_target, sweep=True, form=form, rate=rate)
        go_to("Threshold", run=start_run(spec).id)


def settled_choice(run: Run) -> Choice:
    """Reruns the page until its address says all that the decision depends on."""
    address, is_live = st.query_params.to_dict(), run.state.status in LIVE
    if is_live and "upto" not in address:
        st.session_state["following"] = run.id
    is_following = st.session_state.get("following") == run.id
    if is_following:
        st.query_params.pop("upto", None)
    choice = choice_in_address(run)
    if choice.threshold is None:
        _write_limit(DEFAULT_THRESHOLD)
    if is_following and is_live and choice.depends_on_pool:
        st.query_params["upto"] = str(len(choice.question.own))
    if st.query_params.to_dict() != address:
        st.rerun()  # so that the menu's links carry it
    if newer := len(run.fit_numbers()) - len(choice.question.own):
        text = f"Also consider the {newer} result(s) made since this link was copied"
        st.button(text, on_click=lambda: st.session_state.update(following=run.id))
    return choice


def offer_slider(choice: Choice) -> None:
    # The slider counts in 100s, and the address holds T itself.
    st.session_state["limit"] = round((choice.threshold or DEFAULT_THRESHOLD) * 100, 2)
    st.slider(
        "Most right guesses allowed, in 100",
        50.0,
        100.0,
        step=0.5,
        format="%g",
        help=LIMIT_HELP,
        key="limit",
        on_change=lambda: _write_limit(st.session_state["limit"] / 100),
    )


def _write_limit(limit: float) -> None:
    st.query_params.pop("point", None)
    st.query_params["threshold"] = f"{limit:g}"


def offer_questions(choice: Choice) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        label = "The strictest limit that costs at most this many points"
        measure = "the outcome's figure" if choice.account.has_outcome else "the share kept"
        cost = st.number_input(label, value=2.0, step=0.5, format="%g", help=f"Of {measure}.")
        _show_answer(strictest_costing(choice, cost), "cost")
    if choice.policy:
        with right:
            label = "The loosest limit with an impact ratio of at least"
            ratio = st.number_input(label, value=FOUR_FIFTHS, step=0.05, format="%g")
            _show_answer(loosest_with_ratio(choice, ratio), "ratio")


def _show_answer(answer: Answer, key: str) -> None:
    st.markdown(literal(answer.sentence))
    if limit := answer.limit:
        label = f"Move the slider to {limit * 100:.4g}"
        st.button(label, f"answer-{key}", on_click=_write_limit, args=(limit,))


def offer_favourable(choice: Choice) -> None:
    names, outcome = choice.data.outcome_names, choice.policy.outcome if choice.policy else None
    st.selectbox(
        literal(f"Which {choice.data.target} do people want?"),
        range(len(names)),
        index=None if outcome is None else 0,  # an answer cannot be cleared
        format_func=names.__getitem__,
        placeholder="Say it to see how each group fares",
        **in_address("outcome", outcome, resets=("rate",)),
    )


def offer_rate(policy: Policy) -> None:
    st.slider("People approved, in 100", 1, 99, **in_address("rate", round(policy.rate * 100)))


def offer_narrowing(choice: Choice) -> None:
    question, (left, right) = choice.question, st.columns(2, gap="large")
    left.selectbox(
        "Pick among",
        [ALL_METHODS, *question.methods],
        format_func=lambda key: METHODS[key].title if key in METHODS else "All methods",
        **in_address("method", choice.method, resets=("point",)),
    )
    if target := choice.data.target:
        aims = {"task": f"Predicting {target}", "detail": "Keeping detail"}
        arguments = in_address("aim", choice.aim, resets=("point",))
        right.selectbox("Most useful for", aims, format_func=aims.__getitem__, **arguments)
    others = {
        run.id: run_label(run)
        for run in runs_on(choice.data.fingerprint)
        if run.id != question.run.id and run.state.status == DONE and not run.spec.result_only
    }
    if others:
        chosen = [each for each in st.query_params.get_all("also") if each in others]
        st.multiselect(
            "Also consider these runs on the same rows",
            others,
            format_func=others.__getitem__,
            placeholder="None",
            **in_address("also", chosen, resets=("point", "method")),
        )
