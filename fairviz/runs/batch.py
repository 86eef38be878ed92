"""Many runs, one after another here or side by side on a Dask cluster."""

import itertools
import pickle
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

from fairviz import progress
from fairviz.data.prepared import Prepared, prepare
from fairviz.errors import FairvizError, InputError
from fairviz.runs.experiment import execute
from fairviz.runs.fitting import fit_and_measure, plan
from fairviz.runs.measuring import Measured
from fairviz.runs.spec import RunSpec
from fairviz.runs.store import Run, finished_runs


def run_all(named: Sequence[tuple[str, RunSpec]], scheduler: str | None = None) -> list[Run]:
    """Carry out each (name, spec), except those that a finished run already covers."""
    specs = [spec for _, spec in named]
    runs = {spec.key: run for spec, run in zip(specs, finished_runs(specs), strict=True) if run}
    missing = list(
        {spec.key: (name, spec) for name, spec in named if spec.key not in runs}.values()
    )
    numbers = itertools.count()
    with ExitStack() as stack:
        client = stack.enter_context(_connect(scheduler)) if scheduler else None
        for source in dict.fromkeys(spec.data for _, spec in missing):
            data = prepare(source)
            batch = [(name, spec) for name, spec in missing if spec.data == source]
            cluster = client and _Cluster(client, data, [spec for _, spec in batch])
            for name, spec in batch:
                runs[spec.key] = run = Run.create(spec, name)
                with progress.watch(_Share(progress.observer(), name, next(numbers), len(missing))):
                    if cluster:
                        execute(run, data, cluster.results, cluster.plan)
                    else:
                        execute(run, data)
    return [runs[spec.key] for spec in specs]


@dataclass
class _Share(progress.Observer):
    """Passes one run's progress on as a part of the whole batch's."""

    outer: progress.Observer
    name: str
    number: int
    total: int

    def advance(self, fraction: float, message: str) -> None:
        label = f"Run {self.number + 1} of {self.total}: {self.name}" if self.total > 1 else message
        self.outer.advance((self.number + fraction) / self.total, label)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask: install fairviz with its dask extra.") from error
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FairvizError(f"Could not reach the Dask scheduler at {address}: {error}") from error


class _Cluster:
    """Sends the prepared rows out and brings the results back, so no disk is shared."""

    def __init__(self, client: Any, data: Prepared, specs: list[RunSpec]) -> None:
        # A task, unlike scattered data, is kept by the scheduler and outlives any worker.
        rows = client.submit(pickle.loads, pickle.dumps(data), key=f"rows-{data.fingerprint}")
        self._plans = {spec.key: plan(spec, data) for spec in specs}
        self._futures = {
            fit.key: client.submit(_fit_remotely, fit, rows, pure=False)
            for fits in self._plans.values()
            for fit in fits
        }

    def plan(self, spec: RunSpec, data: Prepared) -> list[RunSpec]:
        return self._plans[spec.key]

    def results(self, spec: RunSpec, data: Prepared) -> Iterator[Measured]:
        future = self._futures[spec.key]
        while True:
            progress.report(0, "Waiting for the cluster")
            with suppress(TimeoutError):
                measured, transcript = future.result(timeout=1)
                break
        for kind, row in transcript.rows:
            progress.record(kind, row)
        yield from measured


@dataclass
class _Transcript(progress.Observer):
    rows: list[tuple[str, Any]] = field(default_factory=list)

    def record(self, kind: str, row: Any) -> None:
        self.rows.append((kind, row))

    def warn(self, message: str) -> None:
        self.record("warnings", message)


def _fit_remotely(spec: RunSpec, data: Prepared) -> tuple[list[Measured], _Transcript]:
    transcript = _Transcript()
    with progress.watch(transcript):
        return list(fit_and_measure(spec, data)), transcript
