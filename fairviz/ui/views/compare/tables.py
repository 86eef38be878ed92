"""The compared runs as tables, and as CSV files."""

import pandas as pd
import streamlit as st

from fairviz.data.writing.files import csv_text
from fairviz.report.comparison import (
    in_plain_words,
    means_table,
    plain_name,
    summarise,
    verdict_counts,
)
from fairviz.ui.shared.drawing import show_part

_SHOWN = ("leakage", "lowest met", "kept", "task accuracy", "AUC", "R²", "parity gap")
_HEADINGS = {"seeds": "Seeds", "AUC": "Outcome predicted, as AUC"}


def show_tables(table: pd.DataFrame, verdicts: list[str]) -> None:
    """`verdicts` has one for each row."""
    st.subheader("Mean ± deviation over the seeds", anchor=False)
    shown = [*_SHOWN, *(name for name in table if name.startswith("leakage, "))]
    plain = in_plain_words(table.dropna(axis=1, how="all"))
    summary = summarise(plain, map(plain_name, shown), decimals=1)
    summary = summary.drop(columns="Data").rename(columns=_HEADINGS)
    # Any data meets a limit of 100.
    proves_none = table.groupby("method", sort=False)["lowest met"].max().round(3) >= 1
    summary.loc[proves_none.to_numpy(), plain_name("lowest met")] = "none"
    means, counts = means_table(plain), verdict_counts(plain["Method"], verdicts)
    summary.insert(2, "Verdict", counts)
    means.insert(3, "Verdict", counts)
    plain.insert(3, "Verdict", verdicts)
    show_part("table", summary)
    with st.container(horizontal=True):
        st.download_button("Means as CSV", csv_text(means), "comparison.csv", on_click="ignore")
        st.download_button("Each run as CSV", csv_text(plain), "runs.csv", on_click="ignore")
