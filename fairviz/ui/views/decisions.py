"""The parts of the Decisions page."""

import math
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import streamlit as st

from fairviz.data.reading.columns import Notation
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.reading.table import Table
from fairviz.data.uploads import Upload, list_uploads
from fairviz.decisions.file import (
    CheckedDecisions,
    Rule,
    check_decisions,
    likely_decision,
    may_be_probability,
)
from fairviz.decisions.findings import NO_LEGAL_CONCLUSION
from fairviz.decisions.rates import FOUR_FIFTHS
from fairviz.decisions.yes_or_no import BLANK, Meanings, count_values, number_in, spellings
from fairviz.errors import InputError
from fairviz.groups import SMALL_SHARE
from fairviz.report.html import approvals_report
from fairviz.ui.shared.drawing import show_part, with_tools
from fairviz.ui.shared.result_choice import verdict_box
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.view import KeptAnswers, select, view
from fairviz.ui.views.roles import choose_grouping, choose_merging
from fairviz.ui.views.upload import choose_notation

_MOST_LABELS = 10  # a column of more numbers than this holds scores
_MOST_ASKED, _MOST_GROUPS = 20, 200
_WAYS = {
    "values": "Those with certain values",
    "highest": "A share with the best scores",
    "median": "Those better than the median (New York City's scoring rate)",
}
_MEANINGS = {"yes": "As yes", "no": "As no", "neither": "Leave out"}
_PREFIX = "check-"  # of this page's settings in the address


def choose_upload() -> Upload:
    names = list_uploads()
    if not names:
        message = "Add a file with a row for each person: their group, and the decision or score."
        st.info(message, icon=":material/info:")
        st.stop()
    source = view().get("data") or ""
    source = source if source in names else list(names)[-1]
    select("File", "data", names, source, resets=KeptAnswers(_PREFIX, {}).names())
    return Upload(source)


def choose_check(upload: Upload) -> CheckedDecisions | None:
    table = upload.table()
    form = KeptAnswers(_PREFIX, {"data": upload.source, f"{_PREFIX}file": upload.source})
    if form.get("file") not in (None, upload.source):  # another page has changed the data
        view().update(**dict.fromkeys(form.names()))
    names, (left, right) = list(table.profiles), st.columns(2, gap="large")
    with st.expander("Advanced settings"):
        min_ratio = _choose_ratio(form)
        compares_all = form.get("all") == "True"
        label = f"Compare groups under {SMALL_SHARE:.0%} of the people too"
        st.checkbox(label, compares_all, form.key("all", compares_all))
        roles = Roles().reading(_choose_notation(form))
    with left:
        hidden = form.select_several("Columns that hold the groups", "groups", names)
        answers = {name: _is_probability(table, roles, name, form) for name in hidden}
        known = (name for name in hidden if answers[name] is False)
        groupings = tuple(_choose_grouping(table, roles, name, form) for name in known)
        target = form.select(
            "What really happened",
            "truth",
            ["", *names],
            "",
            format_func=lambda name: name or "Not known",
            help="The true outcome, such as whether a loan was repaid. Gives the gaps in errors.",
        )
    with right:
        rule = _choose_rule(table, form)
    if not (hidden and rule) or None in answers.values():
        return None
    roles = replace(roles, protected=groupings, target=target or None)
    probabilities = tuple(name for name in hidden if answers[name])
    min_share = 0 if compares_all else SMALL_SHARE
    return check_decisions(table, roles, rule, probabilities, min_ratio, min_share)


def _choose_ratio(form: KeptAnswers) -> float:
    shown = view().parsed(f"{_PREFIX}ratio", float, FOUR_FIFTHS)
    shown = shown if math.isfinite(shown) else FOUR_FIFTHS
    st.number_input(
        "Lowest impact ratio allowed",
        value=shown,
        step=0.05,
        help="The lowest group's approval rate over the highest.",
        key=form.key("ratio", shown),
    )
    return shown


def _choose_notation(form: KeptAnswers) -> Notation:
    kept = Notation(
        form.get("decimal") if form.get("decimal") in (".", ",") else None,
        {"day": True, "month": False}.get(form.get("first") or ""),
        tuple(form.get_all("not-missing")),
    )
    chosen = choose_notation(kept, form.key("notation", kept))
    first = {True: "day", False: "month", None: None}[chosen.day_first]
    form.keep({"decimal": chosen.decimal, "first": first, "not-missing": list(chosen.not_missing)})
    return chosen


