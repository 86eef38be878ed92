"""What a data set looks like before it is censored."""

import pandas as pd
import streamlit as st

from fairviz.data.catalog import find_source
from fairviz.data.dataset import Dataset, DataSpec
from fairviz.data.prepared import prepare
from fairviz.evaluation.report import AuditReport
from fairviz.groups import Groups, cap_groups
from fairviz.runs.jobs import QUEUE, Job
from fairviz.runs.store import CANCELLED, FAILED, LIVE
from fairviz.ui import charts
from fairviz.ui.digit_strips import strip
from fairviz.ui.live import follow_job
from fairviz.ui.text import literal, percent

_PREVIEW_ROWS = 100
_QUICK_CELLS = 1_000_000
_QUICK_SCORED = 4_000


def offer_preparation(spec: DataSpec, need: str, action: str) -> None:
    """A button that downloads and embeds in the background, and that job's progress."""
    key = f"prepare {spec}"
    job = QUEUE.find(key)
    if job and job.status in LIVE:
        follow_job(job)
        return
    if job and job.status == FAILED:
        st.error(literal(job.error), icon=":material/error:")
    elif job and job.status == CANCELLED:
        st.info("Cancelled. Starting again carries on from what was finished.")
    else:
        st.info(need, icon=":material/info:")
    if st.button(action, type="primary"):
        QUEUE.submit(Job(key, f"Preparing {find_source(spec.source).title}", lambda: prepare(spec)))
        st.rerun()


def show_preview(dataset: Dataset, groups: Groups) -> None:
    st.subheader("A first look", anchor=False)
    if dataset.kind == "images":
        for number, name in enumerate(groups.names):
            rows = (groups.index == number).nonzero()[0]
            spread = rows[:: max(1, len(rows) // 18)][:18]
            st.caption(name.capitalize())
            st.image(strip(dataset.features.iloc[spread].to_numpy()), width="stretch")
        return
    parts = [dataset.protected, dataset.features, dataset.target]
    table = pd.concat([part.head(_PREVIEW_ROWS) for part in parts if part is not None], axis=1)
    st.dataframe(table, hide_index=True, height=250)
    target = (
        "" if dataset.target is None else f" The outcome to predict is “{dataset.target.name}”."
    )
    st.caption(literal(f"The first {len(table)} of {len(dataset.features):,} rows.{target}"))


def show_group_sizes(groups: Groups) -> None:
    st.subheader("Group sizes", anchor=False)
    charts.show(charts.group_sizes(groups.names, groups.counts.tolist()))


def show_raw_leak(spec: DataSpec, dataset: Dataset) -> None:
    st.subheader("How much gives it away?", anchor=False)
    report = _quick_audit(spec)
    st.metric(
        "Right guesses before censoring",
        percent(report.leakage, 0),
        help="Balanced accuracy of the best of three adversaries, on the two groups that it "
        "separates best. A quick check; a run's audit uses more rows.",
    )
    st.markdown(literal(report.summary(dataset.attribute)))
    st.caption(f"Learned from {report.adversary_rows:,} rows and tested on {report.rows:,} others.")


@st.cache_resource(max_entries=32, show_spinner="Trying to guess the attribute…")
def _quick_audit(spec: DataSpec) -> AuditReport:
    from fairviz.runs.measuring import audit_uncensored  # loads torch

    data = prepare(spec)
    rows = data.split.validation
    most = _QUICK_SCORED // len(data.groups.levels)
    return audit_uncensored(data, rows[cap_groups(data.groups.index[rows], most, 0)], _QUICK_CELLS)
