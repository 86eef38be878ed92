"""An album's images, as pixels of one size and depth.

Only the first frame of a file is read, and deep images all share one scale.
"""

import io
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from sys import byteorder
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageFile, ImageOps

from fairviz import progress
from fairviz.data.reading import limits
from fairviz.data.reading.albums import Album
from fairviz.errors import InputError

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF")
_THUMBNAIL = 128  # images are held at this size until the common one is known
_BITS, _PHOTOMETRIC, _SAMPLE_FORMAT = 258, 262, 339  # tags of a TIFF
_OTHER_BYTE = {"B": "L", "L": "B", "N": "B" if byteorder == "little" else "L"}

Tones = tuple[float, ...]  # the values that become black and white; empty for 8-bit images

_USUAL_WHITES = (1.0, 255.0, 4_095.0, 65_535.0)
_SAMPLED = 2_000_000  # values, of all the images together
_STRAY = 0.001  # the share at each end that may be dead or hot pixels
_STRAY_REACH = 8  # times the others' range
_DIMMEST, _BRIGHTEST = 0.07, 4  # of the scale; 12 bits reach 0.0625 of 16


@dataclass(frozen=True)
class Pixels:
    values: np.ndarray  # (images, height, width, channels) of bytes
    tones: Tones
    shrinking: str  # says which images lost detail, if any did


def read_pixels(
    album: Album, notes: list[str], shape: tuple[int, ...] = (), tones: Tones = ()
) -> Pixels:
    """In a model's `shape` and `tones`, or else in the commonest shape that fits."""
    names, survey, sizes = album.images, Survey(len(album.images)), Counter[tuple[int, int]]()
    pictures: dict[str, Image.Image] = {}
    for number, name in enumerate(names):
        progress.report(number / len(names), f"Reading {len(names):,} images")
        picture, deep = _decoded(name, album.read(name))
        sizes[picture.size] += 1
        if deep is None:
            pictures[name] = _thumbnail(picture)
        else:
            survey.add(name, deep)
    tones = survey.model_scale(tones) if shape else survey.own_scale()
    for number, name in enumerate(names):
        if name not in pictures:  # read again, now that the scale is known
            progress.report(number / len(names), "Bringing the images to 8 bits")
            pictures[name] = _thumbnail(_in_8_bits(name, album.read(name), tones))
    has_colour = any(picture.mode == "RGB" for picture in pictures.values())
    height, width, channels = shape or _fitting(*sizes.most_common(1)[0][0], 3 if has_colour else 1)
    if n_scaled := len(names) - sizes[width, height]:
        notes.append(
            f"Scaled {n_scaled:,} image(s) to {width} × {height}, which they come back in."
        )
    if has_colour and channels == 1:
        notes.append("Turned the images grey, like those that the model learned from.")
    if others := len(album.sizes) - len(names) - len(album.lists):
        notes.append(f"Left out {others:,} file(s) that are not images.")
    notes += [*survey.notes(tones), *album.notes]
    mode, filter_ = "L" if channels == 1 else "RGB", Image.Resampling.LANCZOS
    scaled = [np.asarray(pictures[n].convert(mode).resize((width, height), filter_)) for n in names]
    values = np.reshape(scaled, (len(names), height, width, channels))
    return Pixels(values, tones, _shrinking(sizes, width, height))


def check_shrinking(shrinking: str, *, is_accepted: bool) -> None:
    if shrinking and not is_accepted:
        raise InputError(f"{shrinking} To go on, accept that size (--shrink).")


def _shrinking(sizes: Counter[tuple[int, int]], width: int, height: int) -> str:
    larger = [size for size in sizes if size[0] > width or size[1] > height]
    if not larger:
        return ""
    widest, tallest = max(larger, key=math.prod)
    return (
        f"{sum(sizes[size] for size in larger):,} image(s) of up to {widest} × {tallest} pixels "
        f"would come back at only {width} × {height}."
    )


def _fitting(width: int, height: int, channels: int) -> tuple[int, int, int]:
    scale = min(1.0, math.sqrt(limits.MOST_IMAGE_VALUES / (width * height * channels)))
    scale = min(scale, _THUMBNAIL / max(width, height))
    return max(1, int(height * scale + 1e-6)), max(1, int(width * scale + 1e-6)), channels


@contextmanager
def _opened(name: str, content: bytes) -> Iterator[ImageFile.ImageFile]:
    too_large = f"“{name}” is larger than the limit of {limits.MOST_PIXELS:,} pixels."
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as opened:
            if opened.width * opened.height > limits.MOST_PIXELS:
                raise InputError(too_large)
            yield opened
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(
            f"“{name}” is damaged, or is not a kind of image that fairviz reads."
        ) from error


def _decoded(name: str, content: bytes) -> tuple[Image.Image, np.ndarray | None]:
    """Upright, and with its full values if it has more than 8 bits."""
    with _opened(name, content) as opened:
        tags, low_tiles = dict(getattr(opened, "tag_v2", {})), _low_byte_tiles(opened)
        picture = ImageOps.exif_transpose(opened)
    if picture.mode.startswith(("I", "F")):
        return picture, _grey_values(np.asarray(picture), tags)
    if not low_tiles:
        return picture, None
    with _opened(name, content) as opened:
        opened.tile = low_tiles
        low = np.asarray(ImageOps.exif_transpose(opened))
    return picture, (np.asarray(picture).astype(np.uint16) * 256 + low)[..., :3]


