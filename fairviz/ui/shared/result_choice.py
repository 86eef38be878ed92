"""The choice that the view holds, and its verdict, which every page shows alike."""

import streamlit as st

from fairviz.censors.registry import METHODS
from fairviz.evaluation.verdict import INCONCLUSIVE, MET, NOT_MET
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.choice import Choice, Question, Terms
from fairviz.report.account import Account
from fairviz.report.comparison import distinct_titles
from fairviz.store.runs import LIVE, Run, list_runs
from fairviz.ui.shared.layout import has_result, next_step
from fairviz.ui.shared.live import follow_run
from fairviz.ui.shared.run_choice import choose_run, show_unfinished
from fairviz.ui.shared.text import literal, with_list
from fairviz.ui.shared.view import select, view

_BOXES = {
    MET: ("success", "check_circle"),
    NOT_MET: ("error", "cancel"),
    INCONCLUSIVE: ("warning", "help"),
    None: ("info", "info"),
}


def choice_in_view(run: Run, *, with_newer: bool = False) -> Choice:
    """`with_newer` takes in the fits that the run has made since the address was written."""
    n_fits = None if with_newer else max(0, view().parsed("upto", int, 0)) or None
    return Question.of(run, _other_runs(run), n_fits).choose(terms_in_view())


def terms_in_view() -> Terms:
    limit, rate = view().parsed("threshold", float, 0.0), view().parsed("rate", int, 0)
    aim = view().get("aim")
    return Terms(
        threshold=limit if 0.5 <= limit <= 1 else None,
        method=view().get("method"),
        aim=None if aim is None else "task" if aim == "task" else "detail",
        point=view().get("point"),
        outcome=view().parsed("outcome", int, None),
        rate=rate / 100 or None,
    )


def _other_runs(run: Run) -> list[Run]:
    wanted = [each for each in dict.fromkeys(view().get_all("also")) if each != run.id]
    runs = {each.id: each for each in list_runs()} if wanted else {}
    if not runs.keys() >= set(wanted):
        # Never give another answer under a shared link.
        message = "One of the runs that this decision was picked among no longer exists."
        next_step(message, "Threshold", "Decide again without it", run=run.id)
    return [runs[each] for each in wanted]


def choose_result() -> Choice:
    """With boxes for the run and the version. With no result, the page ends with the reason."""
    left, right = st.columns([5, 3])
    run = choose_run(left)
    if not has_result(run):
        if run.state.status in LIVE:
            message = "This run is still going. Its results will appear here."
            st.info(message, icon=":material/info:")
            follow_run(run, shown=0 if run.spec.sweep else None)
        else:
            show_unfinished(run)
        st.stop()
    choice = choice_in_view(run)
    if len(choice.pool) > 1:
        addresses = (_address_of(each, run) for each in choice.pool)
        labels = dict(zip(addresses, distinct_titles(choice.pool), strict=True))
        help = "One was picked for you. Choose another to see it."
        select("Version", "point", labels, _address_of(choice.chosen, run), place=right, help=help)
    return choice


def _address_of(candidate: Candidate, run: Run) -> str:
    return str(candidate.fit.number) if candidate.run.id == run.id else candidate.key


def require_decoder(chosen: Candidate) -> None:
    if chosen.figures.kept is None:
        message = (
            f"{METHODS[chosen.fit.method].title} makes codes, and cannot rebuild rows from them."
        )
        next_step(message, "Audit", "See its audit instead")


def verdict_box(verdict: str | None, line: str, details: list[str]) -> None:
    box, icon = _BOXES[verdict]
    with st.container(gap="xsmall"):
        getattr(st, box)(literal(line), icon=f":material/{icon}:")
        st.expander("How sure is this?", type="compact").markdown(with_list("", details))


def show_verdict(choice: Choice, remark: str = "") -> None:
    account = Account.of(choice)
    details = [*account.verdict_details, *filter(None, [remark, choice.explanation])]
    verdict_box(account.tone, account.verdict_line, details)
    with st.container():  # so that what follows keeps its place when these come and go
        if account.text_note:
            st.info(literal(account.text_note), icon=":material/edit:")
        for warning in account.warnings:
            st.warning(literal(warning), icon=":material/warning:")
        for way_out in filter(None, [account.advice, account.offer]):
            st.caption(literal(way_out))
