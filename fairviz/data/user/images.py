"""A folder or zip of images, as pixels of one size."""

import io
import math
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from fairviz import progress
from fairviz.data.user import limits
from fairviz.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff")
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF")
_LISTS = (".csv", ".tsv", ".xlsx")
_THUMBNAIL = 128  # images are held at this size until the common one is known
_LARGEST_16_BIT = 65_535


@dataclass(frozen=True)
class Album:
    """The files in a folder or zip, by their paths within it."""

    name: str
    sizes: dict[str, int]
    read: Callable[[str], bytes]

    @property
    def images(self) -> list[str]:
        return self._with(SUFFIXES)

    @property
    def lists(self) -> list[str]:
        """Tables that may give each image's group."""
        return self._with(_LISTS)

    def _with(self, suffixes: tuple[str, ...]) -> list[str]:
        return sorted(n for n in self.sizes if PurePosixPath(n).suffix.lower() in suffixes)


def is_album(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


@contextmanager
def open_album(path: Path) -> Iterator[Album]:
    """Refuses one that is past the limits before reading any image."""
    if path.is_dir():
        files = (each for each in path.rglob("*") if each.is_file())
        sizes = {each.relative_to(path).as_posix(): each.stat().st_size for each in files}
        yield _checked(path.resolve().name, sizes, lambda name: (path / name).read_bytes())
        return
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    limits.check_bytes(path.name, path.stat().st_size)
    try:
        with zipfile.ZipFile(path) as archive:
            members = {each.filename.replace("\\", "/"): each for each in archive.infolist()}
            if any(each.flag_bits & 1 for each in members.values()):
                raise InputError(f"{path.name} is password-protected.")
            sizes = {name: each.file_size for name, each in members.items() if not each.is_dir()}
            yield _checked(path.name, sizes, lambda name: archive.read(members[name]))
    except (zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise InputError(f"{path.name} is damaged or is not a zip file.") from error


def _checked(name: str, sizes: dict[str, int], read: Callable[[str], bytes]) -> Album:
    if outside := [n for n in sizes if n.startswith("/") or ":" in n[:2] or ".." in n.split("/")]:
        raise InputError(f"{name} holds “{outside[0]}”, a path that leads out of it.")
    shown = {
        path: size
        for path, size in sizes.items()
        if not any(part.startswith((".", "__MACOSX")) for part in path.split("/"))
    }
    album = Album(name, shown, read)
    limits.check_bytes(name, sum(shown.values()), unpacked=True)
    if len(album.images) > limits.MOST_IMAGES:
        raise InputError(f"{name} has more than the limit of {limits.MOST_IMAGES:,} images.")
    if not album.images:
        raise InputError(f"{name} holds no images; expected files ending in {', '.join(SUFFIXES)}.")
    return album


def read_pixels(album: Album, notes: list[str], shape: tuple[int, ...] = ()) -> np.ndarray:
    """(images, height, width, channels) of bytes. By default, in the commonest shape that fits."""
    names, pictures, sizes = album.images, [], Counter[tuple[int, int]]()
    for number, name in enumerate(names):
        progress.report(number / len(names), f"Reading {len(names):,} images")
        picture = _picture(name, album.read(name))
        sizes[picture.size] += 1
        picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
        pictures.append(picture.convert("L") if _is_grey(picture) else picture)
    has_colour = any(picture.mode == "RGB" for picture in pictures)
    height, width, channels = shape or _fitting(*sizes.most_common(1)[0][0], 3 if has_colour else 1)
    if n_scaled := len(names) - sizes[width, height]:
        notes.append(
            f"Scaled {n_scaled:,} image(s) to {width} × {height}, which they come back in."
        )
    if has_colour and channels == 1:
        notes.append("Turned the images grey, like those that the model learned from.")
    if others := len(album.sizes) - len(names) - len(album.lists):
        notes.append(f"Left out {others:,} file(s) that are not images.")
    mode, filter_ = "L" if channels == 1 else "RGB", Image.Resampling.LANCZOS
    scaled = [np.asarray(each.convert(mode).resize((width, height), filter_)) for each in pictures]
    return np.reshape(scaled, (len(names), height, width, channels))


def _fitting(width: int, height: int, channels: int) -> tuple[int, int, int]:
    scale = min(1.0, math.sqrt(limits.MOST_IMAGE_VALUES / (width * height * channels)))
    scale = min(scale, _THUMBNAIL / max(width, height))
    return max(1, int(height * scale + 1e-6)), max(1, int(width * scale + 1e-6)), channels


def _picture(name: str, content: bytes) -> Image.Image:
    """Upright, and on white where it is transparent."""
    too_large = f"“{name}” is larger than the limit of {limits.MOST_PIXELS:,} pixels."
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as opened:
            if opened.width * opened.height > limits.MOST_PIXELS:
                raise InputError(too_large)
            picture = ImageOps.exif_transpose(opened)
            if picture.mode.startswith("I"):  # converting would clip it at 255
                picture = Image.fromarray(np.uint8(np.asarray(picture) / _LARGEST_16_BIT * 255))
            white = Image.new("RGBA", picture.size, "white")
            return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"“{name}” is damaged or is not an image.") from error


def _is_grey(picture: Image.Image) -> bool:
    pixels = np.asarray(picture)
    return bool((pixels == pixels[..., :1]).all())


def as_features(pixels: np.ndarray) -> pd.DataFrame:
    rows = pixels.reshape(len(pixels), -1) / np.float32(255)
    return pd.DataFrame(rows, copy=False).add_prefix("pixel ")
