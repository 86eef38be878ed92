"""What a run was asked to do."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from fairviz.censors.registry import RECOMMENDED, find_method
from fairviz.data.dataset import DataSpec
from fairviz.errors import InputError
from fairviz.evaluation.report import check_threshold

if TYPE_CHECKING:
    from fairviz.censors.base import Censor


@dataclass(frozen=True)
class RunSpec:
    data: DataSpec
    method: str = RECOMMENDED
    threshold: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    thorough: bool = False

    def build_censor(self) -> "Censor":
        method = find_method(self.method)
        kind = method.load()
        if unknown := set(self.settings) - set(kind.settings):
            raise InputError(f"{method.title} has no setting {sorted(unknown)[0]!r}.")
        check_threshold(self.threshold)
        censor = kind()
        offered = {"threshold": self.threshold, "random_state": self.seed, "noise_seed": self.seed}
        taken = {name: value for name, value in offered.items() if name in censor.get_params()}
        censor.set_params(**taken | self.settings).check_settings()
        return censor

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "RunSpec":
        return cls(**stored | {"data": DataSpec.from_dict(stored["data"])})


DEMONSTRATION = RunSpec(DataSpec("digits"), "alfr-ds", settings={"n_stages": 2, "epochs": 60})
