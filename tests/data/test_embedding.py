import numpy as np
import pytest

from fairviz import progress
from fairviz.data import embedding
from fairviz.data.dataset import DEFAULT_TEXT_MODEL


@pytest.mark.model
def test_a_cancelled_embedding_resumes_and_says_how_much_was_cut(tmp_path, monkeypatch):
    texts, encode, encoded = ["short"] * 9 + ["word " * 510], embedding._encode, []

    def cancelled_once(encoder, block, message):
        encoded.append(len(block))
        if len(encoded) == 2:
            raise progress.Cancelled
        return encode(encoder, block, message)

    monkeypatch.setattr(embedding, "_BLOCK", 6)
    monkeypatch.setattr(embedding, "_encode", cancelled_once)
    with pytest.raises(progress.Cancelled):
        embedding.embed(texts, DEFAULT_TEXT_MODEL, tmp_path)
    assert np.isfinite(embedding.embed(texts, DEFAULT_TEXT_MODEL, tmp_path)).all()
    assert encoded == [6, 4, 4]
    assert embedding.share_cut(texts, DEFAULT_TEXT_MODEL, tmp_path) == (0.1, 0.5)
