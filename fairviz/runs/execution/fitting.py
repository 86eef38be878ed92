"""Fitting and measuring censors. Nothing here touches the disk, so a cluster can run it."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np

from fairviz import progress
from fairviz.censors.base import Censor
from fairviz.censors.flow.censor import LatentFlow
from fairviz.censors.registry import METHODS
from fairviz.censors.reversal.noise_module import NoiseModule
from fairviz.censors.storage import stored_parameters
from fairviz.data.prepared import Prepared
from fairviz.errors import InputError
from fairviz.evaluation.bounds import lowest_provable
from fairviz.evaluation.curve import Versions
from fairviz.runs.execution.measuring import Measured, Released, measure_released, quick_look
from fairviz.runs.execution.slider_measuring import ReleasedAtAnyStrength, measure_slider
from fairviz.runs.execution.table_fitting import NothingLeftError, fit_and_measure_table
from fairviz.runs.release.model import Model
from fairviz.runs.release.model_file import to_bytes
from fairviz.runs.results import Point
from fairviz.runs.spec import RunSpec

# The middle first, so that the chart takes shape early.
_SWEEP_ORDER = (2, 4, 0, 5, 1, 3)
_SWEEP_HEADROOM = 1.5  # right at the lowest provable limit, only pure noise passes
_SWEEP_CELLS = 0  # the rung whose threshold the certified cells aim at
# Beside a slider. The bottleneck takes longest, so it gets the fewest limits.
_ALTERNATIVES = {
    "drop-proxies": (0.55, 0.6, 0.7),
    "certified-cells": (0.55,),
    "noisy-bottleneck": (0.6,),
}


def plan(spec: RunSpec, data: Prepared) -> list[RunSpec]:
    """The single fits that make up a run."""
    if not spec.sweep:
        return [spec]
    parts = (data.split.validation, data.split.training)
    provable = lowest_provable(*(data.groups.take(rows).independent_counts for rows in parts))
    lowest = min(0.5 + _SWEEP_HEADROOM * (provable - 0.5), 0.75)
    if spec.has_slider:
        return [spec, *_alternatives(spec, data, round(lowest, 3))]
    highest = min(0.99, max(quick_look(data, data.split.seen).leakage - 0.02, lowest + 0.06))
    rungs = 0.5 + np.geomspace(lowest - 0.5, highest - 0.5, len(_SWEEP_ORDER))
    fits = [replace(spec, threshold=round(float(rungs[n]), 3)) for n in _SWEEP_ORDER]
    cells = replace(fits[_SWEEP_ORDER.index(_SWEEP_CELLS)], method="certified-cells", settings={})
    return [*fits, cells]


def _alternatives(spec: RunSpec, data: Prepared, lowest: float) -> Iterator[RunSpec]:
    for method, limits in _ALTERNATIVES.items():
        if data.dataset.kind == "table" or not METHODS[method].returns_table:
            settings = {k: v for k, v in spec.settings.items() if k == "epochs"}
            settings = settings if "epochs" in METHODS[method].settings else {}
            for limit in sorted({max(lowest, limit) for limit in limits}):
                yield replace(spec, method=method, threshold=limit, settings=settings)


def fit_and_measure(spec: RunSpec, data: Prepared) -> Iterator[Measured]:
    """Fit one censor, and measure each of its stages."""
    if spec.use_target and data.outcomes is None:
        raise InputError(f"{data.dataset.title} has no outcome to predict (no target).")
    if METHODS[spec.method].returns_table:
        with suppress(NothingLeftError) if spec.sweep else nullcontext():
            yield fit_and_measure_table(spec, data)
        return
    censor = spec.build_censor()
    assert isinstance(censor, Censor)
    if isinstance(censor, LatentFlow):
        censor.set_params(image_shape=data.dataset.image_shape or None)
    with progress.span(0, 0.7):
        _fit(censor, spec, data)
    if spec.has_slider:
        with progress.span(0.7, 1, "Final audit of every strength, on the test rows"):
            measured = _measure_slider(spec, data, Model.of(censor, data))
        yield measured
        return
    versions = censor._versions()
    if spec.result_only or spec.sweep:
        versions = {label: each for label, each in versions.items() if each is censor}
    for number, (label, version) in enumerate(versions.items()):
        start, end = (0.7 + 0.3 * n / len(versions) for n in (number, number + 1))
        which = f" of {label.lower()}" if len(versions) > 1 else ""
        label = spec.result_label if spec.sweep else label
        with progress.span(start, end, f"Final audit{which}, on the test rows"):
            model = Model.of(version, data)
            point, arrays = _measure(spec, data, model, label)
        yield Measured(point, arrays, to_bytes(model), version is censor)


def _measure(
    spec: RunSpec, data: Prepared, model: Model, label: str
) -> tuple[Point, dict[str, np.ndarray]]:
    censor, codes, again = model._censor, model.codes(model.prepared_inputs(data)), None
    if model.adds_noise:
        again = model.reseeded(spec.seed + 1).codes(model.prepared_inputs(data, data.split.test))
    released = Released(
        codes,
        again,
        (lambda rows: censor.inverse_transform(codes[rows])) if model.can_restore else None,
        censor.validation_report_,
        is_certified=hasattr(censor, "certify"),
    )
    validation, test, arrays = measure_released(spec, data, released)
    if isinstance(censor, NoiseModule):
        arrays |= {"w1": censor.w1_, "w2": censor.w2_, "weight": np.array([censor.weight_])}
    return Point(0, spec.method, label, validation, test, stored_parameters(censor)), arrays


def _measure_slider(spec: RunSpec, data: Prepared, model: Model) -> Measured:
    censor, other_noise = model._censor, model.reseeded(spec.seed + 1)._censor
    codes = censor._versions_of(data.features)

    def restore(rows: np.ndarray) -> Versions:
        before, after = map(censor.inverse_transform, (codes.before[rows], codes.after[rows]))
        return Versions(before, after, codes.levels[rows])

    again = other_noise._versions_of(data.features[data.split.test])
    return measure_slider(spec, data, model, ReleasedAtAnyStrength(codes, again, restore))


def _fit(censor: Censor, spec: RunSpec, data: Prepared) -> None:
    def part(rows: np.ndarray) -> tuple[np.ndarray, object, np.ndarray | None, np.ndarray | None]:
        targets = data.targets(rows) if spec.use_target else None
        return data.features[rows], data.labels(rows), targets, data.groups.take(rows).units

    features, labels, outcomes, units = part(data.split.training)
    wants_validation = censor._needs_validation() or not spec.result_only
    validation = part(data.split.validation) if wants_validation else None
    censor.fit(features, outcomes, sensitive_features=labels, validation=validation, split_by=units)
