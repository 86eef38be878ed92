"""Carrying runs out, each from its spec to its stored result: one, or a batch of them."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairviz import progress
from fairviz.censors.registry import METHODS
from fairviz.data.prepared import Prepared, prepare
from fairviz.errors import FairvizError, explain
from fairviz.evaluation.folds import MOST_ROWS
from fairviz.jobs.workers import Fitter, cluster_fitter, connect, local_fitter
from fairviz.model.keys import own_key
from fairviz.nn.device import describe_device, pick_device
from fairviz.pipeline import topics
from fairviz.pipeline.fit import Fitted, Subject, fit_and_measure
from fairviz.pipeline.measure import Effort, measure
from fairviz.pipeline.outlook import first_look, plan, settled_form
from fairviz.pipeline.release import untouched
from fairviz.store.figures import DataSummary, Figures
from fairviz.store.record import Record
from fairviz.store.runs import (
    CANCELLED,
    DONE,
    FAILED,
    INTERRUPTED,
    RUNNING,
    DamagedRunError,
    Run,
    finished_runs,
    runs_on,
)
from fairviz.store.spec import Form, RunSpec

_WRITE_EVERY = 0.4  # seconds
# Wide rows are sampled for the uncensored figure, since a raw leak is plain in few of them.
_BASELINE_CELLS, _FEWEST_ROWS = 3_000_000, 2_500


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
) -> dict[int, Fitted]:
    """Carry out a newly created run in this thread. Its state then says how it ended.

    `data`, `fits` and `fitter` are for a caller that has them already.
    """
    started = time.monotonic()
    status, error, fitted = INTERRUPTED, None, {}
    try:
        with progress.watch(recorder := _Recorder(run, progress.observer())):
            run.update(status=RUNNING, device=describe_device(pick_device()))
            progress.report(0, "Reading the data")
            fitted = carry_out(run, data or prepare(run.spec.data), fits, fitter)
        recorder.write_history()
        status = DONE
    except progress.Cancelled:
        status = CANCELLED if run.cancel_requested else INTERRUPTED
    except Exception as failure:
        status, error = FAILED, explain(failure)
        raise
    finally:
        run.end(status, error=error, seconds=time.monotonic() - started)
    return fitted


def carry_out(
    run: Record,
    data: Prepared,
    fits: list[RunSpec] | None = None,
    fitter: Fitter | None = None,
    task_model: Any = None,
) -> dict[int, Fitted]:
    """Fit, release and measure, into `run`. Returns by number the fits that could be its result."""
    spec, form = run.spec, settled_form(run.spec, data)
    if spec.sweep or (data.dataset.text_columns and not METHODS[spec.method].returns_codes):
        progress.forgo_estimate()  # its steps are unlike, and their number depends on their results
    _store_data(run, data, form)
    subject, start = Subject(data, run.key(), task_model), 0.0
    if not _starts_untouched(spec, data):
        start = 0.03 if spec.sweep else 0.12
        with progress.span(0, start, "Attacking the uncensored data"):
            _store_baseline(run, *_baseline(run, subject, form))
    if isinstance(run, Run):  # only then can anybody be watching
        with progress.span(start, start, "Taking a first look"):
            _show_first_look(run, data)
    fits = [replace(fit, form=form) for fit in fits or plan(spec, data)]
    fitted = {}
    if spec.has_slider:  # first and alone, so that the meeting can begin
        with progress.span(start, 1):
            fitted = _store_fits(run, subject, fits[:1], fitter or fit_and_measure)
        start, fits = 0, fits[1:]
    source = nullcontext(fitter) if fitter else local_fitter(fits, subject)
    with progress.span(start, 1), source as fitter:
        return fitted | _store_fits(run, subject, fits, fitter)


def _store_data(run: Record, data: Prepared, form: Form) -> None:
    """Keep enough of the rows that the run opens without its data set."""
    rows, sample = data.costed_rows, data.sample_rows
    arrays = {"groups": data.groups.index[rows], "original": data.features[sample]}
    if data.groups.units is not None:
        arrays["units"] = data.groups.units[rows]
    if data.outcomes is not None:
        arrays["outcomes"] = data.outcomes[rows]
    run.write_arrays("test", arrays)
    if data.dataset.kind != "images":
        run.write_sample(data.dataset.features.iloc[sample])
        run.write_record("encoding", data.encoding.to_list())
    topics.store_numbers(run, data)
    run.write_record("data", DataSummary.of(data, bool(form.is_shuffled)))


def _show_first_look(run: Run, data: Prepared) -> None:
    look = first_look(data, run.baseline().audit if run.has("baseline.json") else None)
    run.write_first_look(look)
    progress.tell(look.text)


def _starts_untouched(spec: RunSpec, data: Prepared) -> bool:
    """Whether the far end of the run's slider will serve as its baseline."""
    return spec.has_slider and METHODS[spec.method].returns_table and not data.dataset.text_columns


