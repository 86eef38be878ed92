"""What a data set looks like before it is censored."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from fairviz.data.catalog import find_source
from fairviz.data.dataset import Dataset, DataSpec
from fairviz.data.prepared import prepare, text_notes
from fairviz.data.reading.times import with_times_as_text
from fairviz.evaluation import wording
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.wording import in_100, range_in_100
from fairviz.groups import Groups
from fairviz.report import charts
from fairviz.report.samples import Painter
from fairviz.ui.shared.drawing import show_chart
from fairviz.ui.shared.live import in_background, offer_job
from fairviz.ui.shared.text import for_page, literal, percent, with_list

if TYPE_CHECKING:
    from fairviz.explore.proxies import Proxy

_PREVIEW_ROWS = 100
_PROXIES_SHOWN = 12


def offer_preparation(spec: DataSpec, need: str, action: str) -> None:
    """A button that downloads and embeds in the background, and that job's progress."""
    title = f"Preparing {find_source(spec.source).title}"
    offer_job(f"prepare {spec}", title, lambda: prepare(spec), need, action)


def show_preview(dataset: Dataset, groups: Groups) -> None:
    st.subheader("A first look", anchor=False)
    if dataset.kind == "images":
        st.caption(literal(for_page(" ".join(dataset.notes))))
        for number, name in enumerate(groups.names):
            rows = (groups.index == number).nonzero()[0]
            spread = rows[:: max(1, len(rows) // 18)][:18]
            st.caption(literal(name.capitalize()))
            images = dataset.features.iloc[spread].to_numpy()
            st.image(Painter.of(dataset.image_shape, images).strip(images), width="stretch")
        return
    parts = [dataset.protected, dataset.features, dataset.target]
    table = pd.concat([part.head(_PREVIEW_ROWS) for part in parts if part is not None], axis=1)
    st.dataframe(with_times_as_text(table), hide_index=True, height=250)
    target = (
        "" if dataset.target is None else f" The outcome to predict is “{dataset.target.name}”."
    )
    st.caption(literal(f"The first {len(table)} of {len(dataset.features):,} rows.{target}"))
    if dataset.notes:
        with st.expander(f"What was changed in reading the file ({len(dataset.notes)})"):
            st.text(for_page("\n".join(dataset.notes)))


def show_text_notes(spec: DataSpec, dataset: Dataset) -> None:
    for note in text_notes(dataset, spec):
        st.info(literal(for_page(note)), icon=":material/info:")


def show_group_sizes(groups: Groups) -> None:
    st.subheader("Group sizes", anchor=False)
    show_chart(charts.group_sizes(groups.names, groups.counts.tolist()), "Group sizes")


def show_raw_leak(spec: DataSpec, dataset: Dataset) -> None:
    st.subheader("How much gives it away?", anchor=False)
    title = "Trying to guess the attribute"
    report = in_background(f"audit {spec}", title, lambda: _quick_audit(spec, dataset))
    if report is None:
        return
    st.metric(
        "Right guesses before censoring",
        percent(report.leakage),
        help="Balanced accuracy of the best of several adversaries, on the two groups that it "
        "separates best. A quick check; a run's audit uses more rows.",
    )
    found = literal(wording.headline(report, dataset.attribute))
    st.markdown(with_list(found, wording.attribute_lines(report)))
    st.caption(
        f"The true figure could be {range_in_100(report)}. Each of {report.rows:,} rows was "
        "guessed by attackers that learned from the others."
    )


def _quick_audit(spec: DataSpec, dataset: Dataset) -> AuditReport:
    from fairviz.pipeline.outlook import quick_look  # loads torch

    data = prepare(spec, dataset)
    covered = wording.coverage(data.groups.names, data.small_groups, is_censored=False)
    return replace(quick_look(data, data.split.all), coverage=covered)


def show_proxies(spec: DataSpec, dataset: Dataset) -> None:
    st.subheader("Which columns give it away?", anchor=False)
    proxies = in_background(
        f"proxies {spec}", "Trying each column", lambda: _proxies(spec, dataset)
    )
    if proxies is None:
        return
    first, team = proxies[0], [proxy.together for proxy in proxies if proxy.together]
    st.markdown(
        literal(
            f"From “{first.name}” alone, {dataset.attribute} is guessed right "
            f"{in_100(first.alone.leakage)} times in 100 ({range_in_100(first.alone)}). "
            f"From the top {len(team)} together it is {in_100(team[-1].leakage)} "
            f"({range_in_100(team[-1])})."
        )
    )
    show_chart(
        charts.proxies(proxies[:_PROXIES_SHOWN]), f"Which columns give {dataset.attribute} away"
    )


def _proxies(spec: DataSpec, dataset: Dataset) -> "list[Proxy]":
    from fairviz.pipeline.outlook import find_proxies

    return find_proxies(prepare(spec, dataset))
