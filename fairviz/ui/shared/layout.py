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
# Until these are set, they are those of the run.
DATA_OPTIONS = ("data", "protected", "digit", "reviews", "model")

_MENU_PIXELS = 220  # leaves room on a projector
_STYLE = (
    ".stMainBlockContainer{padding-top:3.8rem;max-width:84rem}.stHeading h1{font-size:2.1rem}"
    ".stSidebar .stPageLink{margin:.35rem 0}"
    ".stSidebar [data-testid=stCaptionContainer]{margin:.8rem 0 0}"
    ".stSidebar [data-testid=stCaptionContainer] p{margin:0}"
)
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
    "Papers": "menu_book",
    "Decisions": "how_to_reg",
    "Runs": "folder_open",
}
_STEPS = {
    "1. Hide": ("Data", "Train"),
    "2. Judge": ("Threshold", "Audit", "Reconstructions", "Topics"),
    "3. Hand over": ("Download",),
    "More": ("Compare", "Papers", "Decisions", "Runs"),
}
_ALWAYS_LISTED = (*_STEPS["1. Hide"], *_STEPS["More"])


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
    has_menu = not (can_present and is_presenting())
    if has_menu:
        st.sidebar.markdown("## fairviz")
    else:
        st.html("<style>.stSidebar,[data-testid=stExpandSidebarButton]{display:none}</style>")
    if title != "":
        st.title(title or name, anchor=False)
    if lead:
        st.markdown(lead)
    if has_menu:
        with st.sidebar, st.container(gap=None):
            _show_menu(name)
    with showing_errors():
        yield


def _show_menu(current: str) -> None:
    # Imported here, so that a cold server shows the heading before it loads pandas.
    from fairviz.ui.shared.current_run import result_pages

    listed = {current, *_ALWAYS_LISTED, *result_pages()}
    _page_link("Home", "Home", {})
    for step, names in _STEPS.items():
        if shown := [name for name in names if name in listed]:
            st.caption(literal(step))
            for name in shown:
                _page_link(name, name, {})
    if "Download" not in listed:
        _page_link("Download", "Use a saved model", {"run": None})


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
    lapsed = ["goal", "present"]
    if "run" in changes:
        lapsed += RUN_OPTIONS
    if changes.get("run"):
        lapsed += DATA_OPTIONS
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