def _is_probability(table: Table, roles: Roles, name: str, form: KeptAnswers) -> bool | None:
    """None until the question is answered."""
    if not may_be_probability(table, roles, name):
        return False
    question = literal(f"Is “{name}” each person's probability of being in a group?")
    answer = form.radio(question, f"chance:{name}", {"yes": "Yes", "no": "No"}, horizontal=True)
    return None if answer is None else answer == "yes"


def _choose_grouping(table: Table, roles: Roles, name: str, form: KeptAnswers) -> Grouping:
    """Unlike for training, small groups are not merged unless the user says so."""
    if (kept := table.default_grouping(name, roles)).cuts:
        with suppress(InputError):
            kept = kept.cut_at(form.get_all(f"cuts:{name}"))
        chosen = choose_grouping(table, roles, name, kept, form.key(f"bands:{name}", kept))
        if chosen.typed_cuts != kept.typed_cuts:
            form.keep({f"cuts:{name}": chosen.typed_cuts})
        return chosen
    labels = table.parse(name, roles, "category").values.value_counts().index[:_MOST_GROUPS]
    if len(labels) < 3:
        return Grouping(name)

    def ask(number: int, label: str, options: list[str]) -> list[str]:
        kept_as = f"merged{number or ''}:{name}"
        return form.select_several(label, kept_as, options, placeholder="None")

    return choose_merging(name, list(labels), ask)


def _choose_rule(table: Table, form: KeptAnswers) -> Rule | None:
    names = list(table.profiles)
    column = form.select(
        "The decision, or a score", "decision", names, likely_decision(table, names)
    )
    if column is None:
        return None
    profile, form = table.profiles[column], form.under("decision", column)
    if profile.kind == "number" and profile.distinct > 2:
        has_labels = profile.distinct <= _MOST_LABELS
        ways = {way: label for way, label in _WAYS.items() if has_labels or way != "values"}
        way = form.radio("Who counts as approved?", "way", ways, next(iter(ways)))
        if way != "values":
            return _choose_cut(column, way, form)
    meanings = _choose_meanings(table.cells(column), form)
    return Rule(column, meanings) if meanings else None


def _choose_cut(column: str, way: str | None, form: KeptAnswers) -> Rule:
    ends = {"high": "High", "low": "Low, as with a risk or a rank"}
    is_low = form.radio("Which scores are good?", "good", ends, "high", horizontal=True) == "low"
    if way == "median":
        return Rule(column, above_median=True, low_is_good=is_low)
    rate = min(99, max(1, view().parsed(f"{form.prefix}rate", int, 30)))
    st.slider("People approved, in 100", 1, 99, rate, key=form.key("rate", rate))
    return Rule(column, rate=rate / 100, low_is_good=is_low)


def _choose_meanings(cells: pd.Series, form: KeptAnswers) -> Meanings | None:
    """None until every unclear value has been asked about."""
    labels = list(spellings(cells).value_counts().index[:_MOST_ASKED])
    numbers = sorted({number for each in labels if (number := number_in(each)) is not None})
    options = [each or BLANK for each in labels] + [f"{n:g} or more" for n in numbers[1:-1]]
    favourable = form.select("Which value means yes?", "yes", options)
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
        question = literal(f"How does {each.label} count?")
        answers[each.value] = form.radio(question, f"as:{each.value}", _MEANINGS, horizontal=True)
    if None in answers.values():
        return None
    yes, no, undecided = (tuple(v for v in answers if answers[v] == way) for way in _MEANINGS)
    return Meanings((favourable, *yes), no, undecided)


def show_check(checked: CheckedDecisions) -> None:
    audit = checked.audit
    with with_tools(f"Approval rates in {checked.title}", "approvals"):
        show_part("approvals", audit.rates, " ".join(audit.notes))
    details = [line for line in audit.details if line not in audit.warnings]
    verdict_box(audit.verdict, audit.verdict_line, [audit.finding, *details])
    for warning in audit.warnings:
        st.warning(literal(warning), icon=":material/warning:")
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
