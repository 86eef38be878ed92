"""A pen's strokes as a digit like those of MNIST."""

import numpy as np
from PIL import Image, ImageDraw

from fairviz.data.builtin.digits import SIDE

Strokes = list[list[list[float]]]  # each a list of points (x, y), in a box from 0 to 1

_BOX = 20  # pixels, which a digit's longer side fills
_PEN = 2.4  # pixels wide, however large the drawing was
_ZOOM = 10  # it is drawn larger and then shrunk, which gives the grey edges
_SMALLEST = 0.04  # of the drawing box; anything less is a dot


def as_digit(strokes: Strokes) -> np.ndarray | None:
    """(28, 28) pixels from 0 to 255, or None if nothing was drawn.

    As in MNIST, it keeps its proportions, and its centre of mass is in the middle.
    """
    lines = [np.array(stroke, float) for stroke in strokes if stroke]
    if not lines:
        return None
    points = np.vstack(lines)
    corner, size = points.min(axis=0), np.ptp(points, axis=0).max()
    if size < _SMALLEST:
        return None
    scale = (_BOX - _PEN) / size
    return _centred(_drawn([(line - corner) * scale + _PEN / 2 for line in lines]))


def _drawn(lines: list[np.ndarray]) -> np.ndarray:
    picture = Image.new("L", (_BOX * _ZOOM, _BOX * _ZOOM))
    pen, width = ImageDraw.Draw(picture), round(_PEN * _ZOOM)
    for line in lines:
        points = [(x, y) for x, y in line * _ZOOM]
        pen.line(points, 255, width)
        for x, y in points:  # round ends and joints
            pen.ellipse((x - width / 2, y - width / 2, x + width / 2, y + width / 2), 255)
    return np.array(picture.reduce(_ZOOM))


def _centred(box: np.ndarray) -> np.ndarray:
    """Moved by whole pixels, and never so far that ink is lost."""
    digit = np.pad(box, (0, SIDE - _BOX))
    for axis in (0, 1):
        ink = digit.sum(axis=1 - axis)
        centre, end = np.average(np.arange(SIDE), weights=ink), np.flatnonzero(ink)[-1]
        digit = np.roll(digit, np.clip(round(SIDE / 2 - centre), 0, SIDE - 1 - end), axis)
    return digit
