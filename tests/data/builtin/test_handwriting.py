"""A drawing becomes a digit like those of MNIST."""

import numpy as np
import pytest
from scipy.ndimage import center_of_mass

from fairviz.data.builtin.digits import as_digit

SEVEN = np.array([[0, 0], [0.6, 0], [0.2, 1]])


@pytest.mark.parametrize(("size", "corner"), [(0.9, 0.05), (0.1, 0), (0.3, 0.7)])
def test_size_and_place_make_no_difference(size, corner):
    digit = as_digit([(SEVEN * size + corner).tolist()])
    rows, columns = np.nonzero(digit)
    assert (digit.shape, digit.max()) == ((28, 28), 255)
    assert (np.ptp(rows) + 1, np.ptp(columns) + 1) == (20, 13)
    assert center_of_mass(digit) == pytest.approx((14, 14), abs=0.5)
    assert (rows.min() + rows.max()) / 2 > 15  # a seven is top-heavy, so its box lies low
    assert np.abs(digit.astype(int) - as_digit([SEVEN.tolist()])).mean() < 1


def test_a_lopsided_drawing_loses_no_ink_over_the_edge():
    blot = [[x, y] for y in np.linspace(0, 0.2, 5) for x in (0, 1)]
    rows, _ = np.nonzero(as_digit([blot, [[0.5, 1]]]))
    assert (rows.min(), rows.max()) == (8, 27)


@pytest.mark.parametrize("strokes", [[], [[]], [[[0.5, 0.5]]], [[[0.5, 0.5], [0.51, 0.5]]]])
def test_a_blank_or_a_dot_is_no_digit(strokes):
    assert as_digit(strokes) is None
