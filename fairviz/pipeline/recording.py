"""Writing a run's record: its rows, their figures before censoring, and then each fit."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairviz import progress
from fairviz.censors.registry import METHODS
from fairviz.censors.repair.table_repair import TableRepair
from fairviz.censors.reversal.noise_module import NoiseModule
from fairviz.data.prepared import Prepared
from fairviz.evaluation.folds import MOST_ROWS
from fairviz.model.model import Model
from fairviz.model.release import Release
from fairviz.model.text_model import TextModel
from fairviz.pipeline import topics
from fairviz.pipeline.fit import Trained
from fairviz.pipeline.measure import Effort, Evidence, measure
from fairviz.pipeline.outlook import settled_form
from fairviz.pipeline.release import untouched
from fairviz.pipeline.text_options import text_changes
from fairviz.store.figures import LEFT_ALONE, RESULT, DataSummary, Figures, Fit
from fairviz.store.model_file import stored_parameters
from fairviz.store.record import Record
from fairviz.store.runs import DamagedRunError, Run, runs_on
from fairviz.store.spec import Form, RunSpec

# Wide rows are sampled for the uncensored figure, since a raw leak is plain in few of them.
_BASELINE_CELLS, _FEWEST_ROWS = 3_000_000, 2_500


@dataclass(frozen=True)
class Measured:
    """A model with its evidence, ready for the record."""

    fit: Fit
    model: Model
    evidence: Evidence
    is_chosen: bool  # it is the one that the run set out to make
    release: Release | None  # so that a caller at hand need not draw it again

    @classmethod
    def of(
        cls, trained: Trained, release: Release, evidence: Evidence, data: Prepared
    ) -> "Measured":
        model, censor, figures = trained.model, trained.model.censor, evidence.figures
        if isinstance(censor, NoiseModule):
            learned = {"w1": censor.w1_, "w2": censor.w2_, "weight": np.array([censor.weight_])}
            evidence = replace(evidence, arrays=evidence.arrays | learned)
        if isinstance(model, TextModel) and model.text_censors:
            figures = replace(figures, texts=text_changes(model.text_censors, data))
        label = RESULT if evidence.slider else trained.label
        fit = Fit(
            number=0,
            method=censor.method.key,
            label=LEFT_ALONE if release.is_untouched else label,
            validation=None,
            test=figures,
            parameters=stored_parameters(censor),
            has_slider=bool(evidence.slider),
            rules=censor.rules_ if isinstance(censor, TableRepair) else [],
        )
        return cls(fit, model, evidence, trained.is_chosen, release)


def begin(record: Record, data: Prepared) -> Form:
    """Record the rows. Returns the form that their releases take."""
    form = settled_form(record.spec, data)
    _add_data(record, data, form)
    return form


def add_baseline(record: Record, data: Prepared, form: Form, task_model: Any = None) -> None:
    """Record what the rows give away, unless that is done, or the first fit will show it."""
    if not (record.has("baseline.json") or starts_untouched(record.spec, data)):
        with progress.span(0, 1, "Attacking the uncensored data"):
            found = _earlier_baseline(record, data, form)
            _write_baseline(record, *found or _measure_baseline(record, data, form, task_model))


def starts_untouched(spec: RunSpec, data: Prepared) -> bool:
    """Whether the far end of the run's slider will serve as its baseline."""
    return spec.has_slider and METHODS[spec.method].returns_table and not data.dataset.text_columns


def add_fit(record: Record, measured: Measured, data: Prepared) -> int:
    """Returns its number."""
    number, evidence = len(record.fit_numbers()) + 1, measured.evidence
    name = f"points/{number}"
    record.write_arrays(name, evidence.arrays)
    record.write_model(number, measured.model)
    for suffix, sample in evidence.samples.items():
        record.write_sample(sample, name + suffix)
    if (released := evidence.samples.get("-topics")) is not None:
        topics.store_released(record, number, released, data)
    if evidence.slider:
        record.write_record(f"{name}-slider", evidence.slider)
    if evidence.analysis:
        record.write_record(f"{name}-analysis", evidence.analysis)
    if not record.has("baseline.json"):
        baseline = evidence.baseline or evidence  # the second if nothing can be changed
        _write_baseline(record, baseline.figures, baseline.arrays)
    # Last, so that its presence means that the fit is whole.
    record.write_record(name, replace(measured.fit, number=number))
    if measured.is_chosen and record.chosen_number() is None:
        record.set_chosen(number)
    return number


def _add_data(record: Record, data: Prepared, form: Form) -> None:
    """Keep enough of the rows that the run opens without its data set."""
    rows, sample = data.costed_rows, data.sample_rows
    arrays = {"groups": data.groups.index[rows], "original": data.features[sample]}
    if data.groups.units is not None:
        arrays["units"] = data.groups.units[rows]
    if data.outcomes is not None:
        arrays["outcomes"] = data.outcomes[rows]
    record.write_arrays("test", arrays)
    if data.dataset.kind != "images":
        record.write_sample(data.dataset.features.iloc[sample])
        record.write_record("encoding", data.encoding.to_list())
    topics.store_numbers(record, data)
    record.write_record("data", DataSummary.of(data, bool(form.is_shuffled)))


def _earlier_baseline(
    record: Record, data: Prepared, form: Form
) -> tuple[Figures, dict[str, np.ndarray]] | None:
    """That of a stored run which asked the same of the same rows."""

    def asked(spec: RunSpec, is_shuffled: bool | None) -> tuple[object, ...]:
        return spec.data, spec.thorough, spec.form, is_shuffled

    for other in runs_on(data.fingerprint) if isinstance(record, Run) else []:
        with suppress(DamagedRunError):
            theirs = asked(other.spec, other.data().is_shuffled)
            is_alike = theirs == asked(record.spec, form.is_shuffled)
            if is_alike and other.is_current and not starts_untouched(other.spec, data):
                return other.baseline(), other.arrays("baseline")
    return None


def _measure_baseline(
    record: Record, data: Prepared, form: Form, task_model: Any
) -> tuple[Figures, dict[str, np.ndarray]]:
    most_rows = int(np.clip(_BASELINE_CELLS // data.encoding.width, _FEWEST_ROWS, MOST_ROWS))
    effort = Effort(is_thorough=record.spec.thorough, task_model=task_model, most_rows=most_rows)
    evidence = measure(untouched(data, record.key(), form), data, effort)
    return evidence.figures, evidence.arrays


def _write_baseline(record: Record, figures: Figures, arrays: dict[str, np.ndarray]) -> None:
    record.write_arrays("baseline", {name: arrays[name] for name in arrays.keys() & {"scores"}})
    record.write_record("baseline", replace(figures, changes=None, kept=1.0))
