"""The board as a component, which redraws in the browser while the thumb is held."""

from dataclasses import replace

import streamlit as st

from fairviz.pipeline.choice import Choice
from fairviz.report.board import MARKUP, SCRIPT, STYLE, Json
from fairviz.report.board.content import board, is_on_the_track, start_of
from fairviz.ui.shared.chart_tools import with_tools
from fairviz.ui.shared.view import view

_KEY, _TURN = "board", "board-turn"

_mount = st.components.v2.component("fairviz_board", html=MARKUP, css=STYLE, js=SCRIPT)


def take_move() -> None:
    """Put the limit at which the thumb was let go into the view.

    Every request repeats the last move, and a progress bar's poll may repeat an earlier one. So
    moves are numbered, and each is taken once.
    """
    current, move = view(), st.session_state.get(_KEY, {}).get("move")
    if move and move["turn"] > st.session_state.get(_TURN, 0):
        st.session_state[_TURN] = move["turn"]
        current.update(threshold=f"{move['limit']:g}", point=None)


def show_board(choice: Choice) -> None:
    data = {
        "content": _content(_identity(choice), choice),
        "start": start_of(choice),
        "turn": st.session_state.get(_TURN, 0),
    }
    with with_tools(_KEY):
        _mount(key=_KEY, data=data, on_move_change=lambda: None)


def _identity(choice: Choice) -> str:
    """All that its board depends on."""
    question, terms = choice.question, choice.terms
    if is_on_the_track(choice):
        terms = replace(terms, threshold=None)
    return repr((question.run.id, [each.key for each in question.pool], question.planned, terms))


@st.cache_resource(max_entries=16, show_spinner=False)
def _content(identity: str, _choice: Choice) -> Json:
    return board(_choice, with_rows=True)
