"""Choosing a run, and saying how it ended."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.censors.registry import METHODS
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdicts import INCONCLUSIVE, MET, NOT_MET
from fairviz.evaluation.wording import VERDICT_WORDS
from fairviz.runs import store
from fairviz.runs.choosing.account import LITTLE_LEFT, Account
from fairviz.runs.choosing.trade_off import candidates, pick
from fairviz.runs.execution.jobs import start_run
from fairviz.runs.results import Point
from fairviz.runs.spec import Aim
from fairviz.runs.store import DamagedRunError, Run, list_runs, runs_on
from fairviz.ui.shared.layout import RUN_OPTIONS, from_address, go_to, in_address, next_step
from fairviz.ui.shared.live import follow_run
from fairviz.ui.shared.text import literal, percent, with_list

_UNFINISHED = {
    store.CANCELLED: "This run was cancelled.",
    store.INTERRUPTED: "This run was interrupted: fairviz stopped while it was going.",
    store.FAILED: "This run failed.",
    store.DAMAGED: "This run cannot be opened.",
}
_VERDICT_BOXES = {
    MET: ("success", "check_circle"),
    NOT_MET: ("error", "cancel"),
    INCONCLUSIVE: ("warning", "help"),
    None: ("info", "info"),
}


def run_label(run: Run) -> str:
    return f"{run.name} · {run.created.astimezone():%d %b %H:%M:%S}"


def run_in_address(runs: Sequence[Run] | None = None) -> Run | None:
    wanted = st.query_params.get("run")
    return next((run for run in (list_runs() if runs is None else runs) if run.id == wanted), None)


def choose_run(place: DeltaGenerator | None) -> Run:
    """The run in the address, or else the newest finished one. `place` gets a box to change it."""
    runs = list_runs()
    if not runs:
        next_step(
            "There are no runs yet. Train a censor first.", "Train", "Train a censor", run=None
        )
    run = run_in_address(runs)
    if run is None:
        if "run" in st.query_params:
            # Never show another run's verdict under a shared link.
            next_step("The run in this link no longer exists.", "Runs", "Choose a run", run=None)
        run = next((run for run in runs if run.state.status == store.DONE), runs[0])
        st.query_params["run"] = run.id
        st.rerun()  # so that the menu's links carry it
    if place:
        labels = {run.id: run_label(run) for run in runs}
        arguments = in_address("run", run.id, resets=RUN_OPTIONS)
        place.selectbox("Run", labels, format_func=labels.__getitem__, **arguments)
    return run


def choose_result() -> tuple[Run, Point]:
    """A finished run and one of its points. Otherwise the page ends with what is going on."""
    left, right = st.columns([5, 3])
    run = choose_run(left)
    state = run.state
    # A point of an unfinished sweep is whole, and the Threshold page links to it.
    linked = from_address("point", int, 0) in run.point_numbers() and state.status != store.DAMAGED
    if state.status in store.LIVE and not linked:
        st.info("This run is still going. Its results will appear here.", icon=":material/info:")
        follow_run(run)
        st.stop()
    if state.status != store.DONE and not linked:
        show_unfinished(run)
        st.stop()
    points = {point.number: point for point in run.points()}
    chosen = min(points) if linked and not state.chosen else run.result().number
    number = from_address("point", int, _picked_by_slider(run) or chosen)
    number = number if number in points else chosen
    if len(points) > 1:
        right.selectbox(
            "Version",
            points,
            format_func=lambda n: _version_label(run, points[n], chosen),
            help="The run kept one version, going by its validation rows alone.",
            **in_address("point", number),
        )
    return run, points[number]


def _picked_by_slider(run: Run) -> int | None:
    """So that the menu leads from the Threshold page to the censor picked there."""
    if not (limit := limit_in_address(0)):
        return None
    method, aim = narrowing(run)
    own = [each for each in candidates(runs_on(run.data().fingerprint)) if each.run.id == run.id]
    allowed = [each for each in own if each.point.method == method] or own
    return pick(allowed, limit, aim=aim).point.number if allowed else None


def narrowing(run: Run) -> tuple[str, Aim]:
    """The method to pick among, and what usefulness means, as the address has them."""
    wants_task = st.query_params.get("aim", run.spec.aim) == "task"
    aim: Aim = "task" if wants_task and run.data().target else "detail"
    return st.query_params.get("method", "all"), aim


def _version_label(run: Run, point: Point, kept: int) -> str:
    if run.spec.sweep:
        return f"{METHODS[point.method].title}, {point.label.lower()}"
    return f"{point.label} (kept)" if point.number == kept else point.label


def require_decoder(point: Point) -> None:
    if point.test.kept is None:
        message = f"{METHODS[point.method].title} makes codes, and cannot rebuild rows from them."
        next_step(message, "Audit", "See its audit instead")


def limit_in_address(default: float) -> float:
    limit = from_address("threshold", float, default)
    return limit if 0.5 <= limit <= 1 else default


def judged(run: Run, point: Point) -> AuditReport:
    """A point's test audit. Unless it is what the run set out to make, its bounds are wider."""
    spec, limit = run.spec, limit_in_address(0) or run.spec.threshold
    if point.number == run.state.chosen and not spec.sweep and "threshold" not in st.query_params:
        return point.test.audit
    pool = candidates(runs_on(run.data().fingerprint))
    return point.test.audit.at(limit, max(len(pool), len(run.point_numbers())))


def show_verdict(account: Account, remark: str = "") -> None:
    """The one way in which a verdict is shown: with the leak before, the cost and any loss."""
    box, icon = _VERDICT_BOXES[account.report.verdict]
    text = f"**{literal(account.headline)}** {literal(f'{account.cost} {remark}')}"
    getattr(st, box)(with_list(text, account.attribute_lines), icon=f":material/{icon}:")
    for loss in account.losses:
        st.warning(literal(loss), icon=":material/warning:")
    if account.advice:
        st.caption(account.advice)
    if account.caveat:
        st.info(account.caveat, icon=":material/info:")
    if account.report.guarantee:
        st.info(account.report.guarantee, icon=":material/verified:")


def show_unfinished(run: Run) -> None:
    state = run.state
    box = st.error if state.error else st.warning
    box(literal(f"{_UNFINISHED[state.status]} {state.error or ''}"), icon=":material/error:")
    if state.status != store.DAMAGED and st.button("Start it again"):
        go_to("Threshold" if run.spec.sweep else "Train", run=start_run(run.spec, run.name).id)


def outcome(run: Run) -> str:
    """A few words for lists of runs."""
    state = run.state
    if state.status != store.DONE:
        return state.status.capitalize()
    try:
        account = Account.of(run, run.result())
        if run.spec.sweep:
            return f"Trade-off of {len(run.point_numbers())} censors"
    except DamagedRunError:
        return store.DAMAGED.capitalize()
    report, before = account.report, account.before.audit.leakage
    parts = [f"Guessed right {percent(report.leakage, 0)}, from {percent(before, 0)}"]
    if changes := account.after.changes:
        parts.append(f"{percent(changes.cells_left, 0)} of cells kept")
    elif account.after.kept is not None:
        parts.append(f"{percent(max(0.0, account.after.kept), 0)} kept")
    if report.verdict:
        parts.append(f"limit {VERDICT_WORDS[report.verdict]}")
    if account.losses:
        parts.append(LITTLE_LEFT)
    return ", ".join(parts)


def home_page(run: Run) -> str:
    """The page that best shows a run as it stands."""
    status = run.state.status
    if status != store.DAMAGED and run.spec.sweep:
        return "Threshold"
    return "Audit" if status == store.DONE else "Train"
