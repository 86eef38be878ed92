"""Fitting and measuring the censors that return the table itself."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.censors.base import Censor
from fairviz.censors.bottleneck.censor import NoisyBottleneck
from fairviz.censors.registry import check_kind
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.repair.labels import is_unique_text
from fairviz.censors.repair.least_change import fit_least_change
from fairviz.censors.repair.numbers import holds_numbers
from fairviz.censors.repair.table_repair import TableRepair
from fairviz.censors.storage import stored_parameters
from fairviz.data.exposure import exposed
from fairviz.data.features import Encoding, Text
from fairviz.data.prepared import Prepared
from fairviz.errors import InputError
from fairviz.evaluation.curve import STRENGTHS, Versions
from fairviz.runs.execution.measuring import Measured, Released, carried_numbers, measure_released
from fairviz.runs.execution.slider_measuring import ReleasedAtAnyStrength, measure_slider
from fairviz.runs.release.model import Inputs, Layout
from fairviz.runs.release.model_file import to_bytes
from fairviz.runs.release.table_model import TableModel
from fairviz.runs.results import LEFT_ALONE, Changes, Point, cells_differ
from fairviz.runs.spec import RunSpec

# Two independent leaks add roughly in squares, so cells and texts each get this share of the room.
_SHARE_BESIDE_TEXT = 0.7
_MOST_COMPARED_ROWS = 100_000


class NothingLeftError(InputError):
    """Every column had to be dropped."""


def fit_and_measure_table(spec: RunSpec, data: Prepared) -> Measured:
    check_kind(spec.method, data.dataset.kind, data.dataset.title)
    with progress.span(0, 0.55 if spec.has_slider else 0.7):
        model = _fit(spec, data)
    return _measure_slider(spec, data, model) if spec.has_slider else _measure(spec, data, model)


def _measure_slider(spec: RunSpec, data: Prepared, model: TableModel) -> Measured:
    test, other = data.split.test, model.reseeded(spec.seed + 1)
    with progress.span(0.55, 0.6, "Censoring every row"):
        before, after, levels = _versions(model, model.prepared_inputs(data))
        _, again, levels_again = _versions(other, model.prepared_inputs(data, test))
    numbers = exposed(pd.concat([before, after, again], ignore_index=True), [])
    old, new, newer = np.split(numbers, [len(before), 2 * len(before)])

    def restore(rows: np.ndarray) -> Versions:
        features = (_as_features(table.iloc[rows], data) for table in (before, after))
        return Versions(next(features), next(features), levels[rows])

    def changes(rows: np.ndarray) -> list[Changes | None]:
        differs, dropped = _differences(data, after, rows)
        moved = (levels[rows, None] < strength for strength in STRENGTHS)
        return [Changes.of(differs & is_moved, dropped) for is_moved in moved]

    released = ReleasedAtAnyStrength(
        Versions(old, new, levels),
        Versions(old[test], newer, levels_again),
        restore,
        lambda rows: carried_numbers(data, rows),
        changes,
    )
    with progress.span(0.6, 1, "Auditing every limit, on the test rows"):
        return replace(measure_slider(spec, data, model, released), sample=_sample(after, data))


def _versions(model: TableModel, inputs: Inputs) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """The rows as they were and repaired, and their levels."""
    before, after = (model.at_strength(strength).censored_table(inputs) for strength in (0, 1))
    assert isinstance(model._censor, TableRepair)
    return before, after, model._censor._levels(model.cells(inputs), inputs.labels)


def _measure(spec: RunSpec, data: Prepared, model: TableModel) -> Measured:
    censor, test = model._censor, data.split.test
    with progress.span(0.7, 0.74, "Censoring every row"):
        table = model.censored_table(model.prepared_inputs(data), **data.keying)
    if not table.shape[1]:
        raise NothingLeftError(
            f"Every column gives {data.dataset.attribute} away, so none would be left. Repair the "
            "table instead, or choose a looser limit."
        )

    releases = [table]
    if model.adds_noise:  # a second release of the test rows, to count decisions that flip
        other = model.reseeded(spec.seed + 1)
        releases.append(other.censored_table(model.prepared_inputs(data, test)))
    numbers = exposed(pd.concat(releases, ignore_index=True), [])
    released = Released(
        codes=numbers[: len(table)],
        again=numbers[len(table) :] if model.adds_noise else None,
        restore=lambda rows: _as_features(table.iloc[rows], data),
        validation_report=None if model._text_censor else censor.validation_report_,
        carried=lambda rows: carried_numbers(data, rows),
        is_untouched=censor.changes_nothing and list(table) == list(data.dataset.features),
    )
    with progress.span(0.74, 1, "Final audit, on the test rows"):
        validation, figures, arrays = measure_released(spec, data, released)
    changes = Changes.of(*_differences(data, table, test[:_MOST_COMPARED_ROWS]))
    label = LEFT_ALONE if released.is_untouched else spec.result_label
    figures = replace(figures, changes=changes)
    point = Point(0, censor.method.key, label, validation, figures, stored_parameters(censor))
    point = replace(point, is_the_release=bool(data.key))
    return Measured(point, arrays, to_bytes(model), True, _sample(table, data))


def _sample(table: pd.DataFrame, data: Prepared) -> pd.DataFrame:
    return table.iloc[data.sample_rows].filter(data.dataset.features.columns)


def _fit(spec: RunSpec, data: Prepared) -> TableModel:
    dataset, texts = data.dataset, Encoding(list(data.encoding.texts))
    censor = spec.build_censor()
    assert isinstance(censor, TableCensor)
    text_censor = None
    if texts.columns:
        censor.threshold = 0.5 + _SHARE_BESIDE_TEXT * (censor.threshold - 0.5)
        with progress.span(0, 0.4):
            text_censor = _fit_text_censor(spec, data, censor.threshold)

    planned = _repairable(dataset.carried_values)
    cells = _repairable(dataset.features.drop(columns=dataset.text_columns))
    if not cells.shape[1]:
        raise InputError(
            "Nearly every cell is different, as in identifiers, so none can be repaired."
        )
    table = pd.concat([cells, planned], axis=1) if planned.shape[1] else cells
    rows = data.split.seen
    labels, outcomes, units = data.labels(rows), data.targets(rows), data.groups.take(rows).units
    censor.keep = list(planned)
    with progress.span(0.4 if text_censor else 0, 1):
        known = censor.read(
            table.iloc[rows].reset_index(drop=True),
            outcomes if spec.use_target else None,
            labels,
            None,
            units,
        )
        if spec.least_change and isinstance(censor, TableRepair):
            censor = fit_least_change(censor, known)
        else:
            censor.fit_on(known)
    layout = Layout.of(dataset, dataset.column_order or [*dataset.features, *dataset.carried])
    return TableModel(censor, texts, dataset.groupings, False, layout, text_censor)


def _repairable(table: pd.DataFrame) -> pd.DataFrame:
    """Less any column, such as of names, whose cells are too unlike each other to learn from."""
    return table[
        [n for n, cells in table.items() if holds_numbers(cells) or not is_unique_text(cells)]
    ]


def _fit_text_censor(spec: RunSpec, data: Prepared, threshold: float) -> Censor:
    vectors, groups = data.text_features, data.groups
    training, validation = data.split.training, data.split.validation
    censor = NoisyBottleneck(threshold, noise_seed=spec.seed, random_state=spec.seed)
    return censor.fit(
        vectors[training],
        sensitive_features=data.labels(training),
        split_by=groups.take(training).units,
        validation=(
            vectors[validation],
            data.labels(validation),
            None,
            groups.take(validation).units,
        ),
    )


def _as_features(table: pd.DataFrame, data: Prepared) -> np.ndarray:
    """In the run's own encoding, to compare with other methods. A dropped column is its mean."""
    features = np.tile(data.features[data.sample_rows].mean(axis=0), (len(table), 1))
    for column, place in data.encoding.blocks():
        if isinstance(column, Text):
            features[:, place] = table[column.decoded_names].to_numpy() * column.scale
        elif column.name in table:
            features[:, place] = column.encode(table[column.name])
    return features


def _differences(
    data: Prepared, after: pd.DataFrame, rows: np.ndarray
) -> tuple[pd.DataFrame, list[str]]:
    """Which cells of these rows are changed, and which columns are dropped."""
    before = data.dataset.features.drop(columns=data.dataset.text_columns)
    differs = {
        n: cells_differ(before[n].iloc[rows], after[n].iloc[rows]) for n in before if n in after
    }
    return pd.DataFrame(differs), [name for name in before if name not in after]
