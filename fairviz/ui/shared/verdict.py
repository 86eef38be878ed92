"""The one way in which a verdict is shown: with the leak before, the cost and any loss."""

import streamlit as st

from fairviz.evaluation.verdicts import INCONCLUSIVE, MET, NOT_MET
from fairviz.runs.choosing.choice import Choice
from fairviz.ui.shared.text import literal, with_list

_BOXES = {
    MET: ("success", "check_circle"),
    NOT_MET: ("error", "cancel"),
    INCONCLUSIVE: ("warning", "help"),
    None: ("info", "info"),
}


def verdict_box(verdict: str | None, headline: str, rest: str, lines: list[str]) -> None:
    box, icon = _BOXES[verdict]
    text = with_list(f"**{literal(headline)}** {literal(rest)}", lines)
    getattr(st, box)(text, icon=f":material/{icon}:")


def show_verdict(choice: Choice, remark: str = "") -> None:
    account, report = choice.account, choice.report
    rest = f"{account.cost} {remark}"
    verdict_box(report.verdict, account.headline, rest, account.attribute_lines)
    with st.container():  # so that what follows keeps its place when these come and go
        for warning in account.warnings:
            st.warning(literal(warning), icon=":material/warning:")
        if report.guarantee:
            st.info(report.guarantee, icon=":material/verified:")
        remarks = (choice.explanation, account.advice, account.caveat)
        st.caption(literal(" ".join(filter(None, remarks))))
