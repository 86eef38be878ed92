"""The test images that a run keeps: browsing them, and looking at one closely."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.pipeline.candidates import Candidate, candidates
from fairviz.report import charts
from fairviz.report.charts import chart_text
from fairviz.report.samples import STRIP_LENGTH, Painter, as_markdown, mixed_rows
from fairviz.store.figures import DataSummary
from fairviz.ui.shared.drawing import show_chart
from fairviz.ui.shared.live import in_background
from fairviz.ui.shared.text import literal, percent
from fairviz.ui.shared.view import choose_page

Findings = dict[str, np.ndarray]  # see `image_probe.examine`
_GRID_STYLE = """<style>
[class*=st-key-grid] button {height: auto; padding: 3px; border-radius: 6px; border-width: 3px}
[class*=st-key-grid] button img {max-height: none !important; width: 54px; display: block}
</style>"""

_STORED, _SUREST, _CHANGED = "As they come", "Failures first", "Most changed"


@dataclass(frozen=True)
class Gallery:
    chosen: Candidate
    data: DataSummary
    originals: np.ndarray
    censored: np.ndarray
    groups: np.ndarray
    classes: np.ndarray | None
    painter: Painter

    @classmethod
    def of(cls, chosen: Candidate) -> "Gallery":
        data, test = chosen.run.data(), chosen.run.arrays("test")
        originals, censored = test["original"], chosen.arrays()["restored"]
        groups = test["groups"][: len(originals)]
        classes = test["outcomes"][: len(originals)] if "outcomes" in test else None
        painter = Painter.of(data.image_shape, originals)
        return cls(chosen, data, originals, censored, groups, classes, painter)

    @property
    def hidden(self) -> int:
        """The smallest group."""
        return int(np.argmin(self.data.group_rows["test"]))

    @property
    def seen(self) -> set[int]:
        """The rows whose originals this session has been shown, by any run on these images."""
        key = f"seen-{self.data.fingerprint}"
        if key not in st.session_state:  # Train, Threshold and the report show the first ones
            st.session_state[key] = set(mixed_rows(self.groups, STRIP_LENGTH).tolist())
        seen: set[int] = st.session_state[key]
        return seen

    def note_seen(self, rows: np.ndarray) -> None:
        self.seen.update(rows.tolist())

    def findings(self) -> Findings | None:
        """Worked out once, in the background."""
        run, name = self.chosen.run, f"points/{self.chosen.name}-findings"
        if run.has(f"{name}.safetensors"):
            return run.arrays(name)

        def work() -> None:
            from fairviz.jobs.image_probe import examine  # loads torch

            run.write_arrays(name, examine(self.chosen))

        in_background(f"{run.id} {name}", "Asking an attacker about each image", work)
        return None

    def pick(self, label: str, rows: np.ndarray, lines: list[np.ndarray], **options: Any) -> Any:
        """A button for each row, which shows its image from each of `lines`, one above another."""

        def picture(row: int) -> str:
            return as_markdown(self.painter.strip(*(line[[row]] for line in lines)), f"Image {row}")

        st.html(_GRID_STYLE)
        with st.container(key="grid"):
            return st.pills(label, rows.tolist(), format_func=picture, **options)


def show_explorer(gallery: Gallery, bar: DeltaGenerator, top: DeltaGenerator) -> None:
    """The choice of order goes in `bar`, and the rest in `top`."""
    findings = gallery.findings()
    kinds = _kinds(gallery)
    top, below = top.container(), top.container(horizontal=True, vertical_alignment="bottom")
    kind = below.selectbox("Show", kinds, width=220)
    order = bar.segmented_control(
        "Order",
        (_STORED, _SUREST, _CHANGED),
        default=_STORED,
        required=True,
        label_visibility="collapsed",
    )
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
    with below:
        rows = rows[choose_page(gallery.groups[rows], STRIP_LENGTH, f"images-{kind}-{order}")]
    gallery.note_seen(rows)
    with top:
        label = "Originals above, censored below. Click one. The censor never saw these images."
        first = _typical(gallery, rows, findings) if order == _STORED else int(rows[0])
        _show_closely(gallery, _pick_one(gallery, label, rows, first), findings)
    if findings and "became" in findings:
        _show_fates(gallery, findings["became"])


def _pick_one(gallery: Gallery, label: str, rows: np.ndarray, first: int) -> int:
    """`first` changes when the findings arrive, which must not undo a click."""
    clicked = f"clicked-{gallery.chosen.run.id}-{rows.tolist()}"
    key = f"{clicked}-{first}"

    def remember() -> None:
        st.session_state[clicked] = st.session_state[key]

    lines, default = [gallery.originals, gallery.censored], st.session_state.get(clicked, first)
    row: int = gallery.pick(
        label, rows, lines, default=default, required=True, key=key, on_change=remember
    )
    return row


def _typical(gallery: Gallery, rows: np.ndarray, findings: Findings | None) -> int:
    """Of these, one of the hidden group that fares as the middle one of that group does."""
    is_hidden = gallery.groups == gallery.hidden
    if not len(own := rows[is_hidden[rows]]):
        return int(rows[0])
    if findings:
        figures = np.array([findings[side][:, gallery.hidden] for side in ("before", "after")])
    else:
        figures = np.square(gallery.censored - gallery.originals).sum(axis=1)[None]
    distances = np.abs(figures - np.median(figures[:, is_hidden], axis=1, keepdims=True))
    return int(own[distances[:, own].sum(axis=0).argmin()])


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
        columns = st.columns(max(len(pictures), 8))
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
    title = f"What the {data.group_names[gallery.hidden]} became"
    st.subheader(literal(title), anchor=False)
    counts = np.bincount(own, minlength=len(data.outcome_names))
    chart = charts.figure(chart_text(f"Read as this {data.target}"), "Images", 260)
    names = [chart_text(name) for name in data.outcome_names]
    chart.add_bar(x=names, y=counts, text=counts, marker_color=charts.AFTER, hoverinfo="skip")
    show_chart(chart.update_xaxes(type="category"), title)
    st.caption(f"Of {len(own):,} test images, as read by a model that learned from originals.")
