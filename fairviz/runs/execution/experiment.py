"""One run, from its spec to its stored result."""

import logging
import time
from contextlib import nullcontext, suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from fairviz import progress
from fairviz.censors.registry import METHODS
from fairviz.data.prepared import Prepared, prepare
from fairviz.errors import FairvizError, explain
from fairviz.files import write_bytes
from fairviz.nn.device import describe_device, pick_device
from fairviz.runs import store
from fairviz.runs.choosing.choice import choose
from fairviz.runs.execution.fitting import fit_and_measure, plan
from fairviz.runs.execution.measuring import Measured, measure_baseline
from fairviz.runs.execution.workers import Fitter, local_fitter
from fairviz.runs.results import DataSummary, Figures
from fairviz.runs.slider import arrays_at
from fairviz.runs.spec import RunSpec
from fairviz.runs.store import DamagedRunError, Run, runs_on

_WRITE_EVERY = 0.4  # seconds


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
) -> None:
    """Carry out a newly created run in this thread. Its state then says how it ended.

    `data`, `fits` and `fitter` are for a caller that has them already.
    """
    started = time.monotonic()
    status, error = store.INTERRUPTED, None
    try:
        with progress.watch(recorder := _Recorder(run, progress.observer())):
            run.update(status=store.RUNNING, device=describe_device(pick_device()))
            progress.report(0, "Reading the data")
            data = data or prepare(run.spec.data)
            _store_data(run, data)
            first = 0.03 if run.spec.sweep else 0.12
            if not _starts_untouched(run.spec):
                with progress.span(0, first, "Attacking the uncensored data"):
                    _store_baseline(run, *_baseline(run, data))
            with progress.span(first, first):
                fits = fits or plan(run.spec, data)
            if run.spec.has_slider:  # first and alone, so that the meeting can begin
                with progress.span(first, 1):
                    _store_points(run, data, fits[:1], fitter or fit_and_measure)
                first, fits = 0, fits[1:]
            source = nullcontext(fitter) if fitter else local_fitter(fits, data)
            with progress.span(first, 1), source as fitter:
                _store_points(run, data, fits, fitter)
            if run.spec.sweep:
                run.update(chosen=choose(run).chosen.point.number)
        recorder.write_history()
        status = store.DONE
    except progress.Cancelled:
        status = store.CANCELLED if run.cancel_requested else store.INTERRUPTED
    except Exception as failure:
        status, error = store.FAILED, explain(failure)
        raise
    finally:
        run.end(status, error=error, seconds=time.monotonic() - started)


def _store_data(run: Run, data: Prepared) -> None:
    """Keep enough of the test rows that the run opens without its data set."""
    test, sample = data.split.test, data.sample_rows
    arrays = {"groups": data.groups.index[test], "original": data.features[sample]}
    if data.groups.units is not None:
        arrays["units"] = data.groups.units[test]
    if data.outcomes is not None:
        arrays["outcomes"] = data.outcomes[test]
    run.write_arrays("test", arrays)
    if data.dataset.kind != "images":
        run.write_sample(data.dataset.features.iloc[sample])
        run.write_document("encoding", data.encoding.to_list())
    run.write_document("data", asdict(DataSummary.of(data)))


def _starts_untouched(spec: RunSpec) -> bool:
    """Whether the far end of the run's slider will serve as its baseline."""
    return spec.has_slider and METHODS[spec.method].returns_table


def _baseline(run: Run, data: Prepared) -> tuple[Figures, dict[str, np.ndarray]]:
    """Measure the uncensored rows, unless another run on the same rows already has."""
    for other in runs_on(data.fingerprint):
        with suppress(DamagedRunError):
            is_alike = other.spec.thorough == run.spec.thorough and other.is_current
            if is_alike and not _starts_untouched(other.spec):
                return other.baseline(), other.arrays("baseline")
    return measure_baseline(data, run.spec.thorough)


def _store_baseline(run: Run, figures: Figures, arrays: dict[str, np.ndarray]) -> None:
    run.write_arrays("baseline", {name: arrays[name] for name in arrays.keys() & {"scores"}})
    run.write_document("baseline", asdict(figures))


def _store_points(run: Run, data: Prepared, fits: list[RunSpec], fitter: Fitter) -> None:
    for position, fit in enumerate(fits):
        with progress.span(position / len(fits), (position + 1) / len(fits)):
            for measured in fitter(fit, data):
                _store_point(run, measured)


def _store_point(run: Run, measured: Measured) -> None:
    number = len(run.point_numbers()) + 1
    run.write_arrays(f"points/{number}", measured.arrays)
    write_bytes(run.model_path(number), measured.model)
    if measured.sample is not None:
        run.write_sample(measured.sample, f"points/{number}")
    if slider := measured.slider:
        run.write_document(f"points/{number}-slider", asdict(slider))
        if slider.starts_untouched:
            untouched = replace(slider.test.at(0), changes=None, kept=1.0)
            _store_baseline(run, untouched, arrays_at(measured.arrays, 0))
    # Last, so that its presence means that the point is whole.
    run.write_document(f"points/{number}", asdict(replace(measured.point, number=number)))
    if measured.is_kept:
        run.update(chosen=number)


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

    def warn(self, message: str, category: type[Warning]) -> None:
        """A censor's doubts are about its validation rows. A run is judged on its test rows."""

    def write_history(self) -> None:
        if self._unwritten:
            self._run.write_document("history", self._history)
            self._unwritten = False
