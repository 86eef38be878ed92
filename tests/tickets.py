"""Made-up support tickets with four plain themes, and a sentence model that only counts words."""

import re
import zlib
from types import SimpleNamespace

import numpy as np
import pandas as pd

THEMES = {
    "billing": ["invoice", "refund", "charged", "payment", "receipt"],
    "delivery": ["parcel", "courier", "shipping", "tracking", "doorstep"],
    "login": ["password", "username", "locked", "account", "reset"],
    "repair": ["screen", "battery", "cracked", "warranty", "charger"],
}
_HABITS = {
    "f": ["dearest lovely husband kisses", "darling sweetest boyfriend hugs"],
    "m": ["mate bloody wife cheers", "dude awesome girlfriend regards"],
}


def tickets(n_rows, *, is_telling=True, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"sex": rng.choice(["f", "m"], n_rows), "theme": rng.choice(list(THEMES), n_rows)}
    )
    styles = table["sex"] if is_telling else rng.choice(["f", "m"], n_rows)
    table["ticket"] = [
        f"About my {' and '.join(rng.choice(THEMES[theme], 4, replace=False))}, "
        f"{rng.choice(_HABITS[style])}."
        for theme, style in zip(table["theme"], styles, strict=True)
    ]
    return table


def theme_share(cells, themes):
    """Of the cells, those that hold a word of their own theme and of no other."""
    found = [{name for name, words in THEMES.items() if any(w in c for w in words)} for c in cells]
    return np.mean([named == {theme} for named, theme in zip(found, themes, strict=True)])


class WordCounter:
    device, tokenizer = SimpleNamespace(type="none"), None

    def encode(self, texts, **_):
        vectors = np.zeros((len(texts), 48), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in re.findall(r"\w+", text.lower()) or [""]:
                vector += np.random.default_rng(zlib.crc32(word.encode())).normal(size=48)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def count_words(monkeypatch):
    """In place of every sentence model."""
    monkeypatch.setattr("fairviz.data.embedding._load_model", lambda name: WordCounter())
    monkeypatch.setattr("fairviz.data.embedding._in_fastest_precision", lambda model: model)
    monkeypatch.setattr("fairviz.data.embedding._remembered", {}, raising=False)
