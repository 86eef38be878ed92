"""What a recipient finds by sorting and grouping a table's rows: steps, means and twins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairviz.data.floats import as_floats, holds_numbers
from fairviz.evaluation.clues import SHUFFLE_REMEDY, Clue, ranks
from fairviz.groups import Groups, number_units

ID_REMEDY = "Releasing “{}” is what leaks, since it ties a person's rows together. Leave it out."
_TWIN_REMEDY = "No change to the cells hides that. Remove the repeated rows first."

_MOST_NUMBERS, _MOST_KEYS = 40, 3  # columns that are measured, and that are sorted or summed up by
_MOST_LABELS = 12  # columns within whose labels steps are taken
_COMMONEST_CODE = 0.05  # of the rows; a number that is commoner is an amount, such as 0
_PROBED_STEPS = 5_000
_SMOOTH = 0.5  # a column's usual step, as a share of that between two random rows
_UNDONE = -0.25  # the correlation of two steps in a row is 0 in a total, and -0.5 around a level
_DISTINCT = 0.9  # values for each row
_MANY_LABELS = 100  # with fewer, an attacker simply looks each one up
_GAP_WINDOW, _MEAN_WINDOW = 51, 7  # rows
_SMALL_SET, _MOSTLY_SMALL, _AGREEING = 4, 0.8, 0.95


@dataclass(frozen=True)
class _Measure:
    """A number for each row, which follows from other rows."""

    subject: str
    values: np.ndarray
    remedy: str = ""


@dataclass(frozen=True)
class _Pairs:
    """Rows that follow each other."""

    earlier: np.ndarray
    later: np.ndarray
    random: np.ndarray  # the later rows, mixed up
    across: "_Pairs | None" = None  # the same order, whatever the rows' labels

    @classmethod
    def of(cls, order: np.ndarray, labels: np.ndarray | None = None) -> "_Pairs":
        """With labels, a row follows the last one that has its label."""
        labels = np.zeros(len(order), int) if labels is None else labels
        rows = _sorted(order, labels)
        is_same = labels[rows[:-1]] == labels[rows[1:]]
        earlier, later = rows[:-1][is_same], rows[1:][is_same]
        random = np.random.default_rng(0).permutation(later)
        if labels.max() < _MANY_LABELS:  # or a salary would seem to run on within each grade
            random = _sorted(random, labels)
        return cls(earlier, later, random)

    def usual_steps(self, column: np.ndarray) -> tuple[float, float]:
        """The median step to the next row, and that to a random one."""
        probed = slice(None, None, len(self.later) // _PROBED_STEPS + 1)
        ends = column[[self.later[probed], self.random[probed]]]
        steps = np.abs(ends - column[self.earlier[probed]])
        steps = steps[:, np.isfinite(steps).all(axis=0)]
        return tuple(np.median(steps, axis=1)) if steps.size else (0.0, 0.0)

    def runs_on(self, column: np.ndarray) -> bool:
        """Whether its steps are much smaller than random ones, and than those across the labels."""
        usual, by_chance = self.usual_steps(column)
        across = self.across.usual_steps(column)[0] if self.across else np.inf
        return usual < _SMOOTH * min(by_chance, across)

    def adds_up(self, column: np.ndarray) -> bool:
        """In a total each step stays. Around a level, such as a grade's pay, the next undoes it."""
        steps = pd.Series(column[self.later] - column[self.earlier]).rank()
        following = steps.shift(-1).where(np.roll(self.earlier, -1) == self.later)
        are_varied = steps.nunique() > 1 and following.nunique() > 1
        return not (are_varied and steps.corr(following) < _UNDONE)


@dataclass(frozen=True)
class Neighbours:
    """Which row follows which, in the orders in which some column of a table runs on."""

    order: np.ndarray  # the rows as they are written
    pairs: dict[str, _Pairs]  # by the words for their order

    @classmethod
    def of(cls, table: pd.DataFrame, order: np.ndarray, units: np.ndarray | None) -> "Neighbours":
        numbers = {name: as_floats(table[name]) for name in _numeric(table)}
        orders = {"": order}
        for key in [name for name in numbers if _gives_an_order(table[name])][:_MOST_KEYS]:
            if not np.array_equal(by_key := _sorted(order, numbers[key]), order):
                orders[f", sorted by {key}"] = by_key
        keys = {key: number_units(table[key]) for key in _keys(table, 2)[:_MOST_LABELS]}

        def candidates() -> Iterator[tuple[str, _Pairs]]:
            for way, rows in orders.items():
                yield way, (plain := _Pairs.of(rows))
                if units is not None:
                    yield f" of the same person{way}", _Pairs.of(rows, units)
                for key, labels in keys.items():
                    within = replace(_Pairs.of(rows, labels), across=plain)
                    yield f" with the same {key}{way}", within

        pairs = {way: own for way, own in candidates() if any(map(own.runs_on, numbers.values()))}
        return cls(order, pairs)


