"""The figures that the papers' claims are judged by, each with its uncertainty."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairviz.store.figures import Figures

LOGISTIC, NETWORK, FOREST = "Logistic regression", "Neural network", "Random forest"
_KEPT_ERROR = 0.003  # not measured; it makes a difference of under a point a tie


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float = 0.0  # standard


@dataclass(frozen=True)
class Measure:
    of: Callable[[Figures], Estimate]
    chance: Callable[[Figures], float]  # what a guess that sees nothing scores

    def values(self, seeds: Sequence[Figures]) -> np.ndarray:
        return np.array([self.of(figures).value for figures in seeds])

    def mean(self, seeds: Sequence[Figures]) -> Estimate:
        """All seeds share their rows, so more of them leave the rows' error as it is."""
        values = self.values(seeds)
        of_rows = np.mean([self.of(figures).error for figures in seeds])
        of_seeds = values.std(ddof=1) / math.sqrt(len(seeds)) if len(seeds) > 1 else 0.0
        return Estimate(float(values.mean()), math.hypot(of_rows, of_seeds))

    def summary(self, seeds: Sequence[Figures]) -> str:
        """The mean, and with several seeds their deviation."""
        values = self.values(seeds)
        return f"{values.mean():.3f}" + (f" ± {values.std(ddof=1):.3f}" if len(seeds) > 1 else "")


def attribute_accuracy(*classifiers: str) -> Measure:
    """The plain accuracy of the best of these, as the papers report it."""

    def of(figures: Figures) -> Estimate:
        attackers = figures.audit.by_adversary()
        return _share(max(attackers[name].accuracy for name in classifiers), figures)

    return Measure(of, lambda figures: figures.audit.majority)


def target_accuracy(*classifiers: str) -> Measure:
    """Likewise, after a thorough audit."""

    def of(figures: Figures) -> Estimate:
        assert figures.task
        return _share(max(figures.task.by_classifier[name] for name in classifiers), figures)

    return Measure(of, lambda figures: figures.task.majority if figures.task else math.nan)


def _share(value: float, figures: Figures) -> Estimate:
    return Estimate(value, math.sqrt(value * (1 - value) / figures.audit.rows))


def _leakage(figures: Figures) -> Estimate:
    """By the further of its bounds, since the lower one stops at chance."""
    audit = figures.audit
    reach = max(audit.upper - audit.leakage, audit.leakage - audit.lower)
    return Estimate(audit.leakage, reach / 2)


LEAKAGE = Measure(_leakage, lambda figures: 0.5)
KEPT = Measure(lambda figures: Estimate(figures.kept or 0.0, _KEPT_ERROR), lambda figures: 0.0)
