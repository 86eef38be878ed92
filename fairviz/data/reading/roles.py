"""What the user says each column of a file is for."""

from dataclasses import dataclass, replace

from fairviz.data.reading.columns import Notation
from fairviz.data.reading.grouping import Grouping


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
    not_missing: tuple[str, ...] = ()
    target_is_amount: bool = False  # and not a set of classes
    favourable: str | None = None  # the target's value that people want; for an amount, high or low
    nobody: tuple[str, ...] = ()  # values of `split_by`, such as “unknown”, that join no rows

    @property
    def notation(self) -> Notation:
        return Notation(self.decimal, self.day_first, self.not_missing)

    def reading(self, notation: Notation) -> "Roles":
        """With these choices of how to read the cells."""
        decimal, day_first, not_missing = notation.decimal, notation.day_first, notation.not_missing
        return replace(self, decimal=decimal, day_first=day_first, not_missing=not_missing)
