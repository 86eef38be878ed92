import numpy as np

from fairviz.explore.maps import pca_map


def test_on_one_map_only_the_changed_rows_move():
    """The columns vary about equally, so a map of its own would pick other axes."""
    rng = np.random.default_rng(0)
    before = np.c_[rng.normal(size=(400, 2)), 2 * np.eye(4)[rng.integers(4, size=400)]]
    after = before.copy()
    after[:100, :2] = 0
    old, new = pca_map(np.stack([before, after]))
    np.testing.assert_allclose(old[100:], new[100:], atol=1e-5)
    assert np.abs(old[:100] - new[:100]).mean() > 0.3
    (apart,) = pca_map(after[None])
    assert np.abs(old[100:] - apart[100:]).mean() > 0.3


def test_a_single_column_is_mapped_on_a_line():
    (places,) = pca_map(np.arange(3.0).reshape(1, 3, 1))
    np.testing.assert_array_equal(np.abs(places), [[1, 0], [0, 0], [1, 0]])
