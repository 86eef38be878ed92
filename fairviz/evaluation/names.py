"""What a person would look for in the names of files: their folders, and each word in them."""

import re
from collections import Counter

import pandas as pd

from fairviz.data.floats import holds_numbers
from fairviz.evaluation.clues import Clue

_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W\d_]+|\d+")  # annaF01 has three
_MOST_WORDS, _FEWEST_NAMES = 40, 5
_PLACES = 6  # from each end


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
