"""Browsing the images, failures included, and looking at one closely."""

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.pipeline.candidates import candidates
from fairviz.ui.charts import common as charts
from fairviz.ui.shared.drawing import show_chart
from fairviz.ui.shared.paging import choose_page
from fairviz.ui.shared.text import chart_text, literal, percent
from fairviz.ui.views.images.gallery import Findings, Gallery

_IMAGES_SHOWN = 22
_STORED, _SUREST, _CHANGED = "As they come", "The attacker is surest", "Most changed"


def show_explorer(gallery: Gallery, bar: DeltaGenerator, top: DeltaGenerator) -> None:
    """Its boxes go in `bar`, and the grid of images in `top`."""
    close_look = st.container()
    findings = gallery.findings()
    kinds = _kinds(gallery)
    kind, order = bar.selectbox("Show", kinds), bar.selectbox("Order", (_STORED, _SUREST, _CHANGED))
    rows = np.flatnonzero(kinds[kind])
    if not len(rows):
        top.caption("None of the test images that this run keeps is of that kind.")
        return
    if order == _CHANGED:
        changes = np.square(gallery.censored[rows] - gallery.originals[rows]).sum(axis=1)
        rows = rows[np.argsort(-changes)]
    elif order == _SUREST:
        if not findings:
            top.info("These images appear once the attacker has looked at them all.")
            return
        rows = rows[np.argsort(-findings["after"][rows, gallery.groups[rows]])]
    with bar:
        rows = rows[choose_page(gallery.groups[rows], _IMAGES_SHOWN, f"images-{kind}-{order}")]
    gallery.note_seen(rows)
    with top:
        label = "Originals above, censored below. Click one. The censor never saw these images."
        lines = [gallery.originals, gallery.censored]
        row = gallery.pick(label, rows, lines, default=int(rows[0]), required=True)
    with close_look:
        _show_closely(gallery, row, findings)
    if findings and "became" in findings:
        _show_fates(gallery, findings["became"])


def _kinds(gallery: Gallery) -> dict[str, np.ndarray]:
    data, groups = gallery.data, gallery.groups
    kinds: dict[str, np.ndarray] = {"A mix": np.ones(len(groups), bool)}
    kinds |= {f"Only {name}": groups == number for number, name in enumerate(data.group_names)}
    for number, name in enumerate(data.outcome_names):
        kinds[f"Where {data.target} is {name}"] = np.asarray(gallery.classes) == number
    return kinds


def _show_closely(gallery: Gallery, row: int, findings: Findings | None) -> None:
    original, censored, painter = gallery.originals[[row]], gallery.censored[[row]], gallery.painter
    steps = {"Original": original} | _steps(gallery, row, findings) | {"Censored": censored}
    pictures = {label: painter.strip(image) for label, image in steps.items()}
    pictures["Difference"] = painter.difference(original, censored)
    with st.container(border=True):
        columns = st.columns(max(len(pictures), 5))
        for column, (label, picture) in zip(columns, pictures.items(), strict=False):
            column.image(picture, literal(label), width="stretch", output_format="PNG")
        if findings:
            group = gallery.groups[row]
            before, after = (percent(findings[side][row, group], 0) for side in ("before", "after"))
            guess = percent(1 / len(gallery.data.group_names), 0)
            truth = literal(f"This is one of the group “{gallery.data.group_names[group]}”.")
            st.markdown(
                f"{truth} An attacker was **{before}** sure of that before, and is "
                f"**{after}** sure after. A blind guess is {guess}."
            )
        st.caption(painter.difference_key)


def _steps(gallery: Gallery, row: int, findings: Findings | None) -> dict[str, np.ndarray]:
    """The flow's steps, or the earlier stages of a stack."""
    if findings and "path" in findings:
        path = findings["path"][:, [row]]
        return {f"{n / (len(path) + 1):.0%} of the way": each for n, each in enumerate(path, 1)}
    chosen = gallery.chosen
    stages = [] if chosen.run.spec.sweep else candidates([chosen.run])
    earlier = (each for each in stages if each.fit.number < chosen.fit.number)
    return {each.fit.label: each.arrays()["restored"][[row]] for each in earlier}


def _show_fates(gallery: Gallery, became: np.ndarray) -> None:
    data, own = gallery.data, became[gallery.groups == gallery.hidden]
    st.subheader(literal(f"What the {data.group_names[gallery.hidden]} became"), anchor=False)
    counts = np.bincount(own, minlength=len(data.outcome_names))
    chart = charts.figure(chart_text(f"Read as this {data.target}"), "Images", 260)
    names = [chart_text(name) for name in data.outcome_names]
    chart.add_bar(x=names, y=counts, text=counts, marker_color=charts.AFTER, hoverinfo="skip")
    show_chart(chart.update_xaxes(type="category"), key="fates")
    st.caption(f"Of {len(own):,} test images, as read by a model that learned from originals.")
