"""A digit that the viewer draws, before and after censoring."""

import hashlib
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np
import streamlit as st

from fairviz.censors.registry import METHODS
from fairviz.data.builtin.digits import Strokes, as_digit
from fairviz.pipeline.candidates import Candidate
from fairviz.ui.shared.live import in_background
from fairviz.ui.shared.text import literal, percent
from fairviz.ui.views.images.gallery import Gallery

if TYPE_CHECKING:
    from fairviz.jobs.image_probe import ImageAnswer, ImageProbe

_PAD, _DRAWING = "pad", "own-digit"
_MARKUP = """
<canvas width="560" height="560" role="img" aria-label="A box to draw a digit in"></canvas>
<button>Clear</button>"""
_STYLE = """
canvas {display: block; width: 100%; max-width: 300px; box-sizing: border-box; background: white;
  border: 2px solid #8C9199; border-radius: 8px; cursor: crosshair; touch-action: none}
button {margin-top: 8px; padding: 6px 14px; font: inherit; color: inherit; background: none;
  border: 1px solid #8C919988; border-radius: 8px; cursor: pointer}"""
_SCRIPT = files("fairviz.ui.views.images").joinpath("pad.js").read_text(encoding="utf-8")

_mount = st.components.v2.component("fairviz_pad", html=_MARKUP, css=_STYLE, js=_SCRIPT)


def show_own_digit(gallery: Gallery) -> None:
    chosen, (left, right) = gallery.chosen, st.columns([1, 2], gap="large")
    with left:
        st.caption("Draw a digit here")
        digit = as_digit(_take_strokes())

    def learn() -> "ImageProbe":
        from fairviz.jobs.image_probe import ImageProbe  # loads torch

        return ImageProbe.of(chosen)

    key = f"{chosen.key} {chosen.name} drawing"
    with right:
        attacker = in_background(key, "Training an attacker on the images", learn)
        if digit is None:
            st.info("The box holds no digit yet. Draw one, and it is censored here.")
        elif attacker:
            key += f" {hashlib.sha256(digit.tobytes()).hexdigest()}"
            title = "Censoring your digit"
            if answer := in_background(key, title, lambda: attacker.ask(digit), is_quick=True):
                _show_answer(gallery, answer)


def _take_strokes() -> Strokes:
    """A progress bar's poll may repeat an earlier drawing, so they are numbered."""
    drawing = st.session_state.setdefault(_DRAWING, {"strokes": [], "turn": 0})
    sent = st.session_state.get(_PAD, {}).get("drawing")
    if sent and sent["turn"] > drawing["turn"]:
        drawing.update(sent)
    _mount(key=_PAD, data=drawing, on_drawing_change=lambda: None)
    strokes: Strokes = drawing["strokes"]
    return strokes


def _show_answer(gallery: Gallery, answer: "ImageAnswer") -> None:
    name = gallery.data.group_names[gallery.hidden]
    sides: dict[str, tuple[np.ndarray, np.ndarray]] = {
        "Yours, centred and scaled": (answer.original, answer.before),
        "Censored": (answer.censored, answer.after),
    }
    for column, (label, (image, confidence)) in zip(st.columns(2), sides.items(), strict=True):
        sure = float(confidence[gallery.hidden])
        column.caption(label)
        column.image(gallery.painter.strip(image), width=260, output_format="PNG")
        column.progress(sure, literal(f"Attacker: {percent(sure, 0)} sure of “{name}”"), width=260)
    st.caption(" ".join(_remarks(gallery.chosen)))


def _remarks(chosen: Candidate) -> list[str]:
    remarks = ["A blind guess is 50% sure. This is one attacker, and the verdict rests on many."]
    if chosen.strength < 1:
        remarks.append(f"At {chosen.strength:.0%} strength, chance leaves some digits as they are.")
    if METHODS[chosen.fit.method].needs_sensitive_features:
        remarks.append("This method needs a digit's group, so it was told the attacker's guess.")
    return remarks
