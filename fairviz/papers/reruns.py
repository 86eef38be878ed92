"""What the store holds of a suite, and its figures, each with its uncertainty."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairviz.data.dataset import DataSpec
from fairviz.papers.suites import Suite
from fairviz.pipeline.candidates import Candidate
from fairviz.store.figures import Figures
from fairviz.store.runs import DONE, DamagedRunError, Run, stored
from fairviz.store.spec import Form, RunSpec

LOGISTIC, NETWORK, FOREST = "Logistic regression", "Neural network", "Random forest"
_KEPT_ERROR = 0.003  # not measured; it makes a difference of under a point a tie


@dataclass(frozen=True)
class Score:
    value: float
    error: float = 0.0  # standard


@dataclass(frozen=True)
class Criterion:
    of: Callable[[Figures], Score]
    chance: Callable[[Figures], float]  # what a guess that sees nothing scores

    def values(self, seeds: Sequence[Figures]) -> np.ndarray:
        return np.array([self.of(figures).value for figures in seeds])

    def mean(self, seeds: Sequence[Figures]) -> Score:
        """All seeds share their rows, so more of them leave the rows' error as it is."""
        values = self.values(seeds)
        of_rows = np.mean([self.of(figures).error for figures in seeds])
        of_seeds = values.std(ddof=1) / math.sqrt(len(seeds)) if len(seeds) > 1 else 0.0
        return Score(float(values.mean()), math.hypot(of_rows, of_seeds))

    def summary(self, seeds: Sequence[Figures]) -> str:
        """The mean, and with several seeds their deviation."""
        values = self.values(seeds)
        return f"{values.mean():.3f}" + (f" ± {values.std(ddof=1):.3f}" if len(seeds) > 1 else "")


def attribute_accuracy(*classifiers: str) -> Criterion:
    """The plain accuracy of the best of these, as the papers report it."""

    def of(figures: Figures) -> Score:
        attackers = figures.audit.by_adversary()
        return _share(max(attackers[name].accuracy for name in classifiers), figures)

    return Criterion(of, lambda figures: figures.audit.majority)


def target_accuracy(*classifiers: str) -> Criterion:
    """Likewise, after a thorough audit."""

    def of(figures: Figures) -> Score:
        assert figures.task
        return _share(max(figures.task.by_classifier[name] for name in classifiers), figures)

    return Criterion(of, lambda figures: figures.task.majority if figures.task else math.nan)


def _share(value: float, figures: Figures) -> Score:
    return Score(value, math.sqrt(value * (1 - value) / figures.audit.rows))


def _leakage(figures: Figures) -> Score:
    """By the further of its bounds, since the lower one stops at chance."""
    audit = figures.audit
    reach = max(audit.upper - audit.leakage, audit.leakage - audit.lower)
    return Score(audit.leakage, reach / 2)


LEAKAGE = Criterion(_leakage, lambda figures: 0.5)
KEPT = Criterion(lambda figures: Score(figures.kept or 0.0, _KEPT_ERROR), lambda figures: 0.0)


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

    def table(self, columns: Mapping[str, Criterion]) -> pd.DataFrame:
        """A row of text for each label."""
        rows = {}
        for label in self.results:
            seeds = self.figures(label)
            cells = {name: measure.summary(seeds) for name, measure in columns.items()}
            rows[label] = cells | {"Seeds": str(len(seeds))}
        return pd.DataFrame(rows).T


def _variant(spec: RunSpec) -> str:
    """The same for runs that differ only in their seed and form."""
    return replace(spec, seed=0, form=Form()).key
