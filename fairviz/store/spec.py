"""What a run was asked to do."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from fairviz.censors.registry import LEAST_CHANGE, RECOMMENDED, find_method, method_for
from fairviz.data.dataset import DataSpec
from fairviz.errors import InputError
from fairviz.evaluation.verdict import check_threshold
from fairviz.store.figures import RESULT, Aim

DEFAULT_THRESHOLD = 0.6
_LARGEST_SEED = 2**31 - 1


@dataclass(frozen=True)
class Form:
    """What is handed over, besides the censored and carried columns."""

    as_codes: bool = False  # and not the rows that are rebuilt from them
    with_target: bool = False
    marks_training: bool = False
    is_shuffled: bool | None = None  # None keeps the order, unless that breaks the limit


@dataclass(frozen=True)
class RunSpec:
    data: DataSpec
    method: str = RECOMMENDED
    threshold: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    thorough: bool = False
    use_target: bool = False  # let the censor learn from the target, if the method can
    sweep: bool = False  # trace the whole trade-off instead of fitting one censor
    result_only: bool = False  # measure just the kept stage
    least_change: bool = False  # instead of a repair, drop proxies or nothing if that keeps more
    form: Form = field(default_factory=Form)
    rate: float | None = None  # the share approved; by default that with the favourable outcome
    seeks_strictest: bool = False  # its limit is the strictest that it turns out to meet

    @classmethod
    def choosing(cls, data: DataSpec, choice: str, **options: Any) -> "RunSpec":
        """`choice` is a method's key, or `LEAST_CHANGE`."""
        return cls(data, method_for(choice).key, least_change=choice == LEAST_CHANGE, **options)

    @property
    def method_title(self) -> str:
        return method_for(LEAST_CHANGE if self.least_change else self.method).title

    def check(self) -> None:
        """Refuse bad settings before anything is queued."""
        method = find_method(self.method)
        if unknown := set(self.settings) - set(method.settings):
            raise InputError(
                f"{method.title} has no setting {sorted(unknown)[0]!r}; expected one of "
                f"{', '.join(method.settings) or 'none'}."
            )
        if method.needs_target and not self.use_target:
            raise InputError(f"{method.title} needs an outcome to predict (a target).")
        for name, value in self.settings.items():
            method.settings[name].check(name, value)
        if self.form.as_codes and method.returns_table:
            raise InputError(
                f"{method.title} returns the table itself, and has no codes (--codes)."
            )
        check_threshold(self.threshold)
        if not 0 <= self.seed <= _LARGEST_SEED:
            raise InputError(f"Got the seed {self.seed}; expected 0 to {_LARGEST_SEED:,}.")

    @property
    def limit(self) -> float | None:
        """The threshold that the censor aims at, if any."""
        is_needed = find_method(self.method).needs_threshold
        return self.threshold or (DEFAULT_THRESHOLD if is_needed else None)

    @property
    def has_slider(self) -> bool:
        """Whether one fit serves every limit, where other sweeps make a fit for each."""
        return find_method(self.method).serves_every_limit

    @property
    def result_label(self) -> str:
        return f"Aimed at {self.threshold * 100:.3g}" if self.sweep and self.threshold else RESULT

    @property
    def aim(self) -> Aim:
        return "task" if self.use_target else "detail"

    @property
    def key(self) -> str:
        """Equal for specs that ask for the same thing."""
        return json.dumps(asdict(self), sort_keys=True)


DIGITS_DEMONSTRATION = RunSpec(
    DataSpec("digits"), "latent-flow", settings={"batch_size": 128}, seeks_strictest=True
)
# Each limit is well above what its rows can prove: see benchmarks/demonstrations.py.
SLIDER_DEMONSTRATION = RunSpec(
    DataSpec("mortgages", ("sex",)), "table-repair", 0.7, use_target=True, sweep=True
)
ADULT_DEMONSTRATION = replace(SLIDER_DEMONSTRATION, data=DataSpec("adult", ("sex",)), threshold=0.6)
