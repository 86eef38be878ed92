"""The one way in which a verdict is shown: one line, with the evidence folded under it."""

import streamlit as st

from fairviz.evaluation.verdict import INCONCLUSIVE, MET, NOT_MET
from fairviz.pipeline.choice import Choice
from fairviz.ui.shared.text import literal, with_list

_BOXES = {
    MET: ("success", "check_circle"),
    NOT_MET: ("error", "cancel"),
    INCONCLUSIVE: ("warning", "help"),
    None: ("info", "info"),
}


def verdict_box(verdict: str | None, line: str, details: list[str]) -> None:
    box, icon = _BOXES[verdict]
    with st.container(gap="xsmall"):
        getattr(st, box)(literal(line), icon=f":material/{icon}:")
        st.expander("How sure is this?", type="compact").markdown(with_list("", details))


def show_verdict(choice: Choice, remark: str = "") -> None:
    account = choice.account
    details = [*account.verdict_details, *filter(None, [remark, choice.explanation])]
    verdict_box(choice.report.verdict, account.verdict_line, details)
    with st.container():  # so that what follows keeps its place when these come and go
        if account.text_note:
            st.info(literal(account.text_note), icon=":material/edit:")
        for warning in account.warnings:
            st.warning(literal(warning), icon=":material/warning:")
        for way_out in filter(None, [account.advice, account.offer]):
            st.caption(literal(way_out))
