"""Independent fits on a core each. A small model gains little from a second thread."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from fairviz import progress

Returned = TypeVar("Returned")

_MOST_AT_ONCE = 4  # each holds its own copy of the rows
_REPORT_EVERY = 0.2  # seconds


def side_by_side(jobs: Sequence[Callable[[], Returned]], costs: Sequence[float]) -> list[Returned]:
    """Each job's result. Progress, cancelling and failures reach the calling thread."""
    n_threads = torch.get_num_threads()
    count = min(len(jobs), n_threads, _MOST_AT_ONCE)
    if count < 2:
        return _in_turn(jobs, costs)

    each, stop = n_threads // count, threading.Event()
    watchers = [_Watcher(stop) for _ in jobs]
    pool = ThreadPoolExecutor(count, initializer=limit_own_threads, initargs=(each,))
    with _libraries().limit(limits=each, user_api="blas"), pool:
        try:
            longest_first = sorted(range(len(jobs)), key=lambda number: -costs[number])
            futures = {n: pool.submit(watchers[n].run, jobs[n]) for n in longest_first}
            running = set(futures.values())
            while running:
                progress.report(float(np.average([w.fraction for w in watchers], weights=costs)))
                done, running = wait(running, _REPORT_EVERY, FIRST_EXCEPTION)
                for future in done:
                    future.result()
        finally:
            stop.set()
    return [futures[number].result() for number in range(len(jobs))]


def _in_turn(jobs: Sequence[Callable[[], Returned]], costs: Sequence[float]) -> list[Returned]:
    results = []
    for number, job in enumerate(jobs):
        with progress.span(*progress.share(number, costs)):
            results.append(job())
    return results


@dataclass
class _Watcher(progress.Observer):
    stop: threading.Event
    fraction: float = 0.0

    def run(self, job: Callable[[], Returned]) -> Returned:
        with progress.watch(self):
            progress.report(0)
            result = job()
        self.fraction = 1.0
        return result

    def advance(self, fraction: float, message: str) -> None:
        if self.stop.is_set():
            raise progress.Cancelled
        self.fraction = fraction


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def limit_own_threads(count: int) -> None:
    """OpenMP's limit holds for the calling thread alone, unlike BLAS's."""
    torch.get_num_threads()  # a thread's first call would undo the limit
    _libraries().limit(limits=count, user_api="openmp")
