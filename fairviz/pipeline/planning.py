"""The single fits that make up a run."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairviz.censors.registry import METHODS
from fairviz.data.prepared import Prepared
from fairviz.evaluation.bounds import lowest_provable
from fairviz.pipeline.outlook import limit_in_reach, lowest_limit, quick_look, settled_form
from fairviz.store.spec import RunSpec

# The middle first, so that the chart takes shape early.
_SWEEP_ORDER = (2, 4, 0, 5, 1, 3)
_SWEEP_HEADROOM = 1.5  # right at the lowest provable limit, only pure noise passes
_SWEEP_CELLS = 0  # the rung whose threshold the certified cells aim at
# Beside a slider. The bottleneck takes longest, so it gets the fewest limits.
_ALTERNATIVES = {
    "drop-proxies": (0.55, 0.6, 0.7),
    "certified-cells": (0.55,),
    "noisy-bottleneck": (0.6,),
}


def plan(spec: RunSpec, data: Prepared) -> list[RunSpec]:
    spec = replace(spec, form=settled_form(spec, data))
    if not spec.sweep or METHODS[spec.method].returns_text:  # its stages are the trade-off
        return [spec]
    parts = (data.split.validation, data.split.training)
    provable = lowest_provable(*(data.groups.take(rows).independent_counts for rows in parts))
    lowest = min(0.5 + _SWEEP_HEADROOM * (provable - 0.5), 0.75)
    if spec.has_slider:
        return [spec, *_alternatives(spec, data, round(lowest, 3))]
    highest = min(0.99, max(quick_look(data, data.split.seen).leakage - 0.02, lowest + 0.06))
    rungs = 0.5 + np.geomspace(lowest - 0.5, highest - 0.5, len(_SWEEP_ORDER))
    fits = [replace(spec, threshold=round(float(rungs[n]), 3)) for n in _SWEEP_ORDER]
    cells = replace(fits[_SWEEP_ORDER.index(_SWEEP_CELLS)], method="certified-cells", settings={})
    return [*fits, cells]


def _alternatives(spec: RunSpec, data: Prepared, lowest: float) -> Iterator[RunSpec]:
    is_plain_table = data.dataset.kind == "table" and not data.dataset.text_columns
    for method, limits in _ALTERNATIVES.items():
        # Beside free text, dropping columns would repeat all the work on the text.
        if is_plain_table or not METHODS[method].returns_table:
            settings = {k: v for k, v in spec.settings.items() if k == "epochs"}
            settings = settings if "epochs" in METHODS[method].settings else {}
            # The other methods steer by their validation rows, which prove less than all rows do.
            least = limit_in_reach(lowest_limit(data.groups, data.split))
            least = least if METHODS[method].returns_table else lowest
            for limit in sorted({max(least, limit) for limit in limits}):
                yield replace(spec, method=method, threshold=limit, settings=settings)
