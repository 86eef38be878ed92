"""The decision that the address holds, which every page shows alike."""

import streamlit as st

from fairviz.censors.registry import METHODS
from fairviz.runs import store
from fairviz.runs.choosing.candidates import Candidate
from fairviz.runs.choosing.choice import Choice, Question, Terms
from fairviz.runs.store import Run, list_runs
from fairviz.ui.shared.layout import from_address, in_address, next_step
from fairviz.ui.shared.live import follow_run
from fairviz.ui.shared.run_choice import choose_run, show_unfinished


def choice_in_address(run: Run) -> Choice:
    limit, rate = from_address("threshold", float, 0.0), from_address("rate", int, 0)
    aim = st.query_params.get("aim")
    terms = Terms(
        threshold=limit if 0.5 <= limit <= 1 else None,
        method=st.query_params.get("method"),
        aim=None if aim is None else "task" if aim == "task" else "detail",
        point=st.query_params.get("point"),
        outcome=from_address("outcome", int, None),
        rate=rate / 100 or None,
    )
    n_fits = max(0, from_address("upto", int, 0)) or None
    return Question.of(run, _other_runs(run), n_fits).choose(terms)


def _other_runs(run: Run) -> list[Run]:
    wanted = [each for each in dict.fromkeys(st.query_params.get_all("also")) if each != run.id]
    runs = {each.id: each for each in list_runs()} if wanted else {}
    if not runs.keys() >= set(wanted):
        # Never give another answer under a shared link.
        message = "One of the runs that this decision was picked among no longer exists."
        next_step(message, "Threshold", "Decide again without it", run=run.id)
    return [runs[each] for each in wanted]


def has_result(run: Run) -> bool:
    """The points of an unfinished sweep are whole, and so is one that a link names."""
    status, numbers = run.state.status, run.fit_numbers()
    if status == store.DAMAGED or not numbers:
        return status == store.DONE
    return status == store.DONE or run.spec.sweep or from_address("point", int, 0) in numbers


def choose_result() -> Choice:
    """With boxes for the run and the version. With no result, the page ends with the reason."""
    left, right = st.columns([5, 3])
    run = choose_run(left)
    if not has_result(run):
        if run.state.status in store.LIVE:
            message = "This run is still going. Its results will appear here."
            st.info(message, icon=":material/info:")
            follow_run(run, shown=0 if run.spec.sweep else None)
        else:
            show_unfinished(run)
        st.stop()
    choice = choice_in_address(run)
    if len(choice.pool) > 1:
        labels = {_address_of(each, run): _label(each, choice) for each in choice.pool}
        right.selectbox(
            "Version",
            labels,
            format_func=labels.__getitem__,
            help="One was picked for you. Choose another to see it.",
            **in_address("point", _address_of(choice.chosen, run)),
        )
    return choice


def _address_of(candidate: Candidate, run: Run) -> str:
    return str(candidate.fit.number) if candidate.run.id == run.id else candidate.key


def _label(candidate: Candidate, choice: Choice) -> str:
    is_own = candidate.run.id == choice.question.run.id
    return candidate.title if is_own else f"{candidate.title} ({candidate.run.name})"


def require_decoder(chosen: Candidate) -> None:
    if chosen.figures.kept is None:
        message = (
            f"{METHODS[chosen.fit.method].title} makes codes, and cannot rebuild rows from them."
        )
        next_step(message, "Audit", "See its audit instead")