def _baseline(run: Record, subject: Subject, form: Form) -> tuple[Figures, dict[str, np.ndarray]]:
    """Measure the uncensored rows, unless another run on the same rows already has."""
    data, spec = subject.data, run.spec
    for other in runs_on(data.fingerprint) if isinstance(run, Run) else []:
        with suppress(DamagedRunError):
            asked = (
                other.spec.data,
                other.spec.thorough,
                other.spec.form,
                other.data().is_shuffled,
            )
            is_alike = asked == (spec.data, spec.thorough, spec.form, form.is_shuffled)
            if is_alike and other.is_current and not _starts_untouched(other.spec, data):
                return other.baseline(), other.arrays("baseline")
    most_rows = int(np.clip(_BASELINE_CELLS // data.encoding.width, _FEWEST_ROWS, MOST_ROWS))
    effort = Effort(0, spec.thorough, subject.task_model, most_rows)
    evidence = measure(untouched(data, subject.key, form), data, effort)
    return evidence.figures, evidence.arrays


def _store_baseline(run: Record, figures: Figures, arrays: dict[str, np.ndarray]) -> None:
    run.write_arrays("baseline", {name: arrays[name] for name in arrays.keys() & {"scores"}})
    run.write_record("baseline", replace(figures, changes=None, kept=1.0))


def _store_fits(
    run: Record, subject: Subject, fits: list[RunSpec], fitter: Fitter
) -> dict[int, Fitted]:
    found = {}
    for position, spec in enumerate(fits):
        with progress.span(position / len(fits), (position + 1) / len(fits)):
            for fitted in fitter(spec, subject):
                number = _store_fit(run, fitted, subject.data)
                if not spec.sweep and (fitted.is_chosen or spec.least_change):
                    found[number] = fitted
    return found


def _store_fit(run: Record, fitted: Fitted, data: Prepared) -> int:
    number, evidence = len(run.fit_numbers()) + 1, fitted.evidence
    name = f"points/{number}"
    run.write_arrays(name, evidence.arrays)
    run.write_model(number, fitted.model)
    for suffix, sample in evidence.samples.items():
        run.write_sample(sample, name + suffix)
    if (released := evidence.samples.get("-topics")) is not None:
        topics.store_released(run, number, released, data)
    if evidence.slider:
        run.write_record(f"{name}-slider", evidence.slider)
    if evidence.analysis:
        run.write_record(f"{name}-analysis", evidence.analysis)
    if not run.has("baseline.json"):
        baseline = evidence.baseline or evidence  # the second if nothing can be changed
        _store_baseline(run, baseline.figures, baseline.arrays)
    # Last, so that its presence means that the fit is whole.
    run.write_record(name, replace(fitted.fit, number=number))
    if fitted.is_chosen and run.chosen_number() is None:
        run.set_chosen(number)
    return number


class _Recorder(progress.Observer):
    """Writes progress and history into the run, where any process can follow or cancel it."""

    def __init__(self, run: Run, outer: progress.Observer) -> None:
        self._run, self._outer = run, outer
        self._history = run.history()
        self._keeps_history = not run.spec.sweep  # its many fits share no time axis
        self._meter = progress.Meter()
        self._written, self._unwritten = -_WRITE_EVERY, False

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


def run_all(named: Sequence[tuple[str, RunSpec]], scheduler: str | None = None) -> list[Run]:
    """Carry out each (name, spec), except those that this code has already run on these rows."""
    distinct = list({spec.key: (name, spec) for name, spec in named}.values())
    runs: dict[str, Run] = {}
    with ExitStack() as stack:
        client = stack.enter_context(connect(scheduler)) if scheduler else None
        for source in dict.fromkeys(spec.data for _, spec in distinct):
            data = prepare(source)
            own = [(name, spec) for name, spec in distinct if spec.data == source]
            finished = finished_runs([spec for _, spec in own], data.fingerprint)
            runs |= {run.spec.key: run for run in finished if run}
            batch = [(name, spec, plan(spec, data)) for name, spec in own if spec.key not in runs]
            every_fit = [fit for *_, fits in batch for fit in fits]
            subject = Subject(data, own_key(data.fingerprint))
            fitter = cluster_fitter(client, every_fit, subject) if client and batch else None
            for name, spec, fits in batch:
                run = Run.create(spec, name)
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
        except progress.Cancelled:
            self.run.request_cancel()  # or it would count as interrupted
            raise

    def forgo_estimate(self) -> None:
        self.outer.forgo_estimate()

    def tell(self, finding: str) -> None:
        if self.total == 1:  # a suite would repeat it for every run
            self.outer.tell(finding)
