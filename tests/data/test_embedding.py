import pytest

from fairviz.data import embedding
from fairviz.data.dataset import DEFAULT_TEXT_MODEL


@pytest.mark.model
def test_it_is_known_how_much_was_cut(tmp_path):
    texts = ["short"] * 9 + ["word " * 510]
    embedding.embed(texts, DEFAULT_TEXT_MODEL, tmp_path)
    assert embedding.share_cut(texts, DEFAULT_TEXT_MODEL, tmp_path) == (0.1, 0.5)
