"""Finished runs beside one another, and beside the uncensored data."""

import streamlit as st

from fairviz.pipeline.choice import Question
from fairviz.report.comparison import beside_uncensored, choices_table, verdict_of
from fairviz.store.runs import Run
from fairviz.ui.shared.result_choice import choice_in_view
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import view
from fairviz.ui.views.compare.charts import show_accuracies, show_errors, show_trade_offs
from fairviz.ui.views.compare.selection import approvals_in_view, choose_runs
from fairviz.ui.views.compare.tables import show_tables


def show_comparison(runs: list[Run]) -> None:
    """The runs share their rows."""
    labelled, terms = choose_runs(runs), approvals_in_view(runs[0])
    # The run in view keeps the limit that it has on the other pages, and gives the uncensored row.
    in_view = {run.id: choice_in_view(run) for _, run in labelled if run.id == view().get("run")}
    choices = [(n, in_view.get(run.id) or Question.of(run).choose(terms)) for n, run in labelled]
    table, first = choices_table(choices), next(iter(in_view.values()), choices[0][1])
    verdicts = [verdict_of(choice) for _, choice in choices]
    uncensored = first.question.baseline
    whole = beside_uncensored(table, first, uncensored)
    show_tables(whole, [*verdicts, ""])
    if first.policy:
        st.caption(literal(first.policy.sentence))
    show_trade_offs(whole, labelled, uncensored)
    show_accuracies(table, first.data, uncensored)
    show_errors(labelled, first.data)
