"""A stand-in for a sentence model that needs no download, and knows nothing of meaning."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sklearn.feature_extraction.text import HashingVectorizer

_WIDTH = 384  # as the default sentence model's


class WordCounts(torch.nn.Module):
    """Offers what `embedding.py` uses of a static `SentenceTransformer`."""

    tokenizer = None
    device = torch.device("cpu")

    def encode(self, texts: Sequence[str], **options: Any) -> np.ndarray:
        counter = HashingVectorizer(n_features=_WIDTH, stop_words="english")
        vectors: np.ndarray = counter.transform(texts).toarray()
        return vectors
