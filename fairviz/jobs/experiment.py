"""Carrying runs out, each from its spec to its stored result: one, or a batch of them."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairviz import progress
from fairviz.censors.registry import METHODS
from fairviz.data.prepared import Prepared, prepare
from fairviz.errors import FairvizError, explain
from fairviz.jobs.workers import (
    Fitter,
    Subject,
    cluster_fitter,
    connect,
    fit_and_measure,
    local_fitter,
)
from fairviz.model.keys import own_key
from fairviz.model.release import Release
from fairviz.nn.device import describe_device, pick_device
from fairviz.pipeline.outlook import first_look, plan
from fairviz.pipeline.recording import add_baseline, add_fit, begin, starts_untouched
from fairviz.report.samples import STRIP_LENGTH, mixed_rows
from fairviz.store.record import Record
from fairviz.store.runs import (
    CANCELLED,
    DONE,
    FAILED,
    INTERRUPTED,
    RUNNING,
    Run,
    finished_runs,
)
from fairviz.store.spec import RunSpec

_WRITE_EVERY, _PREVIEW_EVERY = 0.4, 0.6  # seconds


def execute(
    run: Run,
    data: Prepared | None = None,
    fits: list[RunSpec] | None = None,
    fitter: Fitter | None = None,
) -> None:
    """Like `execute_or_raise`, but only the run's state tells of a failure."""
    try:
        execute_or_raise(run, data, fits, fitter)
    except (FairvizError, OSError):
        pass
    except Exception:
        logging.getLogger(__name__).exception("Run %s failed", run.id)


def execute_or_raise(
    run: Run,
    data: Prepared | None = None,
    fits: list[RunSpec] | None = None,
    fitter: Fitter | None = None,
) -> dict[int, Release]:
    """Carry out a newly created run in this thread. Its state then says how it ended.

    `data`, `fits` and `fitter` are for a caller that has them already.
    """
    started = time.monotonic()
    status, error, releases = INTERRUPTED, None, {}
    try:
        with progress.watch(recorder := _Recorder(run, progress.observer())):
            run.update(status=RUNNING, device=describe_device(pick_device()))
            progress.report(0, "Reading the data")
            releases = carry_out(run, data or prepare(run.spec.data), fits, fitter)
        recorder.write_history()
        status = DONE
    except progress.Cancelled:
        status = CANCELLED if run.cancel_requested else INTERRUPTED
    except Exception as failure:
        status, error = FAILED, explain(failure)
        raise
    finally:
        run.end(status, error=error, seconds=time.monotonic() - started)
    return releases


def carry_out(
    run: Record, data: Prepared, fits: list[RunSpec] | None = None, fitter: Fitter | None = None
) -> dict[int, Release]:
    """Into `run`. Returns by number the releases that are at hand and could be its result."""
    spec = run.spec
    if spec.sweep or (data.dataset.text_columns and not METHODS[spec.method].returns_codes):
        progress.forgo_estimate()  # its steps are unlike, and their number depends on their results
    form, bar = begin(run, data), progress.Shares()
    # A preview takes the place of the first look, so the baseline waits for the first fit.
    baseline_waits = data.dataset.kind == "images" and METHODS[spec.method].has_preview
    if not baseline_waits:
        baseline_share = 0 if starts_untouched(spec, data) else 0.03 if spec.sweep else 0.12
        with progress.span(*bar.take(baseline_share)):
            add_baseline(run, data, form)
        if isinstance(run, Run):  # only then can anybody be watching
            with progress.span(*bar.take(0), "Taking a first look"):
                _show_first_look(run, data)
    fits = [replace(fit, form=form) for fit in fits or plan(spec, data)]
    subject, releases = Subject(data, run.key()), {}
    rest = bar.take(0.75 if baseline_waits and not spec.sweep else 1)
    if spec.has_slider:  # first and alone, so that the meeting can begin
        with progress.span(*rest):
            releases = _add_fits(run, subject, fits[:1], fitter or fit_and_measure)
        rest, fits = (0, 1), fits[1:]
    source = nullcontext(fitter) if fitter else local_fitter(fits, subject)
    with progress.span(*rest), source as fitter:
        return releases | _add_fits(run, subject, fits, fitter)


def _add_fits(
    run: Record, subject: Subject, fits: list[RunSpec], fitter: Fitter
) -> dict[int, Release]:
    releases = {}
    for spec, share in zip(fits, progress.Shares().split(len(fits)), strict=True):
        with progress.span(*share):
            for measured in fitter(spec, subject):
                with progress.span(1, 1):
                    add_baseline(run, subject.data, spec.form)
                number = add_fit(run, measured, subject.data)
                could_be_picked = not spec.sweep and (measured.is_chosen or spec.least_change)
                if measured.release and could_be_picked:
                    releases[number] = measured.release
    return releases


