"""What the store holds of a suite, whether a page or `fairviz benchmark` ran it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from fairviz.data.dataset import DataSpec
from fairviz.papers.measures import Measure
from fairviz.papers.suites import Suite
from fairviz.pipeline.candidates import Candidate
from fairviz.store.figures import Figures
from fairviz.store.runs import DONE, DamagedRunError, Run, stored
from fairviz.store.spec import Form, RunSpec


@dataclass(frozen=True)
class Rerun:
    """A suite's runs on one data set."""

    source: str
    results: dict[str, list[Candidate]]  # by label, one for each seed that has finished
    unfinished: list[Run]  # the newest attempts, where those did not finish
    n_planned: int
    n_current: int  # of those planned, the ones that would not be run again

    @classmethod
    def of(cls, suite: Suite, source: str, runs: Sequence[Run]) -> "Rerun":
        """`runs` are the store's, newest first. Seeds beyond the suite's own count too."""
        labels = {_variant(spec): label for label, spec in suite.entries(DataSpec(source))}
        newest: dict[tuple[str, int], Run] = {}
        finished: dict[tuple[str, int], Candidate] = {}
        current = set()
        for run in runs:
            with suppress(DamagedRunError, IndexError):
                spec = run.spec
                if spec.data.source != source or _variant(spec) not in labels:
                    continue
                entry = labels[_variant(spec)], spec.seed
                newest.setdefault(entry, run)
                if entry not in finished and run.state.status == DONE and run.baseline():
                    finished[entry] = Candidate(run, run.fits()[-1])
                    if run.is_current and spec.seed < suite.seeds[source]:
                        current.add(entry)
        results = {
            label: [finished[entry] for entry in sorted(finished) if entry[0] == label]
            for label in labels.values()
        }
        return cls(
            source,
            {label: seeds for label, seeds in results.items() if seeds},
            [run for run in newest.values() if run.state.status != DONE],
            len(labels) * suite.seeds[source],
            len(current),
        )

    @property
    def runs(self) -> list[Run]:
        return [stored(each.run) for seeds in self.results.values() for each in seeds]

    def figures(self, label: str) -> list[Figures]:
        return [each.figures for each in self.results.get(label, [])]

    def table(self, columns: Mapping[str, Measure]) -> pd.DataFrame:
        """A row of text for each label."""
        rows = {}
        for label in self.results:
            seeds = self.figures(label)
            cells = {name: measure.summary(seeds) for name, measure in columns.items()}
            rows[label] = cells | {"Seeds": str(len(seeds))}
        return pd.DataFrame(rows).T


def _variant(spec: RunSpec) -> str:
    """Without the form, which runs of earlier formats do not record."""
    return replace(spec, seed=0, form=Form()).key
