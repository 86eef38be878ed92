"""Applying a stored model to a new file, a block of rows at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from fairviz.data.user.columns import Notation, match_columns
from fairviz.data.user.profile import infer_notation
from fairviz.data.user.reading import Reader
from fairviz.data.writing import write_table
from fairviz.runs.release.model import Model, code_table


def apply_model(
    model: Model,
    reader: Reader,
    destination: Path,
    given: Notation,
    *,
    as_codes: bool = False,
    id_column: str | None = None,
    key: bytes | None = None,
) -> list[str]:
    """Write the censored rows, and return what the user should know about them."""
    notes: Counter[str] = Counter()
    keying: dict[str, Any] = {}

    def blocks() -> Iterator[pd.DataFrame]:
        notation = None
        for chunk in reader.chunks():
            if notation is None:
                needed = pd.DataFrame(model.match(chunk))
                notation = given.over(infer_notation(needed, reader.usual_decimal))
            if id_column:
                keying.update(ids=match_columns(chunk, [id_column])[id_column].to_numpy(), key=key)
            inputs = model.read(chunk, notation, notes)
            if as_codes:
                censored = code_table(model.codes(inputs, **keying))
            else:
                censored = model.censored_table(inputs, **keying)
            carried = model.carried_cells(chunk).reset_index(drop=True)
            yield model.arranged(pd.concat([censored, carried], axis=1))

    write_table(blocks(), destination)
    return model.cautions(notes, keying)
