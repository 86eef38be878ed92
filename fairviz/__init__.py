"""Remove a protected attribute from data, and measure what is left of it.

The names in ``__all__`` are the public interface. The submodules are internal.
"""

from importlib import import_module
from typing import Any

from fairviz.censors.registry import METHODS as _METHODS
from fairviz.errors import InputError, ThresholdWarning, TrainingError
from fairviz.moved import forward_old_modules

__version__ = "0.1.0"

forward_old_modules()

# Loaded on first use, because importing torch takes seconds.
_MODULES = {
    "audit": "fairviz.evaluation.audit",
    "load": "fairviz.runs.release.model",
    "AuditReport": "fairviz.evaluation.report",
    **{method.class_name: f"fairviz.censors.{method.module}" for method in _METHODS.values()},
}

__all__ = ["InputError", "ThresholdWarning", "TrainingError", *_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'fairviz' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
