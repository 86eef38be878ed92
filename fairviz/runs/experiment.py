"""One run, from its spec to its stored result."""

import logging
import time
from typing import Any

from fairviz import progress
from fairviz.censors.training import describe_device, pick_device
from fairviz.data.prepared import Prepared, prepare
from fairviz.errors import FairvizError, explain
from fairviz.runs import measuring, store
from fairviz.runs.store import Run

_WRITE_EVERY = 0.4  # seconds


def execute(run: Run) -> None:
    """Carry out a newly created run in this thread. Its state then says how it ended."""
    started = time.monotonic()
    status, error = store.INTERRUPTED, None
    try:
        with progress.watch(_Recorder(run, progress.observer())):
            run.update(status=store.RUNNING, device=describe_device(pick_device()))
            progress.report(0, "Reading the data")
            data = prepare(run.spec.data)
            measuring.store_data(run, data)
            with progress.span(0, 0.1, "Attacking the uncensored data"):
                measuring.store_baseline(run, data)
            with progress.span(0.1, 1):
                run.update(chosen=_train(run, data))
        status = store.DONE
    except progress.Cancelled:
        status = store.CANCELLED if run.cancel_requested else store.INTERRUPTED
    except Exception as failure:
        status, error = store.FAILED, explain(failure)
        if not isinstance(failure, FairvizError | OSError):
            logging.getLogger(__name__).exception("Run %s failed", run.id)
    finally:
        run.end(status, error=error, seconds=time.monotonic() - started)


def _train(run: Run, data: Prepared) -> int:
    """Fit the censor and measure each of its stages. Returns the number of the one it kept."""
    spec, split = run.spec, data.split
    labels = data.dataset.protected
    censor = spec.build_censor()
    with progress.span(0, 0.65):
        censor.fit(
            data.features[split.training],
            sensitive_features=labels.iloc[split.training],
            validation=(data.features[split.validation], labels.iloc[split.validation]),
        )
    stages = censor.stages()
    for number, stage in enumerate(stages, start=1):
        start, end = (0.65 + 0.35 * n / len(stages) for n in (number - 1, number))
        with progress.span(start, end, f"Final audit of stage {number}, on the test rows"):
            measuring.store_point(run, data, stage, number, spec.method, f"Stage {number}")
    return int(getattr(censor, "stage_", 1))


class _Recorder(progress.Observer):
    """Writes progress and history into the run, where any process can follow or cancel it."""

    def __init__(self, run: Run, outer: progress.Observer) -> None:
        self._run, self._outer = run, outer
        self._history = run.history()
        self._meter = progress.Meter()
        self._written = -_WRITE_EVERY

    def advance(self, fraction: float, message: str) -> None:
        self._outer.advance(fraction, message)
        is_new = message != self._meter.message
        self._meter.update(fraction, message)
        if is_new or time.monotonic() - self._written >= _WRITE_EVERY:
            self._written = time.monotonic()
            if self._run.cancel_requested:
                raise progress.Cancelled
            self._run.write_meter(self._meter)

    def record(self, kind: str, row: Any) -> None:
        self._history[kind].append(row)
        self._run.write_document("history", self._history)

    def warn(self, message: str) -> None:
        self.record("warnings", message)
