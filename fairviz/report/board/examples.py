"""A few test rows, images, texts or topics, which are the same ones at every position.

Each is stored once in each of its `versions`. For each scene, `shown` says which those are.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.dataset import MASKED, TOPIC
from fairviz.data.encoding import texts_of
from fairviz.data.words import marked
from fairviz.data.writing.spelling import cells_differ
from fairviz.errors import InputError
from fairviz.evaluation.wording import in_100
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.topics import embeddings_of
from fairviz.report.board import Json
from fairviz.report.samples import (
    Painter,
    as_address,
    before_and_after,
    cell_text,
    group_names_of,
    mixed_rows,
)

_ROWS, _COLUMNS, _IMAGES, _TOPICS, _WORDS = 5, 4, 14, 6, 3
_ONLY_CODES = "This method releases codes, from which no rows can be rebuilt."

_TEXTS, _MOST_CHARACTERS = 3, 600


def examples(picks: list[Candidate]) -> Json | None:
    """`picks` has each scene's, from the strictest on."""
    rebuilt = [each for each in picks if _is_rebuilt(each)]
    kind = picks[0].run.data().kind
    found: Json | None
    if not rebuilt:
        found = {"shown": [None] * len(picks)}
    elif kind == "images":
        found = _images(picks)
    elif kind == "text":
        found = masked_texts(picks) or _topics(picks)
    else:
        found = _rows(picks, rebuilt[0])
    return None if found is None else found | {"otherwise": _ONLY_CODES}


def _is_rebuilt(pick: Candidate) -> bool:
    return pick.figures.kept is not None


def _levels(pick: Candidate, rows: np.ndarray) -> np.ndarray:
    """The strength above which each row is changed."""
    if pick.step is None:
        return np.zeros(len(rows))
    levels: np.ndarray = pick.run.arrays(f"points/{pick.fit.number}")["levels"][rows]
    return levels


def _versions(
    picks: list[Candidate], rows: np.ndarray, draw: Callable[[Candidate, np.ndarray], list[Any]]
) -> Json:
    numbers: dict[tuple[str, bool, int, bool], int] = {}
    versions: list[Any] = []
    shown: list[list[int] | None] = []
    for pick in picks:
        if not _is_rebuilt(pick):
            shown.append(None)
            continue
        states = enumerate((_levels(pick, rows) < pick.strength).tolist())
        keys = [(pick.key, pick.is_left_alone, place, is_changed) for place, is_changed in states]
        if new := [place for place, key in enumerate(keys) if key not in numbers]:
            for place, version in zip(new, draw(pick, rows[new]), strict=True):
                numbers[keys[place]] = len(versions)
                versions.append(version)
        shown.append([numbers[key] for key in keys])
    return {"versions": versions, "shown": shown}


def _images(picks: list[Candidate]) -> Json:
    run = picks[0].run
    test = run.arrays("test")
    originals = test["original"]
    painter = Painter.of(run.data().image_shape, originals)
    rows = mixed_rows(test["groups"][: len(originals)], _IMAGES)[:_IMAGES]

    def paint(images: np.ndarray) -> list[str]:
        return [as_address(painter.strip(image[None])) for image in images]

    return {
        "kind": "images",
        "title": "Test images: the originals above, and censored below",
        "originals": paint(originals[rows]),
    } | _versions(picks, rows, lambda pick, some: paint(pick.arrays()["restored"][some]))


def _rows(picks: list[Candidate], strictest: Candidate) -> Json:
    before, after = before_and_after(strictest)
    differs = pd.DataFrame({name: cells_differ(before[name], after[name]) for name in after})
    differs = differs.reindex(before.index, columns=before.columns, fill_value=True)  # if dropped
    most_changed = set(differs.mean().nlargest(_COLUMNS).index)
    names = [name for name in before if name in most_changed]
    rows = np.flatnonzero(differs[names].any(axis=1))
    if len(rows) < _ROWS:
        rows = np.arange(len(before))
    # Spread over the levels, so that the rows change one after another as the slider moves.
    rows = rows[np.argsort(_levels(strictest, rows), kind="stable")]
    rows = rows[((np.arange(_ROWS) + 0.5) * len(rows) / _ROWS).astype(int)]

    def cells(table: pd.DataFrame, some: np.ndarray) -> list[list[str]]:
        return [
            [cell_text(table[name].iloc[row]) if name in table else "(dropped)" for name in names]
            for row in some
        ]

    return {
        "kind": "rows",
        "title": "Some rows that can change",
        "names": list(map(str, names)),
        "originals": cells(before, rows),
    } | _versions(picks, rows, lambda pick, some: cells(before_and_after(pick)[1], some))


