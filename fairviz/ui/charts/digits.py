"""Rows of digits as pictures."""

import numpy as np
from PIL import Image, ImageColor

from fairviz.data.builtin.digits import SIDE
from fairviz.ui.charts import common as charts

_ZOOM = 4


def strip(digits: np.ndarray) -> Image.Image:
    """(digits, pixels) from 0 to 1, as dark ink on white."""
    return _enlarge(255 - 255 * _side_by_side(digits).clip(0, 1))


def difference_strip(before: np.ndarray, after: np.ndarray) -> Image.Image:
    change = _side_by_side(after - before).clip(-1, 1)[..., None]
    added, removed = (np.array(ImageColor.getrgb(c)) for c in (charts.AFTER, charts.LIMIT))
    return _enlarge(255 + np.abs(change) * (np.where(change > 0, added, removed) - 255))


def mixed_rows(groups: np.ndarray, count: int, page: int = 0) -> np.ndarray:
    """Rows from each group in equal number, in their stored order and so not picked for looks."""
    each = count // len(np.unique(groups))
    positions = range(page * each, (page + 1) * each)
    return np.concatenate(
        [np.flatnonzero(groups == g).take(positions, mode="wrap") for g in np.unique(groups)]
    )


def _side_by_side(digits: np.ndarray) -> np.ndarray:
    return np.hstack(list(digits.reshape(-1, SIDE, SIDE)))


def _enlarge(pixels: np.ndarray) -> Image.Image:
    picture = Image.fromarray(pixels.astype(np.uint8))
    return picture.resize((picture.width * _ZOOM, picture.height * _ZOOM), Image.Resampling.BICUBIC)
