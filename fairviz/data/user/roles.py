"""What the user says each column of a file is for."""

from dataclasses import dataclass
from typing import Any

from fairviz.data.user.grouping import Grouping


@dataclass(frozen=True)
class Roles:
    protected: tuple[Grouping, ...] = ()
    target: str | None = None
    left_out: tuple[str, ...] = ()
    carried: tuple[str, ...] = ()  # copied into downloads as they are
    split_by: str | None = None
    kinds: tuple[tuple[str, str], ...] = ()  # where they differ from the proposed ones
    decimal: str | None = None
    day_first: bool | None = None

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Roles":
        tuples: dict[str, Any] = {
            "protected": tuple(map(Grouping.from_dict, stored["protected"])),
            "left_out": tuple(stored["left_out"]),
            "carried": tuple(stored["carried"]),
            "kinds": tuple(map(tuple, stored["kinds"])),
        }
        return cls(**stored | tuples)