def cross_row_clues(
    tables: Sequence[pd.DataFrame], rows: np.ndarray, order: np.ndarray, units: np.ndarray | None
) -> list[Clue]:
    """Of `rows` in each version of a table in turn. `order` lists all its rows as written."""
    unchanged = [name for name, own in tables[0].items() if own.equals(tables[-1][name])]

    def measures(table: pd.DataFrame) -> Iterator[_Measure]:
        id_column = released_id(table, units)
        neighbours = Neighbours.of(table, order, units if id_column else None)
        for name in _numeric(table):
            yield from _steps(table[name], neighbours)
        yield from _summaries(table, id_column)
        yield from _twin_counts(table, unchanged)
        if units is not None and not id_column:
            yield from _moving_means(table, order, units)

    return _as_clues([measures(table) for table in tables], rows)


def total_clues(values: pd.Series, exact: pd.Series, neighbours: Neighbours) -> list[Clue]:
    """The steps of a column, if its `exact` values add up as those of a balance or a clock do."""
    if not holds_numbers(values):
        return []
    column = as_floats(exact)
    pairs = {way: own for way, own in neighbours.pairs.items() if own.adds_up(column)}
    return _as_clues([_steps(values, replace(neighbours, pairs=pairs))], np.arange(len(values)))


def _as_clues(versions: list[Iterator[_Measure]], rows: np.ndarray) -> list[Clue]:
    """A measure has one scale in all versions, and is blank in any that lacks it."""
    found: dict[str, _Measure] = {}
    for number, measures in enumerate(versions):
        for each in measures:
            if each.subject not in found:
                blank = np.full((len(versions), len(rows)), np.nan)
                found[each.subject] = replace(each, values=blank)
            found[each.subject].values[number] = each.values[rows]
    clues = (
        replace(Clue.of((), each.subject, "", ranks(each.values.ravel())), remedy=each.remedy)
        for each in found.values()
    )
    return [clue for clue in clues if len(clue.names) > 1]


def _numeric(table: pd.DataFrame) -> list[str]:
    return [name for name, values in table.items() if holds_numbers(values)][:_MOST_NUMBERS]


def _keys(table: pd.DataFrame, fewest: int) -> list[str]:
    """The columns that sort rows into at least this many sets: labels first, and then codes."""
    labels, codes = [], []
    for name, values in table.items():
        counts = values.value_counts()
        if not fewest <= len(counts) <= _DISTINCT * len(values):
            continue
        if not holds_numbers(values):
            labels.append(name)
        elif _is_whole(values) and counts[counts > 1].sum() >= _DISTINCT * counts.sum():
            is_even = len(counts) < _MANY_LABELS or counts.max() <= _COMMONEST_CODE * len(values)
            codes += [name] * bool(is_even)
    return labels + codes


