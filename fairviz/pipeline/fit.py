"""The first step: from rows to fitted models. It touches no disk, so a cluster can run it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.censors.base import BaseCensor, Censor
from fairviz.censors.flow.censor import LatentFlow
from fairviz.censors.registry import METHODS, REPAIR, check_kind
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.repair.coarsening import unseen_leak
from fairviz.censors.repair.drop_proxies import full_dropping, light_droppings
from fairviz.censors.repair.table_repair import TableRepair
from fairviz.censors.repair.tokens import is_unique_text
from fairviz.censors.repair.training_table import TrainingTable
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
from fairviz.model.table_model import TableModel
from fairviz.model.text_model import TextCensors, TextModel
from fairviz.pipeline.measure import Evidence
from fairviz.pipeline.outlook import lowest_limit
from fairviz.pipeline.text_options import (
    every_option,
    leading_censor,
    options_beside_cells,
    text_options,
)
from fairviz.store.figures import CELLS_AS_GOOD, RESULT
from fairviz.store.model_file import censor_class
from fairviz.store.spec import DEFAULT_THRESHOLD, RunSpec

# Two independent leaks add roughly in squares, so cells and texts each get this share of the room.
_SHARE_BESIDE_TEXT = 0.7
_WORTH_A_COLUMN = 0.03  # of the cells, which a dropping must save beside a repair that is met
_MOST_SPELLED_ROWS = 10_000


@dataclass(frozen=True)
class Trained:
    """A model that is yet to be released and measured."""

    model: Model
    label: str
    share: tuple[float, float]  # of the progress bar, for those two steps
    is_chosen: bool = True  # it is the one that the run set out to make


def fit(spec: RunSpec, data: Prepared, evidence: Sequence[Evidence]) -> Iterator[Trained]:
    """The models that `spec` asks for, the mildest first.

    The caller adds each one's evidence to `evidence` before it asks for the next, since a limit
    that is met makes the rest needless.
    """
    dataset, method, bar = data.dataset, METHODS[spec.method], progress.Shares()
    check_kind(spec.method, dataset.kind, dataset.title, is_least_change=spec.least_change)
    if spec.use_target and data.outcomes is None:
        raise InputError(f"{dataset.title} has no outcome to predict (no target).")
    keeps_text = bool(dataset.text_columns) and not (method.returns_codes or spec.form.as_codes)
    if keeps_text and dataset.kind == "text":
        return _fit_texts(spec, data, evidence, bar)
    if keeps_text or method.returns_table:
        return _fit_table(spec, data, evidence, bar)
    if not issubclass(censor_class(spec.method), Censor):
        raise InputError(f"{method.title} needs a column of free text, and has no codes (--codes).")
    return _fit_codes(spec, data, bar)


def build_censor(spec: RunSpec) -> BaseCensor:
    spec.check()
    censor = censor_class(spec.method)()
    # The seeded noise is only for the censor's own search. Releases are drawn from a key.
    offered: dict[str, Any] = {"random_state": spec.seed, "noise_seed": spec.seed}
    offered |= {} if spec.threshold is None else {"threshold": spec.threshold}
    taken = {name: value for name, value in offered.items() if name in censor.get_params()}
    censor.set_params(**taken | spec.settings)
    return censor


def _fit_codes(spec: RunSpec, data: Prepared, bar: progress.Shares) -> Iterator[Trained]:
    """One censor, and each of its stages."""
    censor = build_censor(spec)
    assert isinstance(censor, Censor)
    with progress.span(*bar.take(0.7)):
        validates = censor.needs_validation() or not spec.result_only
        _train(censor, data, use_target=spec.use_target, validates=validates)
    stages = censor.stages()
    if spec.result_only or spec.sweep:
        stages = {label: each for label, each in stages.items() if each is censor}
    for (label, stage), share in zip(stages.items(), bar.split(len(stages)), strict=True):
        label = spec.result_label if spec.sweep else label
        yield Trained(Model.of(stage, data), label, share, is_chosen=stage is censor)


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


def _fit_texts(
    spec: RunSpec, data: Prepared, evidence: Sequence[Evidence], bar: progress.Shares
) -> Iterator[Trained]:
    """Of free text alone."""
    spec.check()

    def model_of(censors: TextCensors) -> Model:
        return TextModel(
            leading_censor(censors),
            data.encoding,
            data.dataset.groupings,
            _layout=_layout(data),
            text_censors=censors,
        )

    if not spec.sweep:
        models = map(model_of, text_options(spec, data, spec.limit))
        yield from _until_met(spec, data, models, evidence, bar)
        return
    with progress.span(*bar.take(0.3)):
        stages = list(every_option(spec, data))
    for (label, censors), share in zip(stages, bar.split(len(stages)), strict=True):
        yield Trained(model_of(censors), label, share)


def _until_met(
    spec: RunSpec,
    data: Prepared,
    models: Iterator[Model],
    evidence: Sequence[Evidence],
    bar: progress.Shares,
) -> Iterator[Trained]:
    """Each in turn until one meets the limit, unless one method was asked for one result."""
    limit = spec.limit or DEFAULT_THRESHOLD
    goes_on = spec.least_change or (spec.sweep and spec.threshold is not None)
    while True:
        is_ready = not (evidence or data.dataset.text_columns)
        with progress.span(*bar.take(0 if is_ready else 0.4)):
            model = next(models, None)
        if model is None:
            return
        yield Trained(model, spec.result_label, bar.take(0.65 if goes_on else 1))
        report = evidence[-1].at(limit, choices=len(evidence)).audit
        if not goes_on or report.verdict == MET:
            return
        if report.verdict == NOT_MET and report.remedy:  # no change to the cells would help
            return
        lowest = lowest_limit(data.groups, data.split, spec.method)
        if report.leakage <= limit < lowest:  # the rows are too few, so more change gains nothing
            return


def _fit_table(
    spec: RunSpec, data: Prepared, evidence: Sequence[Evidence], bar: progress.Shares
) -> Iterator[Trained]:
    is_of_text, has_text = METHODS[spec.method].returns_text, bool(data.dataset.text_columns)
    censor = build_censor(replace(spec, method=REPAIR, settings={}) if is_of_text else spec)
    assert isinstance(censor, TableCensor)
    if has_text:
        censor.threshold = 0.5 + _SHARE_BESIDE_TEXT * (censor.threshold - 0.5)
    is_traced = spec.sweep and spec.has_slider and has_text
    with progress.span(*bar.take(0.1 if is_traced else 0.45)):
        model, known = _train_table(censor, spec, data)
    if is_traced:
        yield from _trace_texts(spec, data, model, evidence, bar)
    elif has_text:
        options = text_options(spec, data, censor.threshold)
        models = (replace(model, text_censors=option) for option in options)
        yield from _until_met(spec, data, models, evidence, bar)
    elif model.leaves_a_column:
        yield from _until_met(spec, data, _repairs(model, known), evidence, bar)
        if spec.least_change and isinstance(censor, TableRepair):
            yield from _droppings(spec, model, known, evidence, bar)
    elif not spec.sweep:
        raise InputError(
            f"Every column gives {data.dataset.attribute} away, so none would be left. Repair the "
            "table instead, or choose a looser limit."
        )


def _repairs(model: TableModel, known: TrainingTable) -> Iterator[Model]:
    """The model and, if that is asked for, the same with a repair that goes further."""
    yield model
    if isinstance(model.censor, TableRepair):
        further = model.censor.going_further(known)
        if further.repairer_:
            yield model.with_censor(further)


def _trace_texts(
    spec: RunSpec,
    data: Prepared,
    model: TableModel,
    evidence: Sequence[Evidence],
    bar: progress.Shares,
) -> Iterator[Trained]:
    """The one repair, beside each way to treat the free text."""

    def still_leaks() -> bool:
        return bool(evidence) and evidence[-1].figures.audit.lower > 0.5

    options = options_beside_cells(spec, data, model.censor.threshold, still_leaks)
    while True:
        with progress.span(*bar.take(0.1)):
            option = next(options, None)
        if option is None:
            return
        yield Trained(replace(model, text_censors=option), RESULT, bar.take(0.2))


def _droppings(
    spec: RunSpec,
    model: TableModel,
    known: TrainingTable,
    evidence: Sequence[Evidence],
    bar: progress.Shares,
) -> Iterator[Trained]:
    """Those that could be picked and, if the limit is still missed, the one to tell of."""
    repaired, limit = evidence[-1], spec.limit or DEFAULT_THRESHOLD
    figures, most_choices = repaired.at(limit, choices=len(evidence)), len(evidence) + 2
    assert figures.changes is not None
    is_met, left = figures.audit.verdict == MET, figures.changes.cells_left_or_coarser
    # Each candidate widens the bounds, which must not cost the repair a limit that it proves.
    if is_met and repaired.at(limit, most_choices).audit.verdict != MET:
        return
    least = left + (_WORTH_A_COLUMN if is_met else -CELLS_AS_GOOD)
    censors = light_droppings(model.censor, known, least)
    if not is_met:
        censors = itertools.chain(censors, full_dropping(model.censor, known))
    while True:
        with progress.span(*bar.take(0.2), "Comparing that with dropping columns"):
            censor = next(censors, None)
        if censor is None:
            return
        yield Trained(model.with_censor(censor), RESULT, bar.take(0.5), is_chosen=False)
        if evidence[-1].at(limit, most_choices).audit.verdict == MET:
            return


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
    shows_units = released_id(dataset.carried, data.groups.units) is not None
    known = replace(known, shows_units=shows_units, has_ids=dataset.ids is not None)
    uniform = _telling_spellings(data, list(cells), known.tolerance(censor.threshold))
    if isinstance(censor, TableRepair):
        censor.train(known)  # the audit of the release chooses its strength
        censor.strength_ = float(censor.can_change or bool(uniform))
    else:
        censor.fit_on(known)
    layout = replace(_layout(data), uniform=uniform, learned_all_rows=learns_all)
    return TableModel(censor, texts, dataset.groupings, _layout=layout), known


def _layout(data: Prepared) -> Layout:
    dataset = data.dataset
    return Layout.of(data, dataset.column_order or [*dataset.features, *dataset.carried])


def _repairable(table: pd.DataFrame) -> pd.DataFrame:
    """Less any column, such as of names, whose cells are too unlike each other to learn from."""
    return table[
        [n for n, cells in table.items() if holds_numbers(cells) or not is_unique_text(cells)]
    ]


def _telling_spellings(data: Prepared, names: list[str], allowed: float) -> tuple[str, ...]:
    """Those of these columns whose unusual spellings add more than `allowed` to the leak."""
    dataset, rows, found = data.dataset, data.split.all[:_MOST_SPELLED_ROWS], []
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
