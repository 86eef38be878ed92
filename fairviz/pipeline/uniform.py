"""Finding the columns whose spelling gives the group away, such as “1,200” against “1200”."""

import numpy as np
import pandas as pd

from fairviz.censors.repair.coarsening import unseen_leak
from fairviz.data.prepared import Prepared
from fairviz.data.reading.columns import as_text
from fairviz.data.writing.spelling import Spelling, cells_differ
from fairviz.evaluation.clues import Clue

_MOST_ROWS = 10_000


def telling_spellings(data: Prepared, names: list[str], allowed: float) -> tuple[str, ...]:
    """Those of these columns whose unusual spellings add more than `allowed` to the leak."""
    dataset, rows, found = data.dataset, data.split.all[:_MOST_ROWS], []
    if dataset.cells is None:
        return ()
    for name in names:
        cells, values = dataset.cells(name), dataset.features[name]
        usual = Spelling(cells, values).rewritten(rows, values.iloc[rows], is_uniform=True)
        is_odd = cells_differ(cells.iloc[rows], usual)
        if is_odd.any():
            outlines = as_text(cells.iloc[rows]).str.replace(r"\d+", "9", regex=True).fillna("")
            ways = (is_odd, pd.Series(np.where(is_odd, outlines, None)))
            clues = [Clue.of((name,), "", "", labels) for labels in ways]
            if unseen_leak(values.iloc[rows], data.groups.take(rows), clues) > allowed:
                found.append(name)
    return tuple(found)
