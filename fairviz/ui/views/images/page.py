"""The ways of looking at censored images."""

from streamlit.delta_generator import DeltaGenerator

from fairviz.data.catalog import SOURCES
from fairviz.pipeline.choice import Choice
from fairviz.ui.views.images.blind_test import show_blind_test
from fairviz.ui.views.images.explore import show_explorer
from fairviz.ui.views.images.gallery import Gallery
from fairviz.ui.views.images.own_digit import show_own_digit
from fairviz.ui.views.images.side_by_side import show_side_by_side

_EXPLORE, _BLIND, _BESIDE, _DRAW = "Explore", "Blind test", "Methods side by side", "Draw a digit"


def show_images(choice: Choice, top: DeltaGenerator) -> None:
    """The images go in `top`, and any closer look follows here."""
    gallery, views = Gallery.of(choice.chosen), [_EXPLORE, _BLIND, _BESIDE]
    if choice.question.spec.data.source in SOURCES:  # whose images are all digits
        views.append(_DRAW)
    bar = top.container(horizontal=True, vertical_alignment="bottom")
    view = bar.segmented_control(
        "View", views, default=_EXPLORE, required=True, label_visibility="collapsed"
    )
    if view == _EXPLORE:
        show_explorer(gallery, bar, top)
        return
    with top:
        if view == _BLIND:
            show_blind_test(gallery)
        elif view == _DRAW:
            show_own_digit(gallery)
        else:
            show_side_by_side(gallery, choice)
