"""Measuring one fit at every strength."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fairviz import progress
from fairviz.censors.storage import stored_parameters
from fairviz.data.prepared import Prepared
from fairviz.evaluation.attackers.panel import STANDARD, THOROUGH
from fairviz.evaluation.curve import STRENGTHS, LeakCurve, Versions, step_of
from fairviz.evaluation.curve_audit import audit_strengths
from fairviz.runs.execution.measuring import Measured, audited_rows, with_decisions
from fairviz.runs.execution.task_model import fit_scorer, learning_rows, task_on
from fairviz.runs.release.model import Model
from fairviz.runs.release.model_file import to_bytes
from fairviz.runs.results import RESULT, Changes, Point
from fairviz.runs.slider import LIMITS, TASK_STRENGTHS, FigureCurve, Slider, blended_scores
from fairviz.runs.spec import RunSpec

_MOST_COMPARED_ROWS = 20_000


@dataclass(frozen=True)
class ReleasedAtAnyStrength:
    """Every row in both of its versions."""

    codes: Versions
    again: Versions  # the test rows, with other noise
    restore: Callable[[np.ndarray], Versions]  # row numbers to their rebuilt features
    carried: Callable[[np.ndarray], list[np.ndarray]] = lambda rows: []  # attacked with the codes
    # For a table: row numbers, to what is changed in them at each strength.
    changes: Callable[[np.ndarray], list[Changes | None]] | None = None


def measure_slider(
    spec: RunSpec, data: Prepared, model: Model, released: ReleasedAtAnyStrength
) -> Measured:
    censor, split, codes = model._censor, data.split, released.codes
    parts = codes.take(split.test), codes.take(split.validation), released.again
    with progress.span(0, 0.2):
        test_scores, validation_scores, scores_again = _task_scores(data, codes, parts)
    with progress.span(0.2, 0.95):
        leaks = _audit(spec, data, released, test_scores)
    slider = Slider(
        [step_of(censor._strength_for(limit)) for limit in LIMITS],
        _figures(data, released, split.validation, validation_scores, censor.curve_),
        _figures(data, released, split.test, test_scores, leaks),
        starts_untouched=released.changes is not None,
    )
    arrays = {"levels": codes.levels[split.test], "levels again": released.again.levels}
    for name, rows in (("codes", codes.take), ("restored", released.restore)):
        sample = rows(data.sample_rows)
        arrays[name] = np.array([sample.before, sample.after], np.float32)
    if test_scores is not None and scores_again is not None:
        arrays |= {"scores": test_scores, "scores again": scores_again}
    point = Point(0, spec.method, RESULT, None, slider.test.at(0), stored_parameters(censor))
    point = slider.position(point, step_of(censor.strength_))
    return Measured(point, arrays, to_bytes(model), True, slider=slider)


def _task_scores(
    data: Prepared, codes: Versions, parts: tuple[Versions, ...]
) -> list[np.ndarray | None]:
    """For each part, (task models, versions, rows, outcomes)."""
    if data.outcomes is None:
        return [None] * len(parts)
    rows, scorers = learning_rows(data), []
    for number, strength in enumerate(TASK_STRENGTHS):
        with progress.span(number / len(TASK_STRENGTHS), (number + 1) / len(TASK_STRENGTHS)):
            scorers.append(fit_scorer(data, codes.take(rows).at(strength), rows))
    return [
        np.array([[score(part.before), score(part.after)] for score in scorers], np.float32)
        for part in parts
    ]


def _audit(
    spec: RunSpec, data: Prepared, released: ReleasedAtAnyStrength, scores: np.ndarray | None
) -> LeakCurve:
    test = data.split.test
    rows, adversaries = audited_rows(data, test), THOROUGH if spec.thorough else STANDARD
    codes, carried = released.codes.take(rows.all), released.carried(rows.all)
    shown = replace(
        codes, before=np.hstack([codes.before, *carried]), after=np.hstack([codes.after, *carried])
    )
    groups, levels = data.groups.take(rows.all), released.codes.levels[test]
    reports = audit_strengths(
        shown, groups, rows.n_scored, spec.seed, adversaries, is_sampled=rows.is_sampled
    )
    if scores is not None:
        reports = [
            with_decisions(report, data, [blended_scores(scores, levels, strength)], test)
            for report, strength in zip(reports, STRENGTHS, strict=True)
        ]
    return LeakCurve.of(reports).in_fixed_order()


def _figures(
    data: Prepared,
    released: ReleasedAtAnyStrength,
    part: np.ndarray,
    scores: np.ndarray | None,
    leaks: LeakCurve,
) -> FigureCurve:
    some, levels = part[:_MOST_COMPARED_ROWS], released.codes.levels[part]
    original, restored = data.features[some], released.restore(some)
    before, after = (
        np.square(rows - original).mean(axis=1, keepdims=True, dtype=float)
        for rows in (restored.before, restored.after)
    )
    errors = Versions(before, after, restored.levels)
    variance = original.var(axis=0, dtype=float).mean() or 1.0
    tasks = [
        None if scores is None else task_on(data, blended_scores(scores, levels, strength), part)
        for strength in STRENGTHS
    ]
    return FigureCurve(
        leaks,
        [float(1 - errors.at(strength).mean() / variance) for strength in STRENGTHS],
        tasks,
        released.changes(some) if released.changes else [None] * len(STRENGTHS),
    )
