"""The parts of the Decisions page."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from fairviz.data.user.columns import Notation
from fairviz.data.user.grouping import Grouping
from fairviz.data.user.roles import Roles
from fairviz.data.user.table import Table
from fairviz.data.user.uploads import Upload, list_uploads
from fairviz.errors import InputError
from fairviz.evaluation.counting import BLANK, Meanings, count_values, number_in, spellings
from fairviz.evaluation.decisions import NO_LEGAL_CONCLUSION
from fairviz.evaluation.rates import FOUR_FIFTHS, SMALL_SHARE
from fairviz.runs.release.decision_file import (
    CheckedDecisions,
    Rule,
    check_decisions,
    likely_decision,
    may_be_probability,
)
from fairviz.runs.reporting.approvals_report import approvals_report
from fairviz.ui.shared.drawing import show_part
from fairviz.ui.shared.layout import in_address
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.verdict import verdict_box
from fairviz.ui.views.upload import choose_grouping, choose_notation

_MOST_LABELS = 10  # a column of more numbers than this holds scores
_MOST_ASKED, _MOST_GROUPS = 20, 200
_VALUES, _HIGHEST = "Those with certain values", "A share with the highest scores"
_MEDIAN = "Those above the median (New York City's scoring rate)"
_ANSWERS = ("As yes", "As no", "Leave out")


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
        compares_all = st.checkbox(f"Compare groups under {SMALL_SHARE:.0%} of the people too")
        notation = choose_notation(Notation(None), key)
    roles = Roles().reading(notation)
    with left:
        hidden = st.multiselect("Columns that hold the groups", names, key=f"{key}-groups")
        answers = {name: _is_probability(table, roles, name, key) for name in hidden}
        known = (name for name in hidden if answers[name] is False)
        groupings = tuple(_choose_grouping(table, roles, name, key) for name in known)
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
    if not (hidden and rule) or None in answers.values():
        return None
    roles = replace(roles, protected=groupings, target=target)
    probabilities = tuple(name for name in hidden if answers[name])
    min_share = 0 if compares_all else SMALL_SHARE
    return check_decisions(table, roles, rule, probabilities, min_ratio, min_share)


def _is_probability(table: Table, roles: Roles, name: str, key: str) -> bool | None:
    """None until the question is answered."""
    if not may_be_probability(table, roles, name):
        return False
    question = literal(f"Is “{name}” each person's probability of being in a group?")
    answer = st.radio(question, ["Yes", "No"], None, horizontal=True, key=f"{key}-{name}-chance")
    return None if answer is None else answer == "Yes"


def _choose_grouping(table: Table, roles: Roles, name: str, key: str) -> Grouping:
    """Unlike for training, small groups are not merged unless the user says so."""
    if table.default_grouping(name, roles).cuts:
        return choose_grouping(table, roles, name, None, key)
    labels = table.parse(name, roles, "category").values.value_counts().index[:_MOST_GROUPS]
    if len(labels) < 3:
        return Grouping(name)
    label = literal(f"Groups of {name} to merge into one")
    merged = st.multiselect(label, labels, placeholder="None", key=f"{key}-{name}-merged")
    return Grouping(name, merged=tuple(merged))


def _choose_rule(table: Table, key: str) -> Rule | None:
    names = list(table.profiles)
    likely = likely_decision(table, names)
    index = names.index(likely) if likely else None
    column = st.selectbox("The decision, or a score", names, index, key=f"{key}-decision")
    if column is None:
        return None
    profile, key = table.profiles[column], f"{key}-{column}"
    if profile.kind == "number" and profile.distinct > 2:
        ways = [_VALUES, _HIGHEST, _MEDIAN][profile.distinct > _MOST_LABELS :]
        way = st.radio("Who counts as approved?", ways, key=f"{key}-way")
        if way == _MEDIAN:
            return Rule(column, above_median=True)
        if way == _HIGHEST:
            return Rule(column, rate=st.slider("People approved, in 100", 1, 99, 30) / 100)
    meanings = _choose_meanings(table.cells(column), key)
    return Rule(column, meanings) if meanings else None


def _choose_meanings(cells: pd.Series, key: str) -> Meanings | None:
    """None until every unclear value has been asked about."""
    labels = list(spellings(cells).value_counts().index[:_MOST_ASKED])
    numbers = sorted({number for each in labels if (number := number_in(each)) is not None})
    options = [each or BLANK for each in labels] + [f"{n:g} or more" for n in numbers[1:-1]]
    favourable = st.selectbox("Which value means yes?", options, None, key=f"{key}-yes")
    if favourable is None:
        return None
    values = count_values(cells, Meanings((favourable,)))
    unclear = [each for each in values if each.counted_as is None]
    if len(unclear) > _MOST_ASKED:
        raise InputError(
            f"This column has {len(values):,} different values, too many for decisions."
        )
    answers = {}
    for each in unclear:
        question, own_key = literal(f"How does {each.label} count?"), f"{key}-as-{each.value}"
        answers[each.value] = st.radio(question, _ANSWERS, None, horizontal=True, key=own_key)
    if None in answers.values():
        return None
    yes, no, undecided = (tuple(v for v in answers if answers[v] == way) for way in _ANSWERS)
    return Meanings((favourable, *yes), no, undecided)


def show_check(checked: CheckedDecisions) -> None:
    audit = checked.audit
    verdict_box(audit.verdict, audit.headline, "", audit.details)
    show_part("approvals", audit.rates, " ".join(audit.notes))
    show_part("table", audit.table())
    remarks = [audit.table_note, NO_LEGAL_CONCLUSION, *map(for_page, checked.notes)]
    st.caption(literal(" ".join(remarks)))
    st.download_button(
        "Download the report",
        approvals_report(checked),
        "fairviz-decisions.html",
        "text/html",
        on_click="ignore",
        icon=":material/description:",
    )
