"""Fitting and measuring censors. Nothing here touches the disk, so a cluster can run it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairviz import progress
from fairviz.censors.base import Censor
from fairviz.data.prepared import Prepared
from fairviz.errors import InputError
from fairviz.evaluation.bounds import lowest_provable
from fairviz.runs.execution.measuring import Measured, measure_censor, quick_look
from fairviz.runs.release.model import Model
from fairviz.runs.spec import RunSpec

# The middle first, so that the chart takes shape early.
_SWEEP_ORDER = (2, 4, 0, 5, 1, 3)
_SWEEP_HEADROOM = 1.5  # right at the lowest provable limit, only pure noise passes
_SWEEP_CELLS = 0  # the rung whose threshold the certified cells aim at


def plan(spec: RunSpec, data: Prepared) -> list[RunSpec]:
    """The single fits that make up a run."""
    if not spec.sweep:
        return [spec]
    parts = (data.split.validation, data.split.training)
    provable = lowest_provable(*(data.groups.take(rows).independent_counts for rows in parts))
    lowest = min(0.5 + _SWEEP_HEADROOM * (provable - 0.5), 0.75)
    highest = min(0.99, max(quick_look(data, data.split.seen).leakage - 0.02, lowest + 0.06))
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
        which = f" of {label.lower()}" if len(versions) > 1 else ""
        label = f"Aimed at {(spec.threshold or 0) * 100:.3g}" if spec.sweep else label
        with progress.span(start, end, f"Final audit{which}, on the test rows"):
            point, arrays = measure_censor(spec, data, version, label)
        yield Measured(point, arrays, Model.of(version, data).to_bytes(), version is censor)


def _fit(censor: Censor, spec: RunSpec, data: Prepared) -> None:
    if spec.use_target and data.outcomes is None:
        raise InputError(f"{data.dataset.title} has no outcome to predict (no target).")

    def part(rows: np.ndarray) -> tuple[np.ndarray, object, np.ndarray | None, np.ndarray | None]:
        groups, outcomes = data.groups.take(rows), None
        if spec.use_target and data.outcomes is not None:
            outcomes = np.where(data.outcomes[rows] < 0, np.nan, data.outcomes[rows])
        return data.features[rows], groups.levels.iloc[groups.index], outcomes, groups.units

    features, labels, outcomes, units = part(data.split.training)
    wants_validation = censor._needs_validation() or not spec.result_only
    validation = part(data.split.validation) if wants_validation else None
    censor.fit(features, outcomes, sensitive_features=labels, validation=validation, split_by=units)
