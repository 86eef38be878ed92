"""Refusing a command's files before the work, rather than after it."""

from pathlib import Path

from fairviz.errors import InputError


def check_paths(inputs: list[Path | None], table: Path | None, *others: Path | None) -> None:
    """`table` and `others` are to be written."""
    from fairviz.data.reading.albums import is_album  # loads pandas
    from fairviz.data.writing.files import ALBUMS, FORMATS, check_destination
    from fairviz.pipeline.renaming import names_path

    has_images = any(path.exists() and is_album(path) for path in inputs if path)
    formats = (*ALBUMS, *FORMATS) if has_images else FORMATS
    taken = [path.resolve() for path in inputs if path]
    if table and table.name and has_images:
        others = (*others, names_path(table))
    for path, suffixes in ((table, formats), *((other, ()) for other in others)):
        if path:
            check_destination(path, suffixes)
            if path.resolve() in taken:
                raise InputError(f"Writing {path} would overwrite another file of this command.")
            taken.append(path.resolve())
