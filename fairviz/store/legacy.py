"""The one module that knows what earlier releases stored. It hands today's objects to the rest.

Format 1 is commit 48d70d2, format 2 is 62f7575 and format 3 is 1eaa7b0. Pickles restore themselves,
so `import fairviz` loads this module, and it imports nothing heavy until it is needed.
"""

import sys
from collections.abc import Sequence
from dataclasses import fields, replace
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

    from fairviz.store.figures import Figures
    from fairviz.store.record import Record
    from fairviz.store.runs import Run

# A pickle names each class by its module. These held classes that a user can have pickled.
_MODULES = {
    "censors.alfr": "censors.stacked.alfr",
    "censors.alfr_ds": "censors.stacked.alfr_ds",
    "censors.autoencoder": "censors.stacked.autoencoder",
    "censors.domain_adversarial": "censors.reversal.domain_adversarial",
    "censors.intake": "censors.shared.feature_map",
    "censors.laftr": "censors.reversal.laftr",
    "censors.networks": "nn.networks",
    "censors.noise_module": "censors.reversal.noise_module",
    "censors.noisy_bottleneck": "censors.bottleneck.censor",
    "censors.noisy_code": "censors.bottleneck.code",
    "censors.repair.labels": "censors.repair.tokens",
    "censors.repair.lead": "censors.repair.predictor",
    "censors.repair.numbers": "censors.repair.tokens",
    "censors.repair.schema": "censors.repair.tokens",
    "data.features": "data.encoding",
    "data.user.columns": "data.reading.columns",
    "data.user.grouping": "data.reading.roles",
    "evaluation.decisions": "decisions.findings",
    "evaluation.judgement": "evaluation.verdict",
    "evaluation.leakage": "evaluation.audit",
    "evaluation.rates": "decisions.rates",
    "runs.model": "model.model",
    "runs.release.model": "model.model",
    "runs.release.table_model": "model.table_model",
    "runs.release.text_model": "model.text_model",
}
_NAMES = {"Intake": "FeatureMap", "intake": "feature_map", "intake_": "feature_map_"}
_FIRST_WITH_RELEASE, _FIRST_WITH_EVERY_ROW = 3, 4
_DIGIT_SHAPE = (28, 28, 1)


class _Forwarder(MetaPathFinder, Loader):
    """Imports nothing until an old name is asked for, so `import fairviz` stays quick."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        old = name.removeprefix("fairviz.")
        is_package = any(each.startswith(f"{old}.") for each in _MODULES)
        if old == name or not (is_package or old in _MODULES):
            return None
        return ModuleSpec(name, self, is_package=is_package)

    def exec_module(self, module: ModuleType) -> None:
        if not (new := _MODULES.get(module.__name__.removeprefix("fairviz."))):
            return
        moved = import_module(f"fairviz.{new}")

        def forward(name: str) -> Any:
            return getattr(moved, _NAMES.get(name, name))

        vars(module)["__getattr__"] = forward


def forward_old_modules() -> None:
    sys.meta_path.append(_Forwarder())


def upgraded_attributes(class_name: str, stored: dict[str, Any]) -> dict[str, Any]:
    """Of an object in a pickle or a model file: under today's names, and with any that it lacks."""
    return _lacking(class_name) | {new_name(name): value for name, value in stored.items()}


def new_name(stored: str) -> str:
    return _NAMES.get(stored, stored)


def _lacking(class_name: str) -> dict[str, Any]:
    """The attributes that came later, with the values under which it behaves as it did."""
    match class_name:
        case "TableRepair":
            preparation = import_module("fairviz.censors.repair.preparation").Preparation()
            return {"preparation_": preparation, "second_step_": None}
        case "TableModel":
            return {"text_censors": {}}
    return {}


class Upgraded:
    """Mix it into a dataclass that users can have pickled, once its fields have changed."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Only its fields, since anything that it had cached follows the rules of its day.
        own = {field.name for field in fields(self)}  # type: ignore[arg-type]
        found = upgraded_attributes(type(self).__name__, state)
        vars(self).update({name: found[name] for name in found.keys() & own})


def seems_whole(tensors: dict[str, "np.ndarray"]) -> bool:
    """A model file of format 1 has no checksum, but none of its matrices is all zeros."""
    return all(each.any() for each in tensors.values() if each.ndim == 2 and min(each.shape) > 1)


def holds_release(run_format: int) -> bool:
    return run_format >= _FIRST_WITH_RELEASE


def scores_every_row(run_format: int) -> bool:
    return run_format >= _FIRST_WITH_EVERY_ROW


def upgraded_record(run: "Run", name: str, record: Any) -> Any:
    """One of the documents of a run, as today's code would have written it."""
    from fairviz.store.figures import DataSummary, Figures, Fit

    if isinstance(record, DataSummary) and not run.holds_release:
        if record.kind == "images" and not record.image_shape:
            record = replace(record, image_shape=_DIGIT_SHAPE)
        # For a user's file, the favourable outcome was only a guess.
        return replace(record, favourable=None) if run.spec.data.roles else record
    if isinstance(record, Fit) and not run.holds_release:
        return replace(record, test=_with_decisions(run, name, record.test))
    if isinstance(record, Figures) and not run.holds_release:
        return _with_decisions(run, name, record)
    return record


def _with_decisions(run: "Run", name: str, figures: "Figures") -> "Figures":
    """With the stored task model's decisions counted as an attacker."""
    import pandas as pd

    from fairviz.evaluation.contests import DECISIONS, decision_contests
    from fairviz.groups import Groups

    if figures.task is None or DECISIONS in figures.audit.by_adversary():
        return figures
    data = run.data()
    levels = pd.DataFrame({figures.audit.contests[0].attribute: data.group_names})
    groups = Groups(run.arrays("test")["groups"], levels)
    contests = decision_contests(run.arrays(name)["scores"], groups, data.rows("training"))
    return replace(figures, audit=figures.audit.including(contests))


def released_codes(run: "Record", candidate_name: str) -> "np.ndarray | None":
    """A run of format 1 had no key, so it kept the codes that it had handed over."""
    name = f"exports/{candidate_name}-codes"
    return run.arrays(name)["codes"] if run.has(f"{name}.safetensors") else None
