"""The rows that a run keeps for showing, as cells or as pictures."""

import base64
import io
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from fairviz.data.reading.times import time_text
from fairviz.pipeline.candidates import Candidate
from fairviz.store.record import Record

STRIP_LENGTH = 12  # images

_SHOWN_PIXELS = 112  # each image's width, before the browser scales it
_MOSTLY_BLANK = 0.6
_ADDED, _REMOVED = "#0072B2", "#D55E00"


def before_and_after(chosen: Candidate) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first test rows, less any free text."""
    run = chosen.run
    before = run.sample().drop(columns=run.data().text_columns)
    if chosen.figures.changes:
        return before, chosen.sample().filter(before.columns)
    return before, run.encoding().decode(chosen.arrays()["restored"])[list(before)]


def group_names_of(run: Record, n_rows: int) -> np.ndarray:
    return np.array(run.data().group_names)[run.arrays("test")["groups"][:n_rows]]


def cell_text(value: object) -> str:
    if pd.isna(value):
        return "(missing)"
    if isinstance(value, pd.Timedelta):
        return time_text(value)
    return f"{value:.10g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Painter:
    shape: tuple[int, ...]  # height, width and channels
    is_ink: bool  # light strokes on black, which are shown as dark ones on white

    @classmethod
    def of(cls, shape: tuple[int, ...], originals: np.ndarray) -> "Painter":
        return cls(shape, shape[2] == 1 and np.mean(originals[:100] == 0) > _MOSTLY_BLANK)

    def strip(self, *lines: np.ndarray) -> Image.Image:
        """Each line is (images, pixels), from 0 to 1."""
        pixels = np.vstack([self._side_by_side(line) for line in lines]).clip(0, 1)
        return self._enlarge(255 * (1 - pixels if self.is_ink else pixels))

    def difference(self, before: np.ndarray, after: np.ndarray) -> Image.Image:
        change = self._side_by_side(after - before).mean(axis=2, keepdims=True).clip(-1, 1)
        added, removed = (np.array(ImageColor.getrgb(c)) for c in (_ADDED, _REMOVED))
        return self._enlarge(255 + np.abs(change) * (np.where(change > 0, added, removed) - 255))

    @property
    def difference_key(self) -> str:
        if self.is_ink:
            return "Orange ink was removed, and blue ink added."
        return "Orange became darker, and blue lighter."

    def _side_by_side(self, images: np.ndarray) -> np.ndarray:
        return np.hstack(list(images.reshape(-1, *self.shape)))

    def _enlarge(self, pixels: np.ndarray) -> Image.Image:
        colours = np.broadcast_to(pixels, (*pixels.shape[:2], 3)).astype(np.uint8)
        picture, zoom = Image.fromarray(colours), max(1, _SHOWN_PIXELS // self.shape[1])
        size = picture.width * zoom, picture.height * zoom
        return picture.resize(size, Image.Resampling.BICUBIC)


def as_address(picture: Image.Image) -> str:
    """One that holds the picture itself."""
    picture.save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def as_markdown(picture: Image.Image, name: str) -> str:
    return f"![{name}]({as_address(picture)})"


def mixed_rows(groups: np.ndarray, count: int, page: int = 0) -> np.ndarray:
    """Rows from each group in equal number, in their stored order and so not picked for looks.

    Every row is on one page. Where a group has run out, the others take its places.
    """
    turns = np.zeros(len(groups), int)
    for group in np.unique(groups):
        turns[groups == group] = np.arange(np.sum(groups == group))
    size = _page_size(groups, count)
    rows = np.lexsort((groups, turns))[page * size : (page + 1) * size]
    return rows[np.argsort(groups[rows], kind="stable")]


def count_pages(groups: np.ndarray, count: int) -> int:
    """Of `mixed_rows`."""
    return math.ceil(len(groups) / _page_size(groups, count))


def _page_size(groups: np.ndarray, count: int) -> int:
    n_groups = len(np.unique(groups))
    return max(1, count // n_groups) * n_groups
