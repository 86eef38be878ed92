"""The two papers' experiments, as lists of runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from fairviz.censors.registry import METHODS
from fairviz.censors.settings import LITERAL_RULE
from fairviz.data.catalog import SOURCES
from fairviz.data.dataset import WORD_COUNTS, DataSpec, Shape
from fairviz.store.spec import DEFAULT_THRESHOLD, Form, RunSpec

LITERAL = ", literal"  # ends the labels of ALFR-DS as its paper has it
_ALPHAS = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_PRESSED: dict[str, Any] = {"adversary_weight": 4.0}  # fixed, whatever the default

Entries = Iterator[tuple[str, RunSpec]]


@dataclass(frozen=True)
class Suite:
    description: str
    seeds: dict[str, int]  # how many on each data set
    entries: Callable[[DataSpec], Entries]
    is_small: bool = False  # a stand-in for a paper's experiment, which downloads nothing


def compared(data: DataSpec, method: str, *, use_target: bool, threshold: float) -> RunSpec:
    """A method with its default settings. Only those that need a threshold aim at one."""
    kind = METHODS[method]
    return RunSpec(
        data,
        method,
        threshold if kind.needs_threshold else None,
        use_target=kind.needs_target or (use_target and kind.uses_target),
        result_only=True,
    )


def _thirty_epochs(data: DataSpec, method: str, **settings: Any) -> RunSpec:
    return RunSpec(data, method, settings={"epochs": 30, **settings}, result_only=True)


def _stacking(data: DataSpec) -> Entries:
    for suffix, rule in (("", _PRESSED), (LITERAL, LITERAL_RULE)):
        for stages in (1, 2, 3):
            spec = _thirty_epochs(data, "alfr-ds", n_stages=stages, **rule)
            yield f"ALFR-DS({stages}){suffix}", spec
    yield "ALFR (LR)", _thirty_epochs(data, "alfr", adversary="logistic", alpha=1.0)
    yield "ALFR (MLP)", _thirty_epochs(data, "alfr", adversary="mlp", alpha=1.0)
    yield "Uncensored", _thirty_epochs(data, "autoencoder")


def _small_stacking(data: DataSpec) -> Entries:
    batch_size = 128  # with few rows, the usual one gives too few steps
    if data.source == "hotels":
        data, batch_size = replace(data, text_model=WORD_COUNTS), 64
    for label, spec in _stacking(data):
        if not label.endswith(LITERAL):
            yield label, replace(spec, settings=spec.settings | {"batch_size": batch_size})


def _alpha(data: DataSpec) -> Entries:
    yield "ALFR-DS(3)", _thirty_epochs(data, "alfr-ds", n_stages=3, **_PRESSED)
    for alpha in _ALPHAS:
        yield (
            f"ALFR (MLP), α = {alpha:g}",
            _thirty_epochs(data, "alfr", adversary="mlp", alpha=alpha),
        )


def _noise(data: DataSpec) -> Entries:
    width = {"n_components": 100 if data.source in ("adult", "bank") else 60}
    base = RunSpec(data, thorough=True, use_target=True, result_only=True)
    yield "Noise module", replace(base, method="noise-module", settings=width)
    yield "Noise on, λ = 2", replace(base, method="noise-module", settings=width | {"weight": 2.0})
    yield "Noise off, λ = 2", replace(base, method="domain-adversarial", settings=width)
    yield "VFAE", replace(base, method="vfae")


def _methods(data: DataSpec) -> Entries:
    for key, method in METHODS.items():
        shape = Shape(kind := SOURCES[data.source].kind, has_text=kind == "text")
        if method.suits(shape) and not (method.needs_target and data.source == "imdb"):
            use_target = data.source == "adult"
            yield (
                method.title,
                compared(data, key, use_target=use_target, threshold=DEFAULT_THRESHOLD),
            )


SUITES = {
    "stacking": Suite("Knobbout's Table 2", {"imdb": 10, "mnist": 3}, _stacking),
    "alpha": Suite("ALFR at each α against ALFR-DS", {"imdb": 3, "mnist": 1}, _alpha),
    "noise": Suite(
        "Cerrato's comparison", {"german": 3, "compas": 3, "adult": 2, "bank": 2}, _noise
    ),
    "methods": Suite("every method", {"adult": 1, "imdb": 1, "mnist": 1}, _methods),
    "stacking-small": Suite(
        "Knobbout's Table 2, in small", {"digits": 1, "hotels": 1}, _small_stacking, is_small=True
    ),
    "noise-small": Suite("Cerrato's comparison, in small", {"mortgages": 1}, _noise, is_small=True),
}


def suite_runs(suite: Suite, sources: list[str], seeds: int | None) -> list[tuple[str, RunSpec]]:
    """Labelled specs, for the suite's own data sets and seeds unless others are given."""
    return [  # the papers measure codes, and not the rows that are rebuilt from them
        (label, replace(spec, seed=seed, form=Form(METHODS[spec.method].returns_codes)))
        for source in sources or suite.seeds
        for seed in range(seeds or suite.seeds.get(source, 1))
        for label, spec in suite.entries(DataSpec(source))
    ]


def named(entries: list[tuple[str, RunSpec]]) -> list[tuple[str, RunSpec]]:
    """With the names that their runs are stored under."""
    return [(f"{spec.data.source}, {label}, seed {spec.seed}", spec) for label, spec in entries]
