"""The censoring methods, listed without importing any of them."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from fairviz.errors import InputError

if TYPE_CHECKING:
    from fairviz.censors.base import Censor


@dataclass(frozen=True)
class Method:
    key: str
    class_name: str
    title: str
    description: str

    @property
    def module(self) -> str:
        return f"fairviz.censors.{self.key.replace('-', '_')}"

    def load(self) -> "type[Censor]":
        censor: type[Censor] = getattr(import_module(self.module), self.class_name)
        return censor


METHODS = {
    method.key: method
    for method in (
        Method("alfr-ds", "AlfrDS", "ALFR-DS", "Hides the attribute a little more at each stage."),
        Method("alfr", "Alfr", "ALFR", "The older, less stable method that ALFR-DS improves on."),
        Method("autoencoder", "Autoencoder", "Autoencoder", "Hides nothing. For comparison."),
    )
}
RECOMMENDED = "alfr-ds"


def find_method(key: str) -> Method:
    if key not in METHODS:
        raise InputError(f"Got the method {key!r}; expected one of {', '.join(METHODS)}.")
    return METHODS[key]
