"""The queue, and the one worker thread that takes jobs from it.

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
    on_cancel: Callable[[], object] = lambda: None  # called if the work never starts
    gives_way: bool = False  # nobody asked for it: a page wants it for a figure
    status: str = QUEUED
    error: str | None = None
    result: Any = None
    meter: progress.Meter = field(default_factory=progress.Meter)
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)

    def advance(self, fraction: float, message: str) -> None:
        if self.stop.is_set():
            raise progress.Cancelled
        self.meter.update(fraction, message)

    def carry_out(self) -> None:
        try:
            with progress.watch(self):
                self.result = self.work()
            self.status = DONE
        except progress.Cancelled:
            self.status = CANCELLED
        except Exception as failure:
            self.error, self.status = explain(failure), FAILED
            if not isinstance(failure, FairvizError | OSError):
                logging.getLogger(__name__).exception("%s failed", self.title)
        self.ended.set()


class Queue:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._closed = False

    def submit(self, job: Job) -> Job:
        """Queue a job, unless one with its key is already waiting or running."""
        with self._lock:
            if (same := self._jobs.get(job.key)) and same.status in LIVE:
                return same
            self._jobs.pop(job.key, None)
            self._jobs[job.key] = job
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="fairviz", daemon=True)
                self._worker.start()
        return job

    def find(self, key: str) -> Job | None:
        return self._jobs.get(key)

    def live(self) -> list[Job]:
        """The running job, then those waiting, in the order of their turns."""
        jobs = [job for job in list(self._jobs.values()) if job.status in LIVE]
        return sorted(jobs, key=lambda job: (job.status != RUNNING, job.gives_way))

    def cancel(self, key: str) -> None:
        with self._lock:
            if job := self._jobs.get(key):
                job.stop.set()
                if job.status == QUEUED:
                    job.status = CANCELLED
                    job.on_cancel()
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
        """Stop the worker. Python aborts if it exits while a thread is inside torch."""
        with self._lock:
            self._closed, worker = True, self._worker
            for job in self.live():
                job.stop.set()
        if worker:
            worker.join(timeout=30)

    def _work(self) -> None:
        if sys.platform == "linux":  # where it applies to this thread alone, so pages come first
            os.nice(10)
        while True:
            with self._lock:
                waiting = [] if self._closed else self.live()
                if not waiting:
                    self._worker = None
                    return
                waiting[0].status = RUNNING
            waiting[0].carry_out()


QUEUE = Queue()
_STARTING = threading.Lock()
atexit.register(QUEUE.close)


def load_training() -> None:
    """The libraries for training take seconds to load, which can pass while the user reads."""
    if _TRAINING not in sys.modules and not QUEUE.find(_TRAINING):
        load = partial(import_module, _TRAINING)
        QUEUE.submit(Job(_TRAINING, "Loading PyTorch", load, gives_way=True))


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
        try:
            from fairviz.jobs.experiment import execute  # loads torch, off the page
        except ImportError as error:
            run.end(FAILED, error=explain(error))
            raise
        execute(run)

    QUEUE.submit(Job(run.id, run.name, work, on_cancel=lambda: run.end(CANCELLED)))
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
    if any(run.state.status in LIVE for run in runs) or not all(job.gives_way for job in own):
        raise FairvizError("Work on this file is still going. Cancel it first.")
    for job in own:  # which only a page wanted
        QUEUE.cancel(job.key)
    for job in own:
        job.ended.wait()
    for run in runs:
        run.delete()
    Upload(source).delete()
    QUEUE.forget(source)
