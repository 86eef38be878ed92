"""A stand-in for the sentence model, and made-up texts, for tests that are not about the model."""

import zlib

import numpy as np

from fairviz.data import embedding

_WIDTH = 16
FILLERS = [f"{start}{end}" for start in ("ba", "do", "ki", "lu", "mo") for end in "bdfgklmnprst"]


def word_vectors(words, model):
    seeds = (zlib.crc32(word.encode()) for word in words)
    return np.array([np.random.default_rng(seed).normal(size=_WIDTH) / 4 for seed in seeds])


def stub_the_model(monkeypatch, *, words=True):
    """Its embeddings are noise, so that only those who read the text find anything."""
    asked = []

    def noise(texts, model):
        asked.append(model)
        return word_vectors(texts, model)

    monkeypatch.setattr(embedding, "embed_whole", noise)
    if words:
        monkeypatch.setattr(embedding, "word_vectors", noise)
    return asked


def fillers(n_texts, n_words, seed=0):
    return np.random.default_rng(seed).choice(FILLERS, (n_texts, n_words)).tolist()


def with_word(words_of_each, seed=0, n_words=20):
    """Texts of filler words, with each one's own word somewhere in the middle."""
    texts = fillers(len(words_of_each), n_words, seed)
    places = np.random.default_rng(seed).integers(3, n_words - 3, len(texts))
    return [
        " ".join([*text[:place], word, *text[place:]])
        for text, place, word in zip(texts, places, words_of_each, strict=True)
    ]
