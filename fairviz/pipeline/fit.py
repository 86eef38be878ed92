"""From rows to models and their evidence. It touches no disk, so a cluster can run it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.censors.base import BaseCensor, Censor
from fairviz.censors.flow.censor import LatentFlow
from fairviz.censors.registry import METHODS, check_kind
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.repair.coarsening import unseen_leak
from fairviz.censors.repair.drop_proxies import full_dropping, light_droppings
from fairviz.censors.repair.table_repair import TableRepair
from fairviz.censors.repair.tokens import is_unique_text
from fairviz.censors.repair.training_table import TrainingTable
from fairviz.censors.reversal.noise_module import NoiseModule
from fairviz.data.encoding import Encoding
from fairviz.data.floats import holds_numbers
from fairviz.data.prepared import Prepared
from fairviz.data.reading.columns import as_text
from fairviz.data.writing.spelling import Spelling, cells_differ
from fairviz.errors import InputError
from fairviz.evaluation.clues import Clue
from fairviz.evaluation.cross_rows import released_id
from fairviz.evaluation.verdict import MET, NOT_MET
from fairviz.model.model import Layout, Model
from fairviz.model.release import Release
from fairviz.model.table_model import TableModel
from fairviz.model.text_model import TextCensors, TextModel
from fairviz.pipeline.measure import Effort, Evidence, measure
from fairviz.pipeline.outlook import lowest_limit
from fairviz.pipeline.release import draw
from fairviz.pipeline.text_options import (
    every_option,
    leading_censor,
    options_beside_cells,
    text_changes,
    text_options,
)
from fairviz.store.figures import CELLS_AS_GOOD, LEFT_ALONE, RESULT, Figures, Fit
from fairviz.store.model_file import censor_class, stored_parameters
from fairviz.store.spec import DEFAULT_THRESHOLD, RunSpec

# Two independent leaks add roughly in squares, so cells and texts each get this share of the room.
_SHARE_BESIDE_TEXT = 0.7
_WORTH_A_COLUMN = 0.03  # of the cells, which a dropping must save beside a repair that is met

_MOST_ROWS = 10_000


@dataclass(frozen=True)
class Subject:
    """What every fit of a run works on."""

    data: Prepared
    key: bytes
    task_model: Any = None


@dataclass(frozen=True)
class Fitted:
    fit: Fit
    model: Model
    evidence: Evidence
    is_chosen: bool  # it is the one that the run set out to make
    release: Release | None = None  # so that a caller at hand need not draw it again


def fit_and_measure(spec: RunSpec, subject: Subject) -> Iterator[Fitted]:
    data = subject.data
    check_kind(
        spec.method, data.dataset.kind, data.dataset.title, is_least_change=spec.least_change
    )
    if spec.use_target and data.outcomes is None:
        raise InputError(f"{data.dataset.title} has no outcome to predict (no target).")
    method = METHODS[spec.method]
    if not method.returns_codes and data.dataset.text_columns and not spec.form.as_codes:
        return (_fit_texts if data.dataset.kind == "text" else _fit_table)(spec, subject)
    if method.returns_text and not issubclass(censor_class(spec.method), Censor):
        raise InputError(f"{method.title} needs a column of free text, and has no codes (--codes).")
    return (_fit_table if method.returns_table else _fit_codes)(spec, subject)


def build_censor(spec: RunSpec) -> BaseCensor:
    spec.check()
    censor = censor_class(spec.method)()
    # The seeded noise is only for the censor's own search. Releases are drawn from a key.
    offered: dict[str, Any] = {"random_state": spec.seed, "noise_seed": spec.seed}
    offered |= {} if spec.threshold is None else {"threshold": spec.threshold}
    taken = {name: value for name, value in offered.items() if name in censor.get_params()}
    censor.set_params(**taken | spec.settings)
    return censor


def _measured(spec: RunSpec, subject: Subject, model: Model, label: str) -> Fitted:
    data, censor, redrawn = subject.data, model.censor, None
    with progress.span(0, 0.12, "Censoring every row"):
        release = draw(model, data, subject.key, spec.form)
        if model.adds_noise and data.outcomes is not None:
            inputs = model.inputs_of(data, data.split.test[: len(data.costed_rows)])
            redrawn = model.release(inputs, subject.key + b" again", every_strength=True)
    if not release.after.shape[1]:
        raise _NothingLeftError(
            f"Every column gives {data.dataset.attribute} away, so none would be left. Repair the "
            "table instead, or choose a looser limit."
        )
    which = "" if label in (RESULT, spec.result_label) else f" of {label.lower()}"
    with progress.span(0.12, 1, f"Auditing the release{which}"):
        effort = Effort(spec.seed, spec.thorough, subject.task_model)
        evidence = measure(release, data, effort, redrawn)
    if isinstance(censor, NoiseModule):
        learned = {"w1": censor.w1_, "w2": censor.w2_, "weight": np.array([censor.weight_])}
        evidence = replace(evidence, arrays=evidence.arrays | learned)
    label = LEFT_ALONE if release.is_untouched else RESULT if evidence.slider else label
    parameters, has_slider = stored_parameters(censor), bool(evidence.slider)
    fit = Fit(0, censor.method.key, label, None, evidence.figures, parameters, has_slider)
    if isinstance(censor, TableRepair):
        fit = replace(fit, rules=censor.rules_)
    if isinstance(model, TextModel) and model.text_censors:
        fit = replace(fit, test=replace(fit.test, texts=text_changes(model.text_censors, data)))
    return Fitted(fit, model, evidence, True, release)


class _NothingLeftError(InputError):
    """Every column had to be dropped."""


def _fit_codes(spec: RunSpec, subject: Subject) -> Iterator[Fitted]:
    """One censor, and each of its stages."""
    data, censor = subject.data, build_censor(spec)
    assert isinstance(censor, Censor)
    with progress.span(0, 0.7):
        validates = censor.needs_validation() or not spec.result_only
        _train(censor, data, use_target=spec.use_target, validates=validates)
    stages = censor.stages()
    if spec.result_only or spec.sweep:
        stages = {label: each for label, each in stages.items() if each is censor}
    for number, (label, stage) in enumerate(stages.items()):
        with progress.span(
            0.7 + 0.3 * number / len(stages), 0.7 + 0.3 * (number + 1) / len(stages)
        ):
            label = spec.result_label if spec.sweep else label
            fitted = _measured(spec, subject, Model.of(stage, data), label)
        yield replace(fitted, is_chosen=stage is censor)


def _train(censor: Censor, data: Prepared, *, use_target: bool, validates: bool) -> None:
    def part(rows: np.ndarray) -> tuple[np.ndarray, object, np.ndarray | None, np.ndarray | None]:
        targets = data.targets(rows) if use_target else None
        return data.features[rows], data.labels(rows), targets, data.groups.take(rows).units

    rows, labels, outcomes, units = part(data.split.training)
    if isinstance(censor, LatentFlow):
        censor.set_params(image_shape=data.dataset.image_shape or None)
        censor.train(rows, labels, units)
        return
    validation = part(data.split.validation) if validates else None
    censor.fit(rows, outcomes, sensitive_features=labels, validation=validation, split_by=units)


def _fit_texts(spec: RunSpec, subject: Subject) -> Iterator[Fitted]:
    """Of free text alone."""
    spec.check()
    data = subject.data
    shared = data.encoding, data.dataset.groupings, False, _layout(data)

    def model_of(censors: TextCensors) -> Model:
        return TextModel(leading_censor(censors), *shared, censors)

    if not spec.sweep:
        options = text_options(spec, data, spec.limit)
        yield from _until_met(spec, subject, map(model_of, options))
        return
    with progress.span(0, 0.3):
        stages = list(every_option(spec, data))
    for number, (label, censors) in enumerate(stages):
        with progress.span(
            0.3 + 0.7 * number / len(stages), 0.3 + 0.7 * (number + 1) / len(stages)
        ):
            fitted = _measured(spec, subject, model_of(censors), label)
        yield fitted


def _until_met(spec: RunSpec, subject: Subject, models: Iterator[Model]) -> Iterator[Fitted]:
    """Each in turn until one meets the limit, unless one method was asked for one result."""
    limit, start = spec.limit or DEFAULT_THRESHOLD, 0.0
    goes_on = spec.least_change or (spec.sweep and spec.threshold is not None)
    for count in itertools.count(1):
        end = (start + 3) / 4 if goes_on else 1
        middle = (start + end) / 2 if subject.data.dataset.text_columns or start else start
        with progress.span(start, middle):
            model = next(models, None)
        if model is None:
            return
        with progress.span(middle, end):
            fitted = _measured(spec, subject, model, spec.result_label)
        yield fitted
        report, start = _figures_at(fitted, limit, count).audit, end
        if not goes_on or report.verdict == MET:
            return
        if report.verdict == NOT_MET and report.remedy:  # no change to the cells would help
            return
        lowest = lowest_limit(subject.data.groups, subject.data.split, spec.method)
        if report.leakage <= limit < lowest:  # the rows are too few, so more change gains nothing
            return


def _fit_table(spec: RunSpec, subject: Subject) -> Iterator[Fitted]:
    data, is_of_text = subject.data, METHODS[spec.method].returns_text
    censor = build_censor(replace(spec, method="table-repair", settings={}) if is_of_text else spec)
    assert isinstance(censor, TableCensor)
    if data.dataset.text_columns:
        censor.threshold = 0.5 + _SHARE_BESIDE_TEXT * (censor.threshold - 0.5)
    is_traced = spec.sweep and spec.has_slider and bool(data.dataset.text_columns)
    with progress.span(0, 0.1 if is_traced else 0.45):
        model, known = _train_table(censor, spec, data)
    if is_traced:
        with progress.span(0.1, 1):
            yield from _trace_texts(spec, subject, model, censor.threshold)
        return
    models = _repairs(model, known)
    if data.dataset.text_columns:
        options = text_options(spec, data, censor.threshold)
        models = (replace(model, text_censors=option) for option in options)
    made = []
    try:
        with progress.span(0.45, 0.9 if spec.least_change else 1):
            for fitted in _until_met(spec, subject, models):
                made.append(fitted)
                yield fitted
    except _NothingLeftError:
        if spec.sweep:
            return
        raise
    if spec.least_change and isinstance(censor, TableRepair) and not data.dataset.text_columns:
        with progress.span(0.9, 1, "Comparing that with dropping columns"):
            yield from _droppings(spec, subject, made, censor, known)


def _repairs(model: TableModel, known: TrainingTable) -> Iterator[Model]:
    """The model and, if that is asked for, the same with a repair that goes further."""
    yield model
    if isinstance(model.censor, TableRepair):
        further = model.censor.going_further(known)
        if further.repairer_:
            yield model.with_censor(further)


def _trace_texts(
    spec: RunSpec, subject: Subject, model: TableModel, threshold: float
) -> Iterator[Fitted]:
    """The one repair, audited beside each way to treat the free text."""
    lower, start = 0.5, 0.0
    options = options_beside_cells(spec, subject.data, threshold, lambda: lower > 0.5)
    while True:
        middle, end = start + 0.1 * (1 - start), start + 0.3 * (1 - start)  # their number is open
        with progress.span(start, middle):
            option = next(options, None)
        if option is None:
            return
        with progress.span(middle, end):
            fitted = _measured(spec, subject, replace(model, text_censors=option), RESULT)
        yield fitted
        lower, start = fitted.fit.test.audit.lower, end


def _droppings(
    spec: RunSpec, subject: Subject, made: list[Fitted], repair: TableRepair, known: TrainingTable
) -> Iterator[Fitted]:
    """Those that could be picked and, if the limit is still missed, the one to tell of."""
    repaired, limit = made[-1], spec.limit or DEFAULT_THRESHOLD
    figures, most_choices = _figures_at(repaired, limit, len(made)), len(made) + 2
    assert figures.changes is not None
    is_met, left = figures.audit.verdict == MET, figures.changes.cells_left_or_coarser
    # Each candidate widens the bounds, which must not cost the repair a limit that it proves.
    if is_met and _figures_at(repaired, limit, most_choices).audit.verdict != MET:
        return
    censors = light_droppings(repair, known, left + (_WORTH_A_COLUMN if is_met else -CELLS_AS_GOOD))
    if not is_met:
        censors = itertools.chain(censors, full_dropping(repair, known))
    for censor in censors:
        fitted = _measured(spec, subject, repaired.model.with_censor(censor), RESULT)
        yield replace(fitted, is_chosen=False)
        if _figures_at(fitted, limit, most_choices).audit.verdict == MET:
            return


def _figures_at(fitted: Fitted, limit: float, choices: int) -> Figures:
    """Judged against the limit, with any slider moved there."""
    slider = fitted.evidence.slider
    figures = slider.figures(slider.step_for(limit, choices)) if slider else fitted.fit.test
    return replace(figures, audit=figures.audit.at(limit, choices))


def _train_table(
    censor: TableCensor, spec: RunSpec, data: Prepared
) -> tuple[TableModel, TrainingTable]:
    dataset, texts = data.dataset, Encoding(list(data.encoding.texts))
    planned = _repairable(dataset.carried_values.drop(columns=dataset.carried_identifiers))
    cells = _repairable(dataset.features.drop(columns=dataset.text_columns))
    if not cells.shape[1]:
        raise InputError(
            "Nearly every cell is different, as in identifiers, so none can be repaired."
        )
    table = pd.concat([cells, planned], axis=1) if planned.shape[1] else cells
    # A censor of text can learn rows by heart, so beside one the test rows are held out.
    learns_all = not dataset.text_columns
    rows, censor.keep = np.sort(data.split.all if learns_all else data.split.seen), list(planned)
    outcomes, units = data.targets(rows) if spec.use_target else None, data.groups.take(rows).units
    seen = table.iloc[rows].reset_index(drop=True)
    known = censor.read(seen, outcomes, data.labels(rows), None, units, has_kinds=True)
    known = replace(known, shows_units=released_id(dataset.carried, data.groups.units) is not None)
    uniform = telling_spellings(data, list(cells), known.tolerance(censor.threshold))
    if isinstance(censor, TableRepair):
        censor.train(known)  # the audit of the release chooses its strength
        censor.strength_ = float(censor.can_change or bool(uniform))
    else:
        censor.fit_on(known)
    layout = replace(_layout(data), uniform=uniform, learned_all_rows=learns_all)
    return TableModel(censor, texts, dataset.groupings, False, layout), known


def _layout(data: Prepared) -> Layout:
    dataset = data.dataset
    return Layout.of(data, dataset.column_order or [*dataset.features, *dataset.carried])


def _repairable(table: pd.DataFrame) -> pd.DataFrame:
    """Less any column, such as of names, whose cells are too unlike each other to learn from."""
    return table[
        [n for n, cells in table.items() if holds_numbers(cells) or not is_unique_text(cells)]
    ]


def telling_spellings(data: Prepared, names: list[str], allowed: float) -> tuple[str, ...]:
    """Those of these columns whose unusual spellings add more than `allowed` to the leak."""
    dataset, rows, found = data.dataset, data.split.all[:_MOST_ROWS], []
    if dataset.cells is None:
        return ()
    for name in names:
        cells, values = dataset.cells(name), dataset.features[name]
        usual = Spelling(cells, values).rewritten(rows, values.iloc[rows], is_uniform=True)
        is_odd = cells_differ(cells.iloc[rows], usual)
        if is_odd.any():
            outlines = as_text(cells.iloc[rows]).str.replace(r"\d+", "9", regex=True).fillna("")
            ways = (is_odd, pd.Series(np.where(is_odd, outlines, None)))
            clues = [Clue.of((name,), "", "", labels) for labels in ways]
            if unseen_leak(values.iloc[rows], data.groups.take(rows), clues) > allowed:
                found.append(name)
    return tuple(found)
