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
    "fairviz.censors.alfr": "fairviz.censors.stacked.alfr",
    "fairviz.censors.alfr_ds": "fairviz.censors.stacked.alfr_ds",
    "fairviz.censors.autoencoder": "fairviz.censors.stacked.autoencoder",
    "fairviz.censors.domain_adversarial": "fairviz.censors.reversal.domain_adversarial",
    "fairviz.censors.intake": "fairviz.censors.shared.feature_map",
    "fairviz.censors.laftr": "fairviz.censors.reversal.laftr",
    "fairviz.censors.networks": "fairviz.nn.networks",
    "fairviz.censors.noise_module": "fairviz.censors.reversal.noise_module",
    "fairviz.censors.noisy_bottleneck": "fairviz.censors.bottleneck.censor",
    "fairviz.censors.noisy_code": "fairviz.censors.bottleneck.code",
    "fairviz.evaluation.leakage": "fairviz.evaluation.audit",
    "fairviz.runs.model": "fairviz.runs.release.model",
}
_NAMES = {"Intake": "FeatureMap", "intake": "feature_map", "intake_": "feature_map_"}


def with_new_names(stored: dict[str, Any]) -> dict[str, Any]:
    return {_NAMES.get(name, name): value for name, value in stored.items()}


class _Forwarder(MetaPathFinder, Loader):
    """Imports nothing until an old name is asked for, so `import fairviz` stays quick."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        moved = import_module(_MODULES[module.__name__])

        def forward(name: str) -> Any:
            return getattr(moved, _NAMES.get(name, name))

        vars(module)["__getattr__"] = forward


def forward_old_modules() -> None:
    sys.meta_path.append(_Forwarder())