def _grey_values(values: np.ndarray, tags: dict[int, tuple[int, ...] | int]) -> np.ndarray:
    if tags.get(_BITS) == (32,) and tags.get(_SAMPLE_FORMAT, (1,)) == (1,):
        values = values.view(np.uint32)  # Pillow holds them as signed
    if tags.get(_PHOTOMETRIC) == 0:  # zero is white, which Pillow heeds only up to 8 bits
        return 1 - values if values.dtype.kind == "f" else ~values
    return values


def _low_byte_tiles(opened: ImageFile.ImageFile) -> list[Any]:
    """Pillow keeps only the high byte of 16-bit colour. The other byte order gives the low."""
    tiles = []
    for tile in opened.tile:
        mode, *rest = tile.args if isinstance(tile.args, tuple) else (tile.args,)
        if not (found := re.fullmatch("(RGBA?;16)([BLN])", str(mode))):
            return []
        tiles.append(tile._replace(args=(found[1] + _OTHER_BYTE[found[2]], *rest)))
    return tiles


def _in_8_bits(name: str, content: bytes, tones: Tones) -> Image.Image:
    picture, deep = _decoded(name, content)
    assert deep is not None
    shallow = Image.fromarray(as_bytes(deep, tones))
    if picture.mode == "RGBA":
        shallow.putalpha(picture.getchannel("A"))
    return shallow


def _thumbnail(picture: Image.Image) -> Image.Image:
    """On white where it is transparent, and grey if it has no colour."""
    white = Image.new("RGBA", picture.size, "white")
    picture = Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
    pixels = np.asarray(picture)
    return picture.convert("L") if (pixels == pixels[..., :1]).all() else picture


def as_features(pixels: np.ndarray) -> pd.DataFrame:
    rows = pixels.reshape(len(pixels), -1) / np.float32(255)
    return pd.DataFrame(rows, copy=False).add_prefix("pixel ")


@dataclass
class Survey:
    """The values that a set's deep images hold, for each type of number."""

    n_images: int
    names: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    samples: dict[str, list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))
    ends: list[float] = field(default_factory=list)
    n_with_gaps: int = 0

    def add(self, name: str, values: np.ndarray) -> None:
        known = values[np.isfinite(values)]
        self.n_with_gaps += bool(np.isnan(values).any())
        if not known.size:
            raise InputError(f"“{name}” has no pixel that is a number.")
        count = min(known.size, _SAMPLED // self.n_images)
        places = np.random.default_rng(len(self.ends)).choice(known.size, count, replace=False)
        self.names[values.dtype.name].append(name)
        self.samples[values.dtype.name].append(known[places].astype(float))
        self.ends += [float(known.min()), float(known.max())]

    def own_scale(self) -> Tones:
        if not self.ends:
            return ()
        low, high = min(self.ends), max(self.ends)
        sample = np.concatenate([each for kind in self.samples.values() for each in kind])
        inner_low, inner_high = np.quantile(sample, [_STRAY, 1 - _STRAY]).tolist()
        if 0 < (inner_high - inner_low) * _STRAY_REACH < high - low:
            low, high = inner_low, inner_high
        usual = [w for w in _USUAL_WHITES if low >= 0 and high <= w <= 2 * (high - low)]
        tones = (0.0, usual[0]) if usual else (low, high if high > low else low + 1)
        if len(self.samples) > 1:
            self._check(tones, "the other images", "Save them all at one depth.")
        return tones

    def model_scale(self, remembered: Tones) -> Tones:
        """A model that learned from 8 bits takes the full range of the type."""
        if not self.ends:
            return ()
        tones = remembered or (0.0, 1.0 if "float32" in self.samples else 65_535.0)
        self._check(tones, "the model's images", "Save them like those, or train on these.")
        return tones

    def _check(self, tones: Tones, others: str, advice: str) -> None:
        black, white = tones
        for kind, samples in self.samples.items():
            top = np.quantile(np.concatenate(samples), 1 - _STRAY)
            if not _DIMMEST <= (top - black) / (white - black) <= _BRIGHTEST:
                raise InputError(
                    f"Images such as “{self.names[kind][0]}” hold values up to about {top:,.6g}, "
                    f"and would lose their tones on the scale of {others}, which runs from "
                    f"{black:,.6g} to {white:,.6g}. {advice}"
                )

    def notes(self, tones: Tones) -> list[str]:
        if not self.ends:
            return []
        black, white = tones
        notes = [
            f"{len(self.ends) // 2:,} image(s) of more than 8 bits come back in 8 bits, all on one "
            f"scale: {black:,.6g} is black and {white:,.6g} is white."
        ]
        ends = np.reshape(self.ends, (-1, 2))
        if count := int(((ends[:, 0] < black) | (ends[:, 1] > white)).sum()):
            notes.append(f"In {count:,} image(s), values beyond that scale became black or white.")
        if self.n_with_gaps:
            notes.append(f"In {self.n_with_gaps:,} image(s), pixels with no value became black.")
        return notes


def as_bytes(values: np.ndarray, tones: Tones) -> np.ndarray:
    black, white = tones
    shares = np.nan_to_num(((values.astype(float) - black) / (white - black)).clip(0, 1))
    levels: np.ndarray = (255 * shares + 1e-3).astype(np.uint8)  # an exact level stays itself
    return levels
