"""Many runs, one after another here or side by side on a Dask cluster."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from fairviz import progress
from fairviz.data.prepared import prepare
from fairviz.jobs.experiment import execute
from fairviz.jobs.workers import cluster_fitter, connect
from fairviz.model.keys import own_key
from fairviz.pipeline.fit import Subject
from fairviz.pipeline.planning import plan
from fairviz.store.runs import Run, finished_runs
from fairviz.store.spec import RunSpec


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
