"""What a file's parser raises, as an error that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager

from fairviz.errors import InputError


@contextmanager
def refusing_damage(message: str) -> Iterator[None]:
    """Parsers raise nearly every kind of error on bytes that they do not expect."""
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:
        raise InputError(message) from error
