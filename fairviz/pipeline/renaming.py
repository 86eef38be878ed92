"""Names for images that say nothing, and the list that leads their owner back to the old ones."""

import hmac
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import pandas as pd

from fairviz.data.writing.files import write_table

_NAME_LENGTH = 16


def new_names(names: Iterable[str], key: bytes) -> list[str]:
    """Only the key ties them to the old ones. Mixed formats become PNG, since those can tell."""
    names = list(names)
    suffixes = {PurePosixPath(name).suffix.lower() for name in names}
    suffix = suffixes.pop() if len(suffixes) == 1 else ".png"
    digests = (hmac.new(key, f"name\0{name}".encode(), "sha256").hexdigest() for name in names)
    return [f"{digest[:_NAME_LENGTH]}{suffix}" for digest in digests]


def names_path(output: Path) -> Path:
    """Beside the output, and never in it."""
    return output.with_name(f"{output.name}.names.csv")


def write_names(old: Iterable[str], new: Iterable[str], output: Path) -> None:
    table = pd.DataFrame({"old name": list(old), "new name": list(new)}, dtype="str")
    write_table([table], names_path(output))


def renaming_note(list_name: str) -> str:
    return (
        "The images are shuffled and have new names that say nothing. The old and new names are "
        f"in {list_name}. Keep that file to yourself."
    )
