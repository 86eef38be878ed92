"""Fitting and measuring censors. Nothing here touches the disk, so a cluster can run it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairviz import progress
from fairviz.censors.base import Censor
from fairviz.data.prepared import Prepared
from fairviz.errors import InputError
from fairviz.evaluation.intervals import lowest_provable
from fairviz.runs.measuring import Measured, measure_censor, quick_look
from fairviz.runs.model import Model
from fairviz.runs.spec import RunSpec

# The middle first, so that the chart takes shape early.
_SWEEP_ORDER = (2, 4, 0, 5, 1, 3)
_SWEEP_CELLS = 0  # the rung whose threshold the certified cells aim at


def plan(spec: RunSpec, data: Prepared) -> list[RunSpec]:
    """The single fits that make up a run."""
    if not spec.sweep:
        return [spec]
    # Right at the lowest provable limit, only pure noise passes.
    lowest = 2 * lowest_provable(data.groups.take(data.split.validation).counts.tolist()) - 0.5
    lowest = min(lowest, 0.75)
    highest = min(0.99, max(quick_look(data).leakage - 0.02, lowest + 0.06))
    rungs = 0.5 + np.geomspace(lowest - 0.5, highest - 0.5, len(_SWEEP_ORDER))
    fits = [replace(spec, threshold=round(float(rungs[n]), 3)) for n in _SWEEP_ORDER]
    cells = replace(fits[_SWEEP_ORDER.index(_SWEEP_CELLS)], method="certified-cells", settings={})
    return [*fits, cells]


def fit_and_measure(spec: RunSpec, data: Prepared) -> Iterator[Measured]:
    """Fit one censor, and measure each of its stages."""
    censor = spec.build_censor()
    with progress.span(0, 0.7):
        _fit(censor, spec, data)
    versions = censor._versions()
    if spec.result_only or spec.sweep:
        versions = {label: each for label, each in versions.items() if each is censor}
    for number, (label, version) in enumerate(versions.items()):
        start, end = (0.7 + 0.3 * n / len(versions) for n in (number, number + 1))
        which = f" of {label.lower()}" * (len(versions) > 1)
        label = f"Aimed at {(spec.threshold or 0) * 100:.3g}" if spec.sweep else label
        with progress.span(start, end, f"Final audit{which}, on the test rows"):
            point, arrays = measure_censor(spec, data, version, label)
        yield Measured(point, arrays, Model.of(version, data).to_bytes(), version is censor)


def _fit(censor: Censor, spec: RunSpec, data: Prepared) -> None:
    if spec.use_target and data.outcomes is None:
        raise InputError(f"{data.dataset.title} has no outcome to predict (no target).")

    def part(rows: np.ndarray) -> tuple[np.ndarray, object, np.ndarray | None]:
        groups = data.groups.levels.iloc[data.groups.index[rows]]
        if not spec.use_target or data.outcomes is None:
            return data.features[rows], groups, None
        outcomes = np.where(data.outcomes[rows] < 0, np.nan, data.outcomes[rows])
        return data.features[rows], groups, outcomes

    features, groups, outcomes = part(data.split.training)
    wants_validation = censor._needs_validation() or not spec.result_only
    validation = part(data.split.validation) if wants_validation else None
    censor.fit(features, outcomes, sensitive_features=groups, validation=validation)
