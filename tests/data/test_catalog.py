import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import normalize

from fairviz import InputError, progress
from fairviz.data import embedding
from fairviz.data.catalog import load
from fairviz.data.dataset import DEFAULT_TEXT_MODEL, DataSpec
from fairviz.data.encoding import Encoding
from fairviz.data.prepared import prepare


@pytest.mark.data
@pytest.mark.parametrize(
    ("spec", "n_rows", "n_groups"),
    [
        (DataSpec("mnist"), 70_000, 2),
        (DataSpec("imdb", reviews=25_000), 25_000, 2),
        (DataSpec("adult"), 48_842, 2),
        (DataSpec("adult", ("race",)), 48_842, 3),
        (DataSpec("german"), 1_000, 2),
        (DataSpec("german", ("age",)), 1_000, 2),
        (DataSpec("bank"), 45_211, 3),
        (DataSpec("compas"), 5_278, 2),
        (DataSpec("compas", ("sex",)), 6_172, 2),
    ],
)
def test_real_sets_have_their_published_sizes(spec, n_rows, n_groups):
    dataset = load(spec)
    assert len(dataset.features) == n_rows
    assert len(dataset.protected.drop_duplicates()) == n_groups
    assert not {*dataset.protected, "name", "dob", "fnlwgt"} & set(dataset.features)
    assert (dataset.favourable is None) == (spec.source in ("mnist", "imdb", "bank"))


def test_any_digit_can_be_protected():
    dataset = load(DataSpec("digits", digit=3))
    assert ((dataset.protected.iloc[:, 0] == "3s") == (dataset.target == "3")).all()


def test_a_damaged_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIZ_DATA", str(tmp_path))
    (tmp_path / "bank-full.csv").write_text("nonsense")
    with pytest.raises(InputError, match=r"Delete .*bank-full\.csv"):
        load(DataSpec("bank"))


def test_the_split_is_disjoint_stratified_and_fingerprinted():
    data = prepare(DataSpec("loans"))
    parts = list(vars(data.split).values())
    assert sorted(np.concatenate(parts)) == list(range(8000))
    assert [len(part) for part in parts] == pytest.approx([4800, 1200, 2000], abs=2)
    assert np.ptp([data.groups.index[part].mean() for part in parts]) < 0.002
    assert data.fingerprint == prepare(DataSpec("loans")).fingerprint
    assert data.fingerprint != prepare(DataSpec("loans", split_seed=1)).fingerprint


def test_an_encoding_restores_the_table():
    table = pd.DataFrame({"age": [31, 45, 58], "pay": [1.25, 2.5, 9.75], "job": ["a", None, "b"]})
    five_of_each = pd.concat([table] * 5)
    encoding = Encoding.from_list(Encoding.fit(five_of_each, {}, "").to_list())
    pd.testing.assert_frame_equal(encoding.decode(encoding.encode(table, {})), table)


@pytest.mark.model
def test_a_cancelled_embedding_resumes(tmp_path):
    texts = [f"a {['dog', 'tax form'][n % 2]} number {n}" for n in range(450)]

    class Canceller(progress.Observer):
        def advance(self, fraction, message):
            if fraction > 0.3:
                raise progress.Cancelled

    with pytest.raises(progress.Cancelled), progress.watch(Canceller()):
        embedding.embed(texts, DEFAULT_TEXT_MODEL, tmp_path)
    (kept,) = tmp_path.iterdir()
    written = kept.stat().st_mtime_ns
    vectors = embedding.embed(texts, DEFAULT_TEXT_MODEL, tmp_path)
    assert kept.stat().st_mtime_ns == written
    assert embedding.is_cached(texts, DEFAULT_TEXT_MODEL, tmp_path)
    similarity = vectors @ vectors[0]
    assert similarity[::2].min() > similarity[1::2].max()


@pytest.mark.model
def test_half_precision_gives_nearly_the_same_embeddings(monkeypatch):
    texts, found = ["A slow, lovely film about bees.", "The worst hour of my life!"], []
    for is_native in (False, True):
        monkeypatch.setattr("torch.cpu.get_capabilities", {"avx512_bf16": is_native}.copy)
        found.append(normalize(embedding.embed(texts, DEFAULT_TEXT_MODEL)))
    assert (found[0] * found[1]).sum(axis=1).min() > 0.99 > found[0][0] @ found[1][1]
