"""Applying a stored model to a new file, a block of rows at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from fairviz.data.user.columns import Notation
from fairviz.data.user.profile import infer_notation
from fairviz.data.user.reading import Reader
from fairviz.data.writing import write_table
from fairviz.runs.release.model import Model, code_table


def apply_model(
    model: Model, reader: Reader, destination: Path, given: Notation, *, as_codes: bool = False
) -> list[str]:
    """Write the censored rows, and return what the user should know about them."""
    unseen: Counter[str] = Counter()
    present = code_table if as_codes else model.table_of

    def blocks() -> Iterator[pd.DataFrame]:
        notation = None
        for chunk in reader.chunks():
            if notation is None:
                needed = pd.DataFrame(model.match(chunk))
                notation = given.over(infer_notation(needed, reader.usual_decimal))
            yield present(model.encode(chunk, notation, unseen))

    write_table(blocks(), destination)
    return model.cautions(unseen)
