"""The queue, and its two worker threads: one for long jobs, and one for short ones.

It lives at module level, so that it outlasts pages, refreshes and browser tabs.
"""

import atexit
import logging
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

from fairviz import progress
from fairviz.data.catalog import find_source
from fairviz.data.uploads import Upload
from fairviz.errors import FairvizError, explain
from fairviz.store.runs import CANCELLED, DONE, FAILED, LIVE, QUEUED, RUNNING, Run, runs_of
from fairviz.store.spec import RunSpec

_TRAINING = "fairviz.jobs.experiment"


@dataclass
class Job(progress.Observer):
    key: str
    title: str
    work: Callable[[], object]
    never_started: Callable[["Job"], object] = lambda job: None  # it was cancelled, or failed early
    is_short: bool = False  # a page waits for it, so it never stands behind a run
    status: str = QUEUED
    is_interrupted: bool = False
    error: str | None = None
    result: Any = None
    meter: progress.Meter = field(default_factory=progress.Meter)
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)

    def advance(self, fraction: float, message: str) -> None:
        if self.stop.is_set():
            raise progress.Interrupted if self.is_interrupted else progress.Cancelled
        self.meter.update(fraction, message)

    def carry_out(self) -> None:
        has_started = False
        try:
            # Both workers enter the libraries by one module, so that they cannot race for them.
            import_module(_TRAINING)
            if self.is_short:  # or it would change how many threads a run's libraries have
                import_module("fairviz.evaluation.parallel").limit_own_threads(1)
            has_started = True
            with progress.watch(self):
                self.result = self.work()
            self.status = DONE
        except progress.Cancelled:
            self.status = CANCELLED
        except Exception as failure:
            self.error, self.status = explain(failure), FAILED
            if not isinstance(failure, FairvizError | OSError):
                logging.getLogger(__name__).exception("%s failed", self.title)
        if not has_started:
            self.never_started(self)
        self.ended.set()


class Queue:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._workers: dict[bool, threading.Thread] = {}  # by whether their jobs are short
        self._closed = False

    def submit(self, job: Job) -> Job:
        """Queue a job, unless one with its key is already waiting or running."""
        with self._lock:
            if (same := self._jobs.get(job.key)) and same.status in LIVE:
                return same
            self._jobs.pop(job.key, None)
            self._jobs[job.key] = job
            if job.is_short not in self._workers:
                work = partial(self._work, is_short=job.is_short)
                self._workers[job.is_short] = threading.Thread(None, work, "fairviz", daemon=True)
                self._workers[job.is_short].start()
        return job

    def find(self, key: str) -> Job | None:
        return self._jobs.get(key)

    def live(self) -> list[Job]:
        """The running jobs, then those waiting, in the order of their turns."""
        jobs = [job for job in list(self._jobs.values()) if job.status in LIVE]
        return sorted(jobs, key=lambda job: job.status != RUNNING)

    def cancel(self, key: str) -> None:
        with self._lock:
            if job := self._jobs.get(key):
                job.stop.set()
                if job.status == QUEUED:
                    job.status = CANCELLED
                    job.never_started(job)
                    job.ended.set()

    def withdraw(self, key: str) -> None:
        """Cancel a job that has not ended, as if it had never been asked for."""
        if (job := self.find(key)) and job.status in LIVE:
            self.cancel(key)
            with self._lock:
                self._jobs.pop(key, None)

    def forget(self, part_of_key: str) -> None:
        """Drop ended jobs, and their results with them."""
        with self._lock:
            for job in list(self._jobs.values()):
                if part_of_key in job.key and job.status not in LIVE:
                    del self._jobs[job.key]

    def close(self) -> None:
        """Stop the workers. Python aborts if it exits while a thread is inside torch."""
        with self._lock:
            self._closed, workers = True, list(self._workers.values())
            for job in self.live():
                job.is_interrupted = not job.stop.is_set()
                job.stop.set()
        for worker in workers:
            worker.join(timeout=30)

    def _work(self, *, is_short: bool) -> None:
        if sys.platform == "linux" and not is_short:  # there it applies to this thread alone
            os.nice(10)
        while True:
            with self._lock:
                job = next((job for job in self.live() if job.is_short == is_short), None)
                if self._closed or job is None:
                    del self._workers[is_short]
                    return
                job.status = RUNNING
            job.carry_out()


QUEUE = Queue()
_STARTING = threading.Lock()
atexit.register(QUEUE.close)


def load_training() -> None:
    """The libraries for training take seconds to load, which can pass while the user reads."""
    if _TRAINING not in sys.modules and not QUEUE.find(_TRAINING):
        QUEUE.submit(Job(_TRAINING, "Loading PyTorch", lambda: None, is_short=True))


def default_name(spec: RunSpec) -> str:
    source = find_source(spec.data.source)
    names = [g.name for g in spec.data.roles.protected] if spec.data.roles else spec.data.protected
    hidden = f"{spec.data.digit}s" if source.kind == "images" and not names else " and ".join(names)
    method = "trade-off" if spec.sweep else spec.method_title
    parts = [source.title.removesuffix(" (no download)"), hidden, method]
    limit = [] if spec.threshold is None else [f"aimed at {spec.threshold * 100:.4g}"]
    return ", ".join(part for part in parts + limit if part)


def start_run(spec: RunSpec, name: str = "") -> Run:
    """Create a run and queue it, unless a double click has just done so."""
    name = " ".join(name.split()) or default_name(spec)
    with _STARTING:
        for run in runs_of(spec.data.source):
            is_going = (job := QUEUE.find(run.id)) and job.status in LIVE and not job.stop.is_set()
            if is_going and (run.spec.key, run.name) == (spec.key, name):
                return run
        return _queued(Run.create(spec, name))


def _queued(run: Run) -> Run:
    def work() -> None:
        from fairviz.jobs.experiment import execute  # loads torch, off the page

        execute(run)

    def never_started(job: Job) -> None:
        run.end(job.status, error=job.error)

    QUEUE.submit(Job(run.id, run.name, work, never_started))
    return run


def rename_run(run: Run, name: str) -> None:
    run.rename(name)
    if job := QUEUE.find(run.id):
        job.title = run.name


def cancel_run(run: Run) -> None:
    run.request_cancel()
    QUEUE.cancel(run.id)


def delete_upload(source: str) -> None:
    """Remove a user's file with its caches and runs."""
    runs, jobs = runs_of(source), QUEUE.live()
    names = [source, *(run.id for run in runs)]
    own = [job for job in jobs if any(name in job.key for name in names)]
    if any(run.state.status in LIVE for run in runs) or not all(job.is_short for job in own):
        raise FairvizError("Work on this file is still going. Cancel it first.")
    for job in own:  # which only a page wanted
        QUEUE.cancel(job.key)
    for job in own:
        job.ended.wait()
    for run in runs:
        run.delete()
    Upload(source).delete()
    QUEUE.forget(source)
