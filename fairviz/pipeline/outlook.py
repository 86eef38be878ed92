"""What the rows can prove, known before any training, and so which fits a run makes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fairviz.censors.registry import METHODS, RECOMMENDED
from fairviz.data.catalog import SOURCES
from fairviz.data.dataset import Dataset
from fairviz.data.prepared import Prepared, Split
from fairviz.data.reading.albums import FILE
from fairviz.errors import InputError
from fairviz.evaluation.attackers.lookup import best_lookup
from fairviz.evaluation.bounds import lowest_certifiable, lowest_provable
from fairviz.evaluation.clues import are_worded, column_clues
from fairviz.evaluation.folds import cross_fit
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.wording import limit_in_100
from fairviz.groups import Groups, cap_groups
from fairviz.pipeline.release import untouched
from fairviz.pipeline.snapshots import carried_reading, placing_clues, reading_of
from fairviz.store.runs import FirstLook
from fairviz.store.spec import DEFAULT_THRESHOLD, Form, RunSpec

if TYPE_CHECKING:
    from fairviz.explore.proxies import Proxy

_QUICK_CELLS, _QUICK_ROWS, _QUICK_FOLDS = 1_000_000, 6_000, 3
_GLANCED_ROWS, _MOST_SHOWN = 3_000, 5
_FEWEST_PER_GROUP = 200  # however wide the rows
_LEARNED_SHARE = 0.75  # of the rows, in each fold of an audit
# A censor that learns from few rows leaves some leak too. `benchmarks.small_tables` measures it.
_ROOM_FOR_A_CENSOR, _LOOSEST_START = 1.45, 0.9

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


def lowest_limit(groups: Groups, split: Split, method: str = RECOMMENDED) -> float:
    """The strictest threshold that even a perfect censor can expect to meet on these rows."""
    if method == "certified-cells":
        return lowest_certifiable(groups.take(split.test).independent_counts)
    rows = groups.take(split.all).independent_counts
    return lowest_provable(rows, _LEARNED_SHARE * rows)


def limit_in_reach(lowest: float) -> float:
    """The round limit that a real censor can expect to meet, given `lowest_limit`."""
    wanted = max(lowest, min(_LOOSEST_START, 0.5 + _ROOM_FOR_A_CENSOR * (lowest - 0.5)))
    return math.ceil(100 * wanted) / 100


def unprovable(threshold: float | None, lowest: float) -> str | None:
    """A warning if the threshold is out of reach."""
    if threshold is None or threshold >= lowest:
        return None
    return (
        f"These rows are too few to prove a limit of {threshold * 100:.4g} in 100, however well "
        f"the attribute is hidden. They can prove about {limit_in_100(lowest)} at the lowest. "
        f"Choose a looser limit, such as {limit_in_100(limit_in_reach(lowest))}, merge small "
        "groups, or add rows."
    )


def few_of_each_group(data: Prepared, rows: np.ndarray, most: int = _QUICK_ROWS) -> np.ndarray:
    per_group = max(_FEWEST_PER_GROUP, most // data.groups.n_groups)
    return rows[cap_groups(data.groups.index[rows], per_group, 0)]


def quick_audit(reading: Reading, groups: Groups) -> AuditReport:
    """One cross-fitted round."""
    from fairviz.evaluation.steering import attack_folds  # loads torch

    folds = cross_fit(groups, len(reading), _QUICK_FOLDS, 0)
    return attack_folds(reading, groups, folds, 0)


def quick_look(data: Prepared, rows: np.ndarray) -> AuditReport:
    """Roughly what these uncensored rows leak."""
    rows = few_of_each_group(data, rows, min(_QUICK_ROWS, _QUICK_CELLS // data.encoding.width))
    release = untouched(data, b"any", Form(is_shuffled=True))
    return quick_audit(reading_of(release, data, rows), data.groups.take(rows))


def first_look(data: Prepared, baseline: AuditReport | None) -> FirstLook:
    """In about a second. Without a baseline, one round of boosted trees stands in for it."""
    from fairviz.evaluation.attackers.panel import TREES  # loads torch
    from fairviz.evaluation.steering import attack_folds

    dataset, rows = data.dataset, few_of_each_group(data, data.split.seen, _GLANCED_ROWS)
    groups, leaks = data.groups.take(rows), {}
    if dataset.kind == "table":
        cells = dataset.features.iloc[rows].drop(columns=dataset.text_columns)
        leaks = {name: best_lookup(column_clues(own, own), groups) for name, own in cells.items()}
    if baseline is None:
        folds = cross_fit(groups, len(rows), 2, 0)
        baseline = attack_folds(Reading(data.features[rows]), groups, folds, 0, [TREES])
    telling = sorted((name for name in leaks if leaks[name] > 0.5), key=lambda name: -leaks[name])
    leakage = max([baseline.leakage, *leaks.values()])
    return FirstLook(
        dataset.attribute, leakage, {name: leaks[name] for name in telling[:_MOST_SHOWN]}
    )


def find_proxies(data: Prepared) -> "list[Proxy]":
    from fairviz.explore.proxies import rank_proxies  # loads torch

    rows = few_of_each_group(data, data.split.all)
    places = {column.name: place for column, place in data.encoding.blocks()}
    return rank_proxies(data.features[rows], places, data.groups.take(rows))


def carried_leak(data: Prepared) -> AuditReport | None:
    """What the carried columns give away by themselves."""
    carried = data.dataset.carried
    if data.dataset.file_names is not None:  # names that tell are replaced
        carried = carried.drop(columns=FILE, errors="ignore")
    if carried.empty:
        return None
    rows = few_of_each_group(data, data.split.seen)
    return quick_audit(carried_reading(carried, data, rows), data.groups.take(rows))


def order_leak(dataset: Dataset, groups: Groups) -> float:
    """The leakage of the rows' order, with any names or index that go with it. 0.5 unless sure."""
    rows = np.flatnonzero(groups.index >= 0)
    clues = placing_clues(dataset.row_labels, rows, len(groups.index))
    return best_lookup(clues, groups.take(rows))