def _is_whole(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf" and bool((as_floats(values.dropna()) % 1 == 0).all())


def _is_distinct(values: pd.Series) -> bool:
    return bool(values.nunique() > _DISTINCT * values.count())


def _steps(values: pd.Series, neighbours: Neighbours) -> Iterator[_Measure]:
    """Such as those of a running total, or the time between two entries."""
    column, by_itself = as_floats(values), f", sorted by {values.name}"
    for way, pairs in neighbours.pairs.items():
        if way != by_itself and pairs.runs_on(column):
            steps = column[pairs.later] - column[pairs.earlier]
            yield from _both_ends(values, way, steps, pairs.earlier, pairs.later)
    if _is_distinct(values):  # sorting a total undoes any shuffle
        rows = _sorted(neighbours.order, column)
        gaps = pd.Series(np.diff(column[rows]))
        # The gaps are wider where values are rare, which says no more than the value does.
        gaps /= gaps.rolling(_GAP_WINDOW, min_periods=1, center=True).mean()
        yield from _both_ends(values, by_itself, gaps.to_numpy(), rows[:-1], rows[1:])


def _gives_an_order(values: pd.Series) -> bool:
    """Dates do, and so do row numbers."""
    return values.dtype.kind in "Mm" or (_is_whole(values) and values.dropna().is_unique)


def _sorted(order: np.ndarray, key: np.ndarray) -> np.ndarray:
    return order[np.argsort(key[order], kind="stable")]


def _both_ends(
    values: pd.Series, way: str, steps: np.ndarray, earlier: np.ndarray, later: np.ndarray
) -> Iterator[_Measure]:
    """A balance is written either after its row's entry or before it."""
    for words, rows in (("from the row before", later), ("to the next row", earlier)):
        found = np.full(len(values), np.nan)
        found[rows] = steps
        yield _Measure(f"the step in {values.name} {words}{way}", found)


def released_id(table: pd.DataFrame, units: np.ndarray | None) -> str | None:
    """The column that shows which rows are one unit's, if some have several."""
    if units is None or (n_units := len(np.unique(units))) == len(units):
        return None
    for name, values in table.items():
        if 1 < values.nunique() <= n_units:
            pairs = pd.DataFrame({"label": number_units(values), "unit": units}).drop_duplicates()
            if len(pairs) == n_units == pairs["label"].nunique():
                return str(name)
    return None


def _summaries(table: pd.DataFrame, id_column: str | None) -> Iterator[_Measure]:
    """Of the rows that share an id or a rare label."""
    keys = list(dict.fromkeys(filter(None, [id_column, *_keys(table, _MANY_LABELS)])))
    for key in keys[:_MOST_KEYS]:
        labels, remedy = number_units(table[key]), ID_REMEDY.format(key) * (key == id_column)
        rows = f"rows with the same {key}"
        yield _Measure(f"the number of {rows}", np.bincount(labels)[labels], remedy)
        for name in _numeric(table.drop(columns=key)):
            grouped = pd.Series(as_floats(table[name])).groupby(labels)
            for word, statistic in (("mean", "mean"), ("spread", "std")):
                values = grouped.transform(statistic).to_numpy()
                yield _Measure(f"the {word} of {name} in {rows}", values, remedy)


def _moving_means(table: pd.DataFrame, order: np.ndarray, units: np.ndarray) -> Iterator[_Measure]:
    """Where a person's rows follow each other, the order does the work of an id."""
    if np.mean(units[order[1:]] == units[order[:-1]]) < 0.5:
        return
    for name in _numeric(table):
        written, means = pd.Series(as_floats(table[name])[order]), np.empty(len(table))
        means[order] = written.rolling(_MEAN_WINDOW, min_periods=1, center=True).mean()
        yield _Measure(f"the mean of {name} in neighbouring rows", means, SHUFFLE_REMEDY)


def _twin_counts(table: pd.DataFrame, unchanged: list[str]) -> Iterator[_Measure]:
    """A row that was entered twice may have a new row number, or one changed cell."""
    shared = [name for name, values in table.items() if not values.dropna().is_unique]
    ways = {"how many identical twins a row has": shared}
    if shared != (same := [name for name in shared if name in unchanged]):
        ways["how many rows have the same cells in the columns that are not changed"] = same
    for subject, names in ways.items():
        if names:
            sets = _twin_sets(table[names])
            yield _Measure(subject, np.bincount(sets)[sets], _TWIN_REMEDY)


def _twin_sets(table: pd.DataFrame) -> np.ndarray:
    sets: np.ndarray = pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]
    return sets


def twins_as_units(table: pd.DataFrame, groups: Groups) -> Groups:
    """Copies of a row are one piece of evidence. Rows that are equal by chance are not copies."""
    if groups.units is not None or table.empty:
        return groups
    sets = _twin_sets(table)
    sizes = np.bincount(sets)[sets]
    if sizes.max() == 1:
        return groups
    agrees = pd.Series(groups.index).groupby(sets).transform("nunique").to_numpy() == 1
    is_small = sizes[sizes > 1] <= _SMALL_SET
    are_copies = is_small.mean() >= _MOSTLY_SMALL and agrees[sizes > 1].mean() >= _AGREEING
    return replace(groups, units=sets) if are_copies else groups