def _topics(picks: list[Candidate]) -> Json | None:
    """The original topics stay in place, so that only their mix of groups moves."""
    from fairviz.explore import topics

    run = picks[0].run
    column = run.data().text_columns[0]
    texts, original = texts_of(run.sample()[column]), embeddings_of(run, None, column)
    groups = group_names_of(run, len(texts))
    try:
        vocabulary = topics.Vocabulary(texts)
    except InputError:  # they share too few words
        return None
    found = topics.cluster(original, topics.usual_count(len(texts)))
    people = run.test_groups().take(slice(len(texts))).people
    words = vocabulary.typical_words(found.labels_, people)
    before = topics.mixes(found, original, groups)
    excess = before - before.mean()
    leaders = excess.idxmax(axis=1)[excess.max(axis=1).nlargest(_TOPICS).index]

    short = topics.short_names([words[number] for number in leaders.index], _WORDS)
    names = [
        f"{topics.name_of(own)}{suffix} ({group})"
        for (own, suffix), group in zip(short, leaders, strict=True)
    ]

    def shares(mixes: pd.DataFrame) -> list[Json]:
        values = [float(mixes.loc[number, group]) for number, group in leaders.items()]
        return [{"share": round(value, 4), "text": f"{in_100(value)}%"} for value in values]

    versions: list[Json] = []
    shown: list[list[int] | None] = []
    for pick in picks:
        if _is_rebuilt(pick):
            shown.append(list(range(len(versions), len(versions) + len(leaders))))
            versions += shares(topics.mixes(found, embeddings_of(run, pick, column), groups))
        else:
            shown.append(None)
    return {
        "kind": "topics",
        "title": "The most one-sided topics, and the share of the group that leads in each",
        "names": names,
        "originals": shares(before),
        "versions": versions,
        "shown": shown,
    }


def masked_texts(picks: list[Candidate]) -> Json | None:
    """None unless some scene masks words."""
    is_masked = any(text.treatment == MASKED for pick in picks for text in pick.fit.texts)
    return changed_texts(picks) if is_masked else None


def changed_texts(picks: list[Candidate]) -> Json | None:
    """None unless some scene changes them. A version is a list of stretches, each with its kind."""
    if not (changes := [text for pick in picks for text in pick.fit.test.changed_texts]):
        return None
    run, column = picks[0].run, max(changes, key=lambda text: text.words_left).column
    originals = texts_of(run.sample()[column])
    rows = mixed_rows(run.arrays("test")["groups"][: len(originals)], 2 * _TEXTS)
    rows = rows[:: max(1, len(rows) // _TEXTS)][:_TEXTS]
    versions: list[list[tuple[str, str]]] = []
    by_fit: dict[str, list[int] | None] = {}
    for key, pick in {pick.key: pick for pick in picks}.items():
        treatment = next((c.treatment for c in pick.fit.texts if c.column == column), None)
        if treatment is None:  # it releases embeddings
            by_fit[key] = None
            continue
        by_fit[key] = list(range(len(versions), len(versions) + len(rows)))
        for row, after in zip(rows, texts_of(pick.sample()[column].iloc[rows]), strict=True):
            is_topic = treatment == TOPIC
            versions.append([(after, "topic")] if is_topic else _start(originals[row], after))
    return {
        "kind": "texts",
        "title": f"Test texts of “{column}”, as much of them as is released",
        "otherwise": "This method releases the texts as numbers.",
        "versions": versions,
        "shown": [by_fit[pick.key] for pick in picks],
    }


def _start(before: str, after: str) -> list[tuple[str, str]]:
    stretches, room = [], _MOST_CHARACTERS
    for text, is_masked in marked(before, after):
        if room > 0:
            # What looks blacked out in a report must not lie readable under the bar.
            stretches.append(("x" * len(text[:room]), "masked") if is_masked else (text[:room], ""))
        room -= len(text)
    return stretches
