"""Errors whose messages are written for the user.

A message names an option by its flag, in brackets. The app and the library each reword that.
"""

import re

_IN_PYTHON = {
    "--dates": "with pandas.to_datetime",
    "--decimal": "with the decimal= of pandas.read_csv",
    "--kind": "kinds=",
    "--not-missing": "by renaming it",
    "--shuffle or --keep-order": "shuffle=True, which gives them a new index, or shuffle=False",
}


def in_python(message: str) -> str:
    """With arguments in place of flags.

    >>> in_python("Say so (--low-is-good), or choose another (--method leace).")
    "Say so (low_is_good=), or choose another (method='leace')."
    """

    def argument(found: re.Match[str]) -> str:
        name, _, value = found[1].removeprefix("--").partition(" ")
        usual = f"{name.replace('-', '_')}={repr(value) if value else ''}"
        return f"({_IN_PYTHON.get(found[1], usual)})"

    return re.sub(r"\((--[a-z -]+)\)", argument, message)


class FairvizError(Exception):
    """A failure that is shown as its message, with no traceback."""

    @property
    def message(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        return in_python(self.message)


class InputError(FairvizError, ValueError):
    """The data, a file or a setting cannot be used."""


class TrainingError(FairvizError, RuntimeError):
    """Training broke down."""


class ThresholdWarning(UserWarning):
    """A threshold was not met: by `hide`, or by a censor on its validation rows."""


def explain(error: Exception) -> str:
    """The cause of a failure, in one message."""
    if isinstance(error, FairvizError):
        return error.message
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "This computer ran out of memory. Try fewer rows or columns."
    if isinstance(error, RuntimeError) and "out of memory" in str(error):
        return (
            "The GPU ran out of memory. Try fewer rows or a smaller batch size, or start fairviz "
            "with FAIRVIZ_DEVICE=cpu."
        )
    return f"Unexpected {type(error).__name__}: {error}"
