"""Where a fit is carried out: in this process, on this computer's cores, or on a Dask cluster."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from fairviz import progress
from fairviz.data.prepared import Prepared
from fairviz.errors import FairvizError, InputError
from fairviz.nn.device import pick_device
from fairviz.pipeline.fit import fit
from fairviz.pipeline.measure import Effort, Evidence, measure
from fairviz.pipeline.recording import Measured
from fairviz.pipeline.release import draw, redraw
from fairviz.store.figures import RESULT
from fairviz.store.spec import RunSpec

_MOST_PROCESSES = 4
_MOST_COPIED_BYTES = 500_000_000  # each process gets its own copy of the rows
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_EXITING = threading.Event()


@dataclass(frozen=True)
class Subject:
    """What every fit of a run works on."""

    data: Prepared
    key: bytes


Fitter = Callable[[RunSpec, Subject], Iterable[Measured]]


def fit_and_measure(spec: RunSpec, subject: Subject) -> Iterator[Measured]:
    """The steps of `hide`, with their progress, for a record that may be on another computer."""
    data, key, effort = subject.data, subject.key, Effort(spec.seed, spec.thorough)
    evidence: list[Evidence] = []
    for trained in fit(spec, data, evidence):
        is_result = trained.label in (RESULT, spec.result_label)
        which = "" if is_result else f" of {trained.label.lower()}"
        with progress.span(*trained.share):
            with progress.span(0, 0.12, "Censoring every row"):
                release = draw(trained.model, data, key, spec.form)
                redrawn = redraw(trained.model, data, key)
            with progress.span(0.12, 1, f"Auditing the release{which}"):
                evidence.append(measure(release, data, effort, redrawn))
        yield Measured.of(trained, release, evidence[-1], data)


@contextmanager
def local_fitter(fits: list[RunSpec], subject: Subject) -> Iterator[Fitter]:
    """Small networks gain little from a second thread, so several fits get a core each."""
    affordable = _MOST_COPIED_BYTES // max(1, subject.data.features.nbytes)
    count = min(len(fits), cpu_count(), _MOST_PROCESSES, affordable)
    if count < 2 or pick_device().type != "cpu":
        yield fit_and_measure
        return
    # Unlike multiprocessing, loky does not run the page's script again in each process.
    pool = ProcessPoolExecutor(
        count, timeout=5, initializer=_follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    folder = TemporaryDirectory(prefix="fairviz-", ignore_cleanup_errors=True)
    try:
        gauges = {f.key: _Gauge(Path(folder.name, str(n))) for n, f in enumerate(fits)}
        futures = {f.key: pool.submit(_fit_elsewhere, f, subject, gauges[f.key]) for f in fits}
        # At exit the pool waits for every fit, and no public hook runs before that.
        threading._register_atexit(_EXITING.set)  # type: ignore[attr-defined]
        yield _awaiting(futures, gauges)
    finally:
        pool.shutdown(kill_workers=True)
        folder.cleanup()


@dataclass(frozen=True)
class _Gauge:
    """A fit's progress in another process, as the length of a file, which is never half read."""

    path: Path

    def show(self, fraction: float) -> None:
        with suppress(OSError), self.path.open("ab") as file:  # a full disk only stops the bar
            file.write(b"." * (round(100 * fraction) - file.tell()))

    def read(self) -> float:
        return self.path.stat().st_size / 100 if self.path.exists() else 0.0


def _follow_parent(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent takes Ctrl-C, and stops these
    if hasattr(os, "nice"):
        os.nice(5)
    threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask: install fairviz with its dask extra.") from error
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FairvizError(f"Could not reach the Dask scheduler at {address}: {error}") from error


def cluster_fitter(client: Any, fits: Iterable[RunSpec], subject: Subject) -> Fitter:
    """Sends the prepared rows out and brings the results back, so no disk is shared."""
    # A task, unlike scattered data, is kept by the scheduler and outlives any worker.
    rows = client.submit(pickle.loads, pickle.dumps(subject), pure=False)
    futures = {f.key: client.submit(_fit_elsewhere, f, rows, pure=False) for f in fits}
    return _awaiting(futures, {})


def _awaiting(futures: dict[str, Any], gauges: dict[str, _Gauge]) -> Fitter:
    def results(spec: RunSpec, subject: Subject) -> list[Measured]:
        while True:
            if _EXITING.is_set():
                raise progress.Cancelled
            done = gauges[spec.key].read() if gauges else 0.0
            progress.report(done, "Training and attacking several censors at once")
            with suppress(TimeoutError):
                measured, transcript = futures[spec.key].result(timeout=0.5)
                break
        for kind, row in transcript.rows:
            progress.record(kind, row)
        return list(measured)

    return results


@dataclass
class _Transcript(progress.Observer):
    gauge: _Gauge | None
    rows: list[tuple[str, Any]] = field(default_factory=list)

    def advance(self, fraction: float, message: str) -> None:
        if self.gauge:
            self.gauge.show(fraction)

    def record(self, kind: str, row: Any) -> None:
        self.rows.append((kind, row))

    def warn(self, message: str, category: type[Warning]) -> None:
        """As for a fit in the run's own process, the release's verdict says it."""


def _fit_elsewhere(
    spec: RunSpec, subject: Subject, gauge: _Gauge | None = None
) -> tuple[list[Measured], _Transcript]:
    transcript = _Transcript(gauge)
    with progress.watch(transcript):
        return [replace(f, release=None) for f in fit_and_measure(spec, subject)], transcript
