"""Progress of background work. These parts poll only while something is going on."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from fairviz.jobs.queue import QUEUE, Job, cancel_run
from fairviz.progress import Meter
from fairviz.report import charts
from fairviz.report.comparison import outcome
from fairviz.report.samples import Painter, as_address
from fairviz.store.runs import CANCELLED, DONE, FAILED, LIVE, QUEUED, FirstLook, Run
from fairviz.ui.shared.drawing import show_chart
from fairviz.ui.shared.text import for_page, literal

Returned = TypeVar("Returned")

_POLL_SECONDS, _QUICK_POLL_SECONDS = 1.0, 0.4
_PREVIEW = "A preview of what it has learned so far. It has no verdict."


@st.fragment(run_every=_POLL_SECONDS)
def follow_run(
    run: Run, draw: Callable[[Run], None] | None = None, shown: int | None = None
) -> None:
    """Reruns the page when the run ends, or when it has more than `shown` points."""
    _rerun_if_ended(run, shown)
    state = run.state
    _bar(run.id, run.meter(), state.status, lambda: cancel_run(run), state.device)
    if not run.fit_numbers() and (look := run.first_look()):
        _show_first_look(look, run.id)
    if draw:
        draw(run)


def _show_first_look(look: FirstLook, key: str) -> None:
    st.markdown(literal(look.text))
    if look.columns:
        show_chart(charts.column_leaks(look.columns), "What each column gives away", key)


@st.fragment(run_every=_QUICK_POLL_SECONDS)
def follow_preview(run: Run, shown: int | None = None) -> None:
    """The same few images, as they are redrawn. It also sees the end sooner than `follow_run`."""
    _rerun_if_ended(run, shown)
    if run.has("preview.safetensors"):
        images = run.arrays("preview")
        painter = Painter.of(run.data().image_shape, images["before"])
        address = as_address(painter.strip(images["before"], images["after"]))
        st.html(f'<img src="{address}" alt="Preview" style="width: 100%; max-width: 56rem">')
        st.caption(f"Originals above, redrawn below. {_PREVIEW}")


def _rerun_if_ended(run: Run, shown: int | None) -> None:
    if run.state.status not in LIVE or (shown is not None and len(run.fit_numbers()) != shown):
        st.rerun()


@st.fragment(run_every=_QUICK_POLL_SECONDS)
def follow_job(job: Job) -> None:
    if job.status not in LIVE:
        st.rerun()
    _bar(job.key, job.meter, job.status, lambda: QUEUE.cancel(job.key))


@st.fragment(run_every=_POLL_SECONDS)
def follow_statuses(shown: dict[Run, str]) -> None:
    """Reruns the page when what it says of these runs is out of date."""
    if any(outcome(run) != text for run, text in shown.items()):
        st.rerun()


def offer_job(
    key: str,
    title: str,
    work: Callable[[], object],
    need: str,
    action: str,
    *,
    is_short: bool = False,
) -> None:
    """A button that starts background work, then that work's progress or failure."""
    job = QUEUE.find(key)
    if job and job.status in LIVE:
        follow_job(job)
        return
    if job and job.status == FAILED:
        st.error(literal(for_page(job.error)), icon=":material/error:")
    else:
        was_cancelled = job and job.status == CANCELLED
        st.info(f"Cancelled. {need}" if was_cancelled else need, icon=":material/info:")
    if st.button(action, f"start-{key}", type="primary"):
        QUEUE.submit(Job(key, title, work, is_short=is_short))
        st.rerun()


def in_background(
    key: str,
    title: str,
    work: Callable[[], Returned],
    *,
    is_short: bool = True,
    is_quick: bool = False,
) -> Returned | None:
    """The work's result once the queue has done it. Until then, its progress is shown.

    It replaces unfinished work of this title that the session asked for, and has moved on from.
    Quick work is waited for a moment, which spares the user a progress bar and its next poll.
    """
    asked = st.session_state.setdefault("in-background", {})
    if asked.get(title, key) != key:
        QUEUE.withdraw(asked[title])
    asked[title] = key
    new = Job(key, title, work, is_short=is_short, meter=Meter(message=title))
    job = QUEUE.find(key) or QUEUE.submit(new)
    if is_quick:
        job.ended.wait(_POLL_SECONDS)
    if job.status == DONE:
        result: Returned = job.result
        return result
    offer_job(key, title, work, "Nothing was worked out.", "Try again", is_short=is_short)
    return None


def _bar(
    key: str, meter: Meter, status: str, cancel: Callable[[], None], device: str | None = None
) -> None:
    message = "Waiting for its turn" if status == QUEUED else meter.text
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(1.0, max(0.0, meter.fraction)), literal(message))
        st.button("Cancel", key=f"cancel-{key}", on_click=cancel)
    where = f"Running on the {device}. " if device else ""
    st.caption(literal(f"{where}You can leave this page or close the tab: the work goes on."))
    if len(jobs := [job for job in QUEUE.live() if not job.is_short]) > 1:
        lines = [
            f"{n}. {literal(job.title)} ({job.status})" for n, job in enumerate(jobs[:6], start=1)
        ]
        st.markdown("\n".join([f"**Queue of {len(jobs)}**", *lines]))
