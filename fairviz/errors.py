"""Errors whose messages are written for the user."""


class FairvizError(Exception):
    """A failure that is shown as its message, with no traceback."""


class InputError(FairvizError, ValueError):
    """The data, a file or a setting cannot be used."""


class TrainingError(FairvizError, RuntimeError):
    """Training broke down."""


class ThresholdWarning(UserWarning):
    """A threshold was not met: by `hide`, or by a censor on its validation rows."""


def explain(error: Exception) -> str:
    """The cause of a failure, in one message."""
    if isinstance(error, FairvizError):
        return str(error)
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
