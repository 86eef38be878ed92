"""What the user says each column of a file is for."""

from dataclasses import dataclass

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
    id: str | None = None  # names each row's person, so that noise can be repeated
    target_is_amount: bool = False  # and not a set of classes
