"""The set-up that every page calls, its run, and the ways from one page to another."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, TypeVar

import streamlit as st

from fairviz.data.dataset import DataSpec
from fairviz.errors import FairvizError, explain
from fairviz.store.runs import DAMAGED, DONE, LIVE, DamagedRunError, Run, list_runs
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.view import Address, view

Value = TypeVar("Value")

_BLIND_TEST_OPTIONS = ("look", "round", "dealt", "marks", "revealed")
# With the run, these make up a decision. They lapse when it is changed.
RUN_OPTIONS: tuple[str, ...] = (
    "also",
    "upto",
    "threshold",
    "method",
    "aim",
    "point",
    "outcome",
    "rate",
    *_BLIND_TEST_OPTIONS,
)
# Until these are set, they are those of the run.
DATA_OPTIONS = ("data", "protected", "digit", "reviews", "model")

_MENU_PIXELS = 220  # leaves room on a projector
_STYLE = (
    ".stMainBlockContainer{padding-top:3.8rem;max-width:84rem}.stHeading h1{font-size:2.1rem}"
    "[class*=st-key-headed-]{margin-top:-1rem}"
    "[class*=st-key-headed-] .gtitle{display:none}"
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


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Streamlit takes a browser that leaves while a page is being sent for a crash."""
    error = record.exc_info[1] if record.exc_info else None
    return type(error).__name__ != "WebSocketDisconnected"


logging.getLogger("uvicorn.error").addFilter(_is_worth_logging)


def run_in_view(runs: Sequence[Run] | None = None) -> Run | None:
    if "run" not in view():
        return None
    wanted = view().get("run")
    return next((run for run in (list_runs() if runs is None else runs) if run.id == wanted), None)


def usual_run(runs: Sequence[Run]) -> Run:
    """For an address that names none: the newest finished one."""
    return next((run for run in runs if run.state.status == DONE), runs[0])


def has_result(run: Run) -> bool:
    """The points of an unfinished sweep are whole, and so is one that a link names."""
    status, numbers = run.state.status, run.fit_numbers()
    if status == DAMAGED or not numbers:
        return status == DONE
    return status == DONE or run.spec.sweep or view().parsed("point", int, 0) in numbers


def result_pages() -> list[str]:
    """Those that apply to the run that they would open."""
    runs = list_runs()
    run = run_in_view(runs) if "run" in view() or not runs else usual_run(runs)
    with suppress(DamagedRunError):
        if run and has_result(run):
            return _pages_for(run, [each for each in runs if each.id in view().get_all("also")])
        if run and run.state.status in LIVE and run.spec.sweep:
            return ["Threshold"]  # where its progress is shown
    return []


def _pages_for(run: Run, others: list[Run]) -> list[str]:
    data, pages = run.data(), ["Threshold", "Audit", "Download"]
    fits = [each.fit(number) for each in (run, *others) for number in each.fit_numbers()]
    rebuilds_rows = data.kind != "text" and any(fit.test.kept is not None for fit in fits)
    if rebuilds_rows or any(fit.test.changed_texts for fit in fits):
        pages.append("Reconstructions")
    if data.text_columns:
        pages.append("Topics")
    return pages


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
    listed = {current, *_ALWAYS_LISTED, *result_pages()}
    _page_link("Home", "Home", {})
    for step, names in _STEPS.items():
        if shown := [name for name in names if name in listed]:
            st.caption(literal(step))
            for name in shown:
                is_next = (current, name) == ("Data", "Train")
                _page_link(name, name, _data_without_its_run() if is_next else {})
    if "Download" not in listed:
        _page_link("Download", "Use a saved model", {"run": None})


def _data_without_its_run() -> dict[str, Any]:
    """So that Train shows its form for the data in view, and not an earlier result."""
    with suppress(DamagedRunError):
        if (run := run_in_view()) and view().get("data") in (None, run.spec.data.source):
            unsaid = {k: v for k, v in data_options(run.spec.data).items() if k not in view()}
            return {"run": None} | unsaid
    return {"run": None}


def data_options(spec: DataSpec) -> dict[str, object]:
    """For a link that leads to this data, whatever the run."""
    plain = DataSpec(spec.source)
    return {
        "data": spec.source,
        "protected": list(spec.protected),
        "digit": None if spec.digit == plain.digit else spec.digit,
        "reviews": None if spec.reviews == plain.reviews else spec.reviews,
        "model": None if spec.text_model == plain.text_model else spec.text_model,
    }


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
