"""Lets pickles and model files from an earlier fairviz find what has moved since."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Only modules whose classes can be inside a censor, a model or a report.
_MODULES = {
    "censors.alfr": "censors.stacked.alfr",
    "censors.alfr_ds": "censors.stacked.alfr_ds",
    "censors.autoencoder": "censors.stacked.autoencoder",
    "censors.domain_adversarial": "censors.reversal.domain_adversarial",
    "censors.flow.pairing": "censors.flow.field",
    "censors.intake": "censors.shared.feature_map",
    "censors.laftr": "censors.reversal.laftr",
    "censors.networks": "nn.networks",
    "censors.noise_module": "censors.reversal.noise_module",
    "censors.noisy_bottleneck": "censors.bottleneck.censor",
    "censors.noisy_code": "censors.bottleneck.code",
    "censors.repair.fitting": "censors.repair.repairer",
    "censors.repair.labels": "censors.repair.tokens",
    "censors.repair.lead": "censors.repair.predictor",
    "censors.repair.numbers": "censors.repair.tokens",
    "censors.repair.procedure": "censors.repair.preparation",
    "censors.repair.schema": "censors.repair.tokens",
    "censors.shared.gradient": "censors.base",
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


def with_new_names(stored: dict[str, Any]) -> dict[str, Any]:
    return {_NAMES.get(name, name): value for name, value in stored.items()}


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
