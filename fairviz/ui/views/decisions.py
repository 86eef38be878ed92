"""The parts of the Decisions page."""

from dataclasses import replace

import streamlit as st

from fairviz.data.user.columns import Notation
from fairviz.data.user.roles import Roles
from fairviz.data.user.table import Table
from fairviz.data.user.uploads import Upload, list_uploads
from fairviz.evaluation.decisions import NO_LEGAL_CONCLUSION
from fairviz.evaluation.rates import FOUR_FIFTHS
from fairviz.runs.release.decision_file import (
    CheckedDecisions,
    Rule,
    check_decisions,
    likely_decision,
)
from fairviz.runs.reporting.approvals_report import approvals_report
from fairviz.ui.shared.drawing import show_part
from fairviz.ui.shared.layout import in_address
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.verdict import verdict_box
from fairviz.ui.views.upload import choose_grouping, choose_notation

_MOST_LABELS = 10  # a column of more numbers than this holds scores


def choose_upload() -> Upload:
    names = list_uploads()
    if not names:
        message = "Add a file with a row for each person: their group, and the decision or score."
        st.info(message, icon=":material/info:")
        st.stop()
    source = st.query_params.get("data", "")
    source = source if source in names else list(names)[-1]
    st.selectbox("File", names, format_func=names.__getitem__, **in_address("data", source))
    return Upload(source)


def choose_check(upload: Upload) -> CheckedDecisions | None:
    table, key = upload.table(), f"decisions-{upload.source}"
    names, (left, right) = list(table.profiles), st.columns(2, gap="large")
    with st.expander("Advanced settings"):
        min_ratio = st.number_input(
            "Lowest impact ratio allowed",
            value=FOUR_FIFTHS,
            step=0.05,
            help="The lowest group's approval rate over the highest. Clear it for no verdict.",
        )
        notation = choose_notation(Notation(None), key)
    roles = Roles().reading(notation)
    with left:
        hidden = st.multiselect("Columns that hold the groups", names, key=f"{key}-groups")
        groupings = tuple(choose_grouping(table, roles, name, None, key) for name in hidden)
        target = st.selectbox(
            "What really happened",
            names,
            None,
            placeholder="Optional",
            help="The true outcome, such as whether a loan was repaid. Gives the gaps in errors.",
            key=f"{key}-target",
        )
    with right:
        rule = _choose_rule(table, key)
    if not (groupings and rule):
        return None
    return check_decisions(
        table, replace(roles, protected=groupings, target=target), rule, min_ratio
    )


def _choose_rule(table: Table, key: str) -> Rule | None:
    names = list(table.profiles)
    likely = likely_decision(table, names)
    index = names.index(likely) if likely else None
    column = st.selectbox("The decision, or a score", names, index, key=f"{key}-decision")
    if column is None:
        return None
    profile = table.profiles[column]
    if profile.kind == "number" and profile.distinct > _MOST_LABELS:
        rate = st.slider("People approved, in 100", 1, 99, 30, help="Those of highest score.")
        return Rule(column, rate=rate / 100)
    labels = table.parse(column, Roles(), "category").values.value_counts().index[:_MOST_LABELS]
    favourable = st.selectbox("Which value means yes?", labels, None, key=f"{key}-{column}-yes")
    return None if favourable is None else Rule(column, favourable)


def show_check(checked: CheckedDecisions) -> None:
    audit = checked.audit
    verdict_box(audit.verdict, audit.headline, "", audit.details)
    show_part("approvals", audit.rates, checked.rule)
    show_part("table", audit.table())
    st.caption(
        literal(
            " ".join(
                ["In brackets, 95% intervals.", NO_LEGAL_CONCLUSION, *map(for_page, checked.notes)]
            )
        )
    )
    st.download_button(
        "Download the report",
        approvals_report(checked),
        "fairviz-decisions.html",
        "text/html",
        on_click="ignore",
        icon=":material/description:",
    )
