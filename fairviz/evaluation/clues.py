"""What a person would look for in a table's cells: endings, weekdays, sums that do not add up."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairviz.data.floats import as_floats, holds_numbers, wall_clock
from fairviz.data.formulas import find_formulas, near_formulas
from fairviz.data.reading.columns import as_text

ROW_ORDER = "the order of the rows"
SHUFFLE_REMEDY = "Shuffle the rows before you hand them over."

_FEW_VALUES, _ROWS_PER_VALUE = 12, 200  # with fewer values, or more rows, each is simply looked up
_LONGEST_CELL, _SHORTEST_CODE, _MOST_PLACES = 60, 6, 18
_DIVISORS = (3, 7, 11, 12, 13)
_ROUND_AMOUNTS = (5, 10, 25, 50, 100, 250, 500, 1_000, 5_000, 10_000, 100_000)
_MOST_FORMULAS = 40
_MOST_PAIRED = 12  # columns of one kind
_RUN_LENGTHS, _PERIODS, _PARTS = (4, 16, 64, 256), (2, 3, 4, 5, 6, 7, 10, 12), (2, 8, 32)
_RARE = "a value that no other row has"

_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W\d_]+|\d+")  # annaF01 has three
_LONG_WORD, _MOST_PLAIN_WORDS = re.compile(r"[^\W\d_]{2,}"), 10
_MOST_WORDS, _FEWEST_NAMES = 40, 5
_PLACES = 6  # from each end


@dataclass(frozen=True)
class Clue:
    """A label for each row, which an attacker can look up."""

    columns: tuple[str, ...]  # that it is read from; a formula's result comes last
    subject: str  # such as “the ending of salary”
    phrase: str  # for one label, such as “salary ends in {}”; empty if labels mean little
    labels: np.ndarray  # (rows,), places in `names`
    names: np.ndarray
    remedy: str = ""  # what the user can do about it, if no censor can
    is_exact: bool = False  # its labels are a column's own values

    @classmethod
    def of(cls, columns: tuple[str, ...], subject: str, phrase: str, values: object) -> "Clue":
        labels, names = pd.factorize(values, use_na_sentinel=False)
        return cls(columns, subject, phrase, _compact(labels), np.asarray(names, object))

    def take(self, rows: np.ndarray | slice) -> "Clue":
        return replace(self, labels=self.labels[rows])

    def text(self, label: int) -> str:
        name = "blank" if pd.isna(self.names[label]) else self.names[label]
        return self.phrase.replace("{}", str(name)) if self.phrase else self.subject


def column_clues(cells: pd.Series, values: pd.Series) -> list[Clue]:
    """`values` are the numbers, dates or labels that the cells spell."""
    name = str(cells.name)
    if is_unrounded(values):
        return []
    places, distinct = pd.factorize(cells, use_na_sentinel=False)
    texts = as_text(pd.Series(distinct))
    meanings = values.iloc[np.unique(places, return_index=True)[1]].reset_index(drop=True)
    is_rare = np.bincount(places) == 1
    features = [(f"the exact value of {name}", f"{name} is {{}}", texts.mask(is_rare, _RARE))]
    if len(distinct) > max(_FEW_VALUES, len(cells) / _ROWS_PER_VALUE):
        features += _spelling_features(name, texts.str.slice(0, _LONGEST_CELL))
        if meanings.dtype.kind in "iuf":
            features += _number_features(name, meanings.astype(float))
        if (moments := _as_moments(meanings)) is not None:
            features += _calendar_features(name, moments)
    # Each is worked out once for each distinct cell.
    clues = [Clue.of((name,), *feature).take(places) for feature in features]
    clues[0] = replace(clues[0], is_exact=True)
    if holds_numbers(values) and len(distinct) > _FEW_VALUES:  # first, since it is the plainest
        clues.insert(0, Clue.of((name,), f"the value of {name}", "", ranks(as_floats(values))))
    return [clue for clue in clues if len(clue.names) > 1]


def is_unrounded(values: pd.Series) -> bool:
    """Such as a censor's codes, whose digits are only noise."""
    if values.dtype.kind != "f":
        return False
    sample = values.iloc[:: len(values) // 2_000 + 1].dropna().to_numpy(values.dtype.type)
    is_varied = len(np.unique(sample)) > len(sample) / 4
    return is_varied and bool((sample.round(4) == sample).mean() < 0.02)


Feature = tuple[str, str, pd.Series]  # a clue's subject and phrase, and its values


def _spelling_features(name: str, texts: pd.Series) -> Iterator[Feature]:
    for count in (1, 2, 3):
        yield f"the ending of {name}", f"{name} ends in {{}}", texts.str.slice(-count)
    for count in (1, 2, 3, 4, 5):
        yield f"the start of {name}", f"{name} starts with {{}}", texts.str.slice(0, count)
    pattern = texts.str.replace(r"\d", "9", regex=True)
    for letters, symbol in ((r"\p{Ll}+", "a"), (r"\p{Lu}+", "A")):
        pattern = pattern.astype("string[pyarrow]").str.replace(letters, symbol, regex=True)
    yield f"the way that {name} is written", f"{name} is written like {{}}", pattern
    outline = pattern.str.replace("9+", "9", regex=True)
    yield f"the way that {name} is written", f"{name} is written like {{}}", outline
    yield f"the length of {name}", f"{name} has {{}} characters", texts.str.len().astype("Int64")
    lengths = texts.str.len()
    if lengths.median() >= _SHORTEST_CODE:  # a digit of a national id can be the sex
        for place in range(1, min(int(lengths.median()), _MOST_PLACES)):
            subject = f"character {place + 1} of {name}"
            yield subject, f"{subject} is {{}}", texts.str.slice(place, place + 1)
    if texts.str.contains(r"[^\d\s.,-]").mean() > 0.5 and texts.str.contains(r"\w\W+\w").any():
        words = texts.str.findall(r"[^\W_]+")
        for place in (0, 1, -2, -1):
            yield f"a word of {name}", f"{name} holds {{}}", words.str.get(place)


def _number_features(name: str, numbers: pd.Series) -> Iterator[Feature]:
    size = numbers.abs().where(numbers.abs() < 2**53)
    roundest = pd.Series(1, numbers.index)
    for amount in _ROUND_AMOUNTS:
        roundest[size % amount == 0] = amount
    yield f"how round {name} is", f"{name} is a multiple of {{}}", roundest
    yield f"the decimals of {name}", f"{name} has the decimals {{}}", (size % 1).round(6)
    whole = (size // 1).astype("Int64")
    yield f"the last whole digit of {name}", "", whole % 10
    for divisor in _DIVISORS:
        subject = f"what is left of {name} when it is divided by {divisor}"
        yield subject, f"{name} divided by {divisor} leaves {{}}", whole % divisor


def _as_moments(values: pd.Series) -> pd.Series | None:
    """Also of times of day, and of numbers that look like 20240131 or like Unix times."""
    if values.dtype.kind == "M":
        return wall_clock(values)
    if values.dtype.kind == "m":
        return pd.Timestamp(0, unit="s") + values
    if values.dtype.kind not in "iuf":
        return None
    numbers = values.astype(float)
    if numbers.dropna().between(19_000_101, 20_991_231).all():
        return pd.to_datetime(as_text(numbers), format="%Y%m%d", errors="coerce")
    for per_second in (1, 1_000):
        if (numbers.dropna() / per_second).between(6e8, 2.5e9).all():
            return pd.to_datetime(numbers // per_second, unit="s")
    return None


def _calendar_features(name: str, moments: pd.Series) -> Iterator[Feature]:
    clock = moments.dt
    weekend = clock.day_of_week.map(lambda day: "at a weekend" if day >= 5 else "on a working day")
    yield f"the weekday of {name}", f"{name} is {{}}", weekend
    yield f"the weekday of {name}", f"{name} is a {{}}", clock.day_name()
    yield f"the month of {name}", f"{name} is in {{}}", clock.month_name()
    yield f"whether {name} ends a month", "", clock.is_month_end
    for part in ("day", "hour", "minute", "second", "year"):
        subject = f"the {part} of {name}"
        yield subject, f"{subject} is {{}}", getattr(clock, part).astype("Int64")
    yield f"the day and month of {name}", "", 100 * clock.month + clock.day


def row_clues(values: pd.DataFrame) -> list[Clue]:
    """What columns show together: spans of time, formulas that hold or fail, and equal cells."""
    ordered = values.select_dtypes(["number", "datetime", "datetimetz", "timedelta"])
    names = list(map(str, ordered))
    numbers = np.array([as_floats(column) for _, column in ordered.items()]).T
    clues = []
    for formula in find_formulas(numbers)[:_MOST_FORMULAS] if len(names) > 1 else []:
        columns = tuple(names[number] for number in (*formula.terms, formula.result))
        is_time = ordered.dtypes.iloc[formula.result].kind in "Mm"
        subject, rest = f"whether {formula.text(names, is_time)}", formula.rest(numbers)
        clues += [Clue.of(columns, subject, "", each) for each in (np.sign(rest), ranks(rest))]
    times = [n for n, dtype in enumerate(ordered.dtypes) if dtype.kind in "Mm"]
    for start, end in itertools.combinations(times[:_MOST_PAIRED], 2):
        columns, span = (names[start], names[end]), numbers[:, end] - numbers[:, start]
        subject = f"the time from {names[start]} to {names[end]}"
        for labels in (span, ranks(span), span // 86_400 % 7):
            clues.append(Clue.of(columns, subject, "", labels))
    amounts = np.where(np.isin(np.arange(len(names)), times), np.nan, numbers)
    for formula in near_formulas(amounts)[:_MOST_FORMULAS] if len(names) > 1 else []:
        columns = tuple(names[number] for number in (*formula.terms, formula.result))
        subject = f"how far a row is from {formula.text(names)}"
        clues.append(Clue.of(columns, subject, "", ranks(formula.rest(numbers))))
    return [clue for clue in (*clues, *_equality_clues(values)) if len(clue.names) > 1]


def _equality_clues(values: pd.DataFrame) -> Iterator[Clue]:
    """Of columns with too many labels for an attacker to learn each pair."""
    labels = values.select_dtypes(["str", "object", "category"])
    varied = [name for name, cells in labels.items() if cells.nunique() > _FEW_VALUES]
    texts = {str(name): as_text(labels[name]) for name in varied[:_MOST_PAIRED]}
    for left, right in itertools.combinations(texts, 2):
        subject = f"whether {left} is the same as {right}"
        yield Clue.of((left, right), subject, "", texts[left] == texts[right])


def order_clues(places: np.ndarray, n_rows: int) -> list[Clue]:
    """`places` are the rows' own, in a file of `n_rows`: it may be sorted, in runs, or in turns."""
    ways = [places * count // n_rows for count in _PARTS]
    ways += [places // length for length in _RUN_LENGTHS if 8 * length < n_rows]
    ways += [places % period for period in _PERIODS]
    return [replace(Clue.of((), ROW_ORDER, "", each), remedy=SHUFFLE_REMEDY) for each in ways]


def ranks(numbers: np.ndarray) -> np.ndarray:
    found: np.ndarray = np.ceil(_FEW_VALUES * pd.Series(numbers).rank(pct=True).to_numpy())
    return found


def _compact(labels: np.ndarray) -> np.ndarray:
    """A large table has hundreds of clues."""
    return labels.astype(np.min_scalar_type(labels.max(initial=0)))


def are_worded(names: Iterable[str]) -> bool:
    """Whether file names hold many different words, as people's names do.

    A reader knows what those mean, while an attacker would need many rows with each.
    """
    stems = (name.rpartition(".")[0] for name in names)
    words = {word.lower() for stem in stems for word in _LONG_WORD.findall(stem)}
    return sum(not set(word) <= set("abcdef") for word in words) > _MOST_PLAIN_WORDS  # not hashes


def name_clues(names: pd.Series) -> list[Clue]:
    """The word that tells may stand anywhere, and no two folders need be alike."""
    if holds_numbers(names):
        return []
    title, paths = str(names.name), names.astype("str").fillna("").tolist()
    folders = [path.split("/")[:-1] for path in paths]
    words = [[word.lower() for word in _WORD.findall(p.rpartition("/")[2])] for p in paths]
    features: list[tuple[str, object]] = [
        (f"the folder in {title}", ["/".join(own) for own in folders])
    ]
    for place in range(-_PLACES, _PLACES):
        features.append((f"the folder in {title}", [_at(own, place) for own in folders]))
        features.append((f"a word of {title}", [_at(own, place) for own in words]))
    every = [dict.fromkeys(word.lower() for word in _WORD.findall(path)) for path in paths]
    for word, count in Counter(word for own in every for word in own).most_common(_MOST_WORDS):
        if count >= _FEWEST_NAMES:
            features.append((f"a word of {title}", [word in own for own in every]))
    for place in (0, -1):  # such as a camera's counter, behind any word
        numbers = [_at([word for word in own if word.isdecimal()], place) for own in words]
        ranks = pd.to_numeric(pd.Series(numbers), errors="coerce").rank(pct=True)
        features.append((f"the number in {title}", (ranks * _PLACES * 2) // 1))
    clues = (Clue.of((title,), subject, "", pd.Series(values)) for subject, values in features)
    return [clue for clue in clues if len(clue.names) > 1]


def _at(parts: list[str], place: int) -> str:
    return parts[place] if -len(parts) <= place < len(parts) else ""