def _show_first_look(run: Run, data: Prepared) -> None:
    look = first_look(data, run.baseline().audit if run.has("baseline.json") else None)
    run.write_first_look(look)
    progress.tell(look.text)


class _Recorder(progress.Observer):
    """Writes progress and history into the run, where any process can follow or cancel it."""

    def __init__(self, run: Run, outer: progress.Observer) -> None:
        self._run, self._outer = run, outer
        self._history = run.history()
        self._keeps_history = not run.spec.sweep  # its many fits share no time axis
        self._meter = progress.Meter()
        self._written, self._unwritten = -_WRITE_EVERY, False
        self._previewed = -_PREVIEW_EVERY

    def advance(self, fraction: float, message: str) -> None:
        self._outer.advance(fraction, message)
        is_new = message != self._meter.message
        self._meter.update(fraction, message)
        if is_new or time.monotonic() - self._written >= _WRITE_EVERY:
            self._written = time.monotonic()
            if self._run.cancel_requested:
                raise progress.Cancelled
            self._run.write_meter(self._meter)
            self.write_history()

    def preview(self, redraw: progress.Redraw) -> None:
        if time.monotonic() - self._previewed >= _PREVIEW_EVERY and self._shown is not None:
            self._run.write_arrays("preview", {"before": self._shown, "after": redraw(self._shown)})
            self._previewed = time.monotonic()

    @cached_property
    def _shown(self) -> np.ndarray | None:
        """The test images that the result opens on."""
        if self._run.data().kind != "images":
            return None
        test = self._run.arrays("test")
        originals = test["original"]
        return originals[mixed_rows(test["groups"][: len(originals)], STRIP_LENGTH)]

    def record(self, kind: str, row: Any) -> None:
        if self._keeps_history:
            self._history[kind].append(row)
            self._unwritten = True

    def tell(self, finding: str) -> None:
        self._outer.tell(finding)

    def forgo_estimate(self) -> None:
        self._meter.can_estimate = False
        self._outer.forgo_estimate()

    def warn(self, message: str, category: type[Warning]) -> None:
        """A censor's doubts are about its own rows. The audit of the release has the last word."""

    def write_history(self) -> None:
        if self._unwritten:
            self._run.write_record("history", self._history)
            self._unwritten = False


def run_all(
    named: Sequence[tuple[str, RunSpec]], scheduler: str | None = None, key: bytes | None = None
) -> list[Run]:
    """Carry out each (name, spec), except those that this code has already run on these rows."""
    distinct = list({spec.key: (name, spec) for name, spec in named}.values())
    runs: dict[str, Run] = {}
    with ExitStack() as stack:
        client = stack.enter_context(connect(scheduler)) if scheduler else None
        for source in dict.fromkeys(spec.data for _, spec in distinct):
            data = prepare(source)
            own = [(name, spec) for name, spec in distinct if spec.data == source]
            finished = finished_runs([spec for _, spec in own], data.fingerprint)
            subject = Subject(data, key or own_key(data.fingerprint))
            runs |= {run.spec.key: run for run in finished if run and run.key() == subject.key}
            batch = [(name, spec, plan(spec, data)) for name, spec in own if spec.key not in runs]
            every_fit = [fit for *_, fits in batch for fit in fits]
            fitter = cluster_fitter(client, every_fit, subject) if client and batch else None
            for name, spec, fits in batch:
                run = Run.create(spec, name, key)
                share = _Share(progress.observer(), run, name, len(runs), len(distinct))
                with progress.watch(share):
                    execute(run, data, fits, fitter)
                runs[spec.key] = run
                progress.report(len(runs) / len(distinct))  # ends a batch that was cancelled
    return [runs[spec.key] for _, spec in named]


@dataclass
class _Share(progress.Observer):
    """Passes one run's progress on as a part of the whole batch's."""

    outer: progress.Observer
    run: Run
    name: str
    number: int
    total: int

    def advance(self, fraction: float, message: str) -> None:
        if self.total > 1:
            message = f"Run {self.number + 1} of {self.total}: {self.name}"
        try:
            self.outer.advance((self.number + fraction) / self.total, message)
        except progress.Cancelled as stop:
            if not isinstance(stop, progress.Interrupted):
                self.run.request_cancel()
            raise

    def forgo_estimate(self) -> None:
        self.outer.forgo_estimate()

    def tell(self, finding: str) -> None:
        if self.total == 1:  # a suite would repeat it for every run
            self.outer.tell(finding)
