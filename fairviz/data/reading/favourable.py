"""Which outcome people want. Only the user can say it, in whatever spelling."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from fairviz.data.reading.grid import name_key
from fairviz.errors import InputError

HIGH, LOW = "high", "low"  # the answers for an amount

_MOST_NAMED = 12
_TRUTHS = {"true": "1", "false": "0"}


def check_has_outcomes(kind: str, *, has_target: bool) -> None:
    if kind == "images":
        raise InputError("Images get no approval rates, so they take no favourable outcome.")
    if not has_target:
        raise InputError("A favourable outcome needs a target (--target).")


def find_answer(wanted: str, target: str, answers: Sequence[str]) -> str:
    """The one of `answers` that is meant."""
    for key in (name_key, _value):
        if len(alike := [each for each in answers if key(each) == key(wanted)]) == 1:
            return alike[0]
    named = " or ".join(f"“{each}”" for each in answers[:_MOST_NAMED])
    more = f", or one of {len(answers) - _MOST_NAMED} more" if len(answers) > _MOST_NAMED else ""
    raise InputError(
        f"Got “{wanted}” as the favourable outcome of “{target}”; expected {named}{more}."
    )


def find_outcome(wanted: str, target: str, outcomes: Sequence[str], *, is_amount: bool) -> str:
    """An amount's outcomes are its two halves, of which the lower is named “under …”."""
    if not is_amount:
        return find_answer(wanted, target, outcomes)
    is_low = find_answer(wanted, target, (HIGH, LOW)) == LOW
    return sorted(outcomes, key=lambda half: half.startswith("under ") == is_low)[-1]


def _value(label: str) -> Decimal | str:
    """Equal for 1, 1.0, 1,0 and TRUE, which programs write for one another."""
    key = name_key(label)
    with suppress(InvalidOperation):
        if (number := Decimal(_TRUTHS.get(key, key).replace(",", "."))).is_finite():
            return number
    return key
