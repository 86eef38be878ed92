"""Refusing a command's files before the work, rather than after it."""

from pathlib import Path

from fairviz.errors import InputError


def check_paths(inputs: list[Path | None], table: Path | None, *others: Path | None) -> None:
    """`table` and `others` are to be written."""
    from fairviz.data.writing import FORMATS, check_destination  # loads pandas

    taken = [path.resolve() for path in inputs if path]
    for path, suffixes in ((table, FORMATS), *((other, ()) for other in others)):
        if path:
            check_destination(path, suffixes)
            if path.resolve() in taken:
                raise InputError(f"Writing {path} would overwrite another file of this command.")
            taken.append(path.resolve())