def settled_form(spec: RunSpec, data: Prepared) -> Form:
    """With the order of the rows decided. If their own order breaks the limit, users must say."""
    if spec.form.is_shuffled is not None:
        return spec.form
    leak = order_leak(data.dataset, data.groups)
    if data.dataset.file_names is not None:  # new names cost nothing, whatever the limit
        return replace(spec.form, is_shuffled=leak > 0.5 or are_worded(data.dataset.file_names))
    is_ours = spec.data.source in SOURCES
    limit = spec.limit or (DEFAULT_THRESHOLD if is_ours or spec.sweep else None)
    doubt = telling_order(limit, leak, data.groups, data.split, data.dataset.attribute)
    if doubt and not is_ours:
        raise InputError(
            f"{doubt} Say whether to shuffle the rows or keep their order "
            "(--shuffle or --keep-order)."
        )
    return replace(spec.form, is_shuffled=bool(doubt))


def telling_order(
    threshold: float | None, leak: float, groups: Groups, split: Split, attribute: str
) -> str | None:
    """A warning if the order alone leaves no room to prove the threshold."""
    lowest = lowest_limit(groups, split)
    if threshold is None or leak <= 0.5 or leak + (lowest - 0.5) <= threshold:
        return None
    return (
        f"The order of the rows gives {attribute} away: with nothing else, an attacker guesses "
        f"right {leak * 100:.0f} times in 100. So a limit of {threshold * 100:.4g} is out of reach."
    )


def out_of_reach(threshold: float | None, leak: AuditReport | None, names: list[str]) -> str | None:
    """A warning if the carried columns alone break the threshold."""
    if leak is None or threshold is None or leak.leakage <= threshold or leak.lower <= 0.5:
        return None
    return (
        f"The columns that must stay ({', '.join(f'“{name}”' for name in names)}) alone let an "
        f"attacker guess right {leak.leakage * 100:.0f} times in 100, so a limit of "
        f"{threshold * 100:.4g} cannot be met whatever is done to the others. The lowest limit "
        f"that is possible is about {limit_in_100(leak.lowest_met)}."
    )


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
