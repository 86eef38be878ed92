"""The set-up that every page calls, and the ways from one page to another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

import streamlit as st

from fairviz.errors import FairvizError, explain
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.view import Address, view

Value = TypeVar("Value")

# With the run, these make up a decision. They lapse when it is changed.
RUN_OPTIONS = ("also", "upto", "threshold", "method", "aim", "point", "outcome", "rate")

_MENU_PIXELS = 220  # leaves room on a projector
_STYLE = ".stMainBlockContainer{padding-top:3.8rem;max-width:84rem}.stHeading h1{font-size:2.1rem}"
_ICONS = {
    "Home": "home",
    "Data": "database",
    "Train": "model_training",
    "Threshold": "tune",
    "Audit": "fact_check",
    "Reconstructions": "compare",
    "Topics": "topic",
    "Download": "download",
    "Compare": "leaderboard",
    "Decisions": "how_to_reg",
    "Runs": "folder_open",
}


def script(name: str) -> str:
    return "app.py" if name == "Home" else f"pages/{name}.py"


@contextmanager
def page(
    name: str, title: str | None = None, lead: str | None = None, *, can_present: bool = False
) -> Iterator[None]:
    """Draw the menu and heading, and show any expected failure as a message.

    An empty `title` leaves the heading to the page.
    """
    st.set_page_config(
        f"{name} · fairviz",
        layout="wide",
        page_icon=_icon_file(),
        initial_sidebar_state=_MENU_PIXELS,
    )
    view().begin(name)
    st.html(f"<style>{_STYLE}</style>")
    if can_present and is_presenting():
        st.html("<style>.stSidebar,[data-testid=stExpandSidebarButton]{display:none}</style>")
    else:
        with st.sidebar:
            st.markdown("## fairviz")
            for entry in _ICONS:
                _page_link(entry, entry, {})
    if title != "":
        st.title(title or name, anchor=False)
    if lead:
        st.markdown(lead)
    with showing_errors():
        yield


def is_presenting() -> bool:
    return view().get("present") == "True"


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except (FairvizError, OSError, MemoryError) as error:
        st.error(literal(for_page(explain(error))), icon=":material/error:")


def when_opened(label: str, draw: Callable[[Value], object], subject: Value) -> None:
    """A fold whose content costs nothing while it is closed."""
    fold = st.expander(label, key=f"fold-{label}", on_change="rerun")
    if fold.open:
        with fold:
            draw(subject)


def _icon_file() -> str:
    # Drawn here, because Streamlit fetches its named tab icons from the internet.
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2">'
        '<circle cx="1" cy="1" r="1" fill="#0072B2"/>'
        '<path d="M1 0a1 1 0 0 1 0 2" fill="#E69F00"/></svg>'
    )


def _carried(changes: dict[str, Any]) -> Address:
    lapsed = ("goal", "present", *(RUN_OPTIONS if "run" in changes else ()))
    return view().changed(dict.fromkeys(lapsed) | changes)


def link(name: str, label: str, **changes: Any) -> None:
    """A link to another page that carries the chosen data and run along."""
    if name == view().page:
        view().expect(_carried(changes))
    _page_link(name, f":primary[{label}]", changes)


def _page_link(name: str, label: str, changes: dict[str, Any]) -> None:
    icon = f":material/{_ICONS[name]}:"
    st.page_link(script(name), label=label, icon=icon, query_params=_carried(changes))


def go_to(name: str, **changes: Any) -> NoReturn:
    address = _carried(changes)
    if name == view().page:
        view().hold(address)
        st.rerun()
    st.switch_page(script(name), query_params=address)


def next_step(message: str, name: str, label: str, **changes: Any) -> NoReturn:
    """End a page that has nothing to show, saying what to do."""
    st.info(message, icon=":material/info:")
    link(name, label, **changes)
    st.stop()


def in_address(name: str, value: object) -> dict[str, Any]:
    key = view().bind(name, value)
    st.session_state.setdefault(key, value)
    return {"key": key}
