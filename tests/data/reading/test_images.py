"""Images keep their tones and names, and none is lost or shrunk unasked."""

import io
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fairviz.data.reading.albums import open_album
from fairviz.data.reading.images import read_pixels
from fairviz.data.reading.table import Table
from fairviz.errors import InputError

RAMP = np.arange(256).reshape(16, 16)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, values, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(name, **options)


def read(path="scans", shape=(), tones=()):
    notes = []
    with open_album(Path(path)) as album:
        return read_pixels(album, notes, shape, tones), " ".join(notes)


def png(level):
    Image.new("L", (4, 4), level).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def tiff(values, is_packed=False):
    """As scientific programs write them, in types that Pillow does not write."""
    content, channels = values.tobytes(), values.size // RAMP.size
    content = zlib.compress(content) if is_packed else content
    tags = {256: 16, 257: 16, 258: 8 * values.itemsize, 262: 1 + channels // 3}
    tags |= {259: 8 if is_packed else 1, 273: 8, 277: channels, 278: 16, 279: len(content)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in sorted(tags))
    head = struct.pack("<2sHI", b"II", 42, 8 + len(content))
    return head + content + struct.pack("<H", len(tags)) + entries + bytes(4)


def deep_png(values):
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    parts = b"IHDR" + struct.pack(">II5B", 16, 16, 16, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(part) - 4) + part + struct.pack(">I", zlib.crc32(part))
        for part in (*parts, b"IEND")
    )


@pytest.mark.parametrize(
    ("suffix", "kind", "black", "white"),
    [
        ("tif", "f4", 0, 1),
        ("tif", "f4", -1_000, 3_000),
        ("png", "u2", 0, 4_095),
        ("png", "u2", 0, 65_535),
        ("tif", "u2", 30_000, 31_020),
        ("tif", "i4", 0, 2**31 - 1),
    ],
)
def test_deep_images_keep_their_tones_on_one_scale(suffix, kind, black, white):
    for name, levels in (("bright", RAMP), ("dim", RAMP // 2)):
        save(f"scans/{name}.{suffix}", (black + levels / 255 * (white - black)).astype(kind))
    pixels, notes = read()
    assert np.abs(pixels.values[..., 0] - np.array([RAMP, RAMP // 2])).max() <= 1
    assert "come back in 8 bits" in notes
    Path(f"scans/bright.{suffix}").unlink()
    later, _ = read(shape=(16, 16, 1), tones=pixels.tones)
    assert (later.values[0] == pixels.values[1]).all()


def test_unsigned_32_bits_and_12_bit_colour_keep_their_tones():
    colour = np.dstack([RAMP, RAMP.T, 255 - RAMP])
    Path("scans").mkdir()
    for content, levels in (
        (tiff((RAMP * 0x01010101).astype("<u4")), RAMP[..., None]),
        (tiff((colour * 16).astype("<u2")), colour),
        (tiff((colour * 16).astype("<u2"), is_packed=True), colour),
        (deep_png(colour * 16), colour),
    ):
        Path("scans/1.tif").write_bytes(content)
        assert np.abs(read()[0].values[0] - levels).max() <= 1


def test_a_hot_or_missing_pixel_does_not_darken_the_rest():
    for number in range(20):
        values = np.float32(RAMP / 255)
        values[0, :2] = (1e9, np.nan) if number == 0 else 0
        save(f"scans/{number}.tif", values)
    pixels, notes = read()
    assert (pixels.values[:, 1:, :, 0] == RAMP[1:]).all()
    assert "In 1 image(s), values beyond" in notes
    assert "In 1 image(s), pixels with no value" in notes


def test_images_that_one_scale_would_blacken_are_refused():
    save("scans/float.tif", np.float32(RAMP / 255))
    with pytest.raises(InputError, match=r"float\.tif.*the model's images"):
        read(shape=(16, 16, 1), tones=(0, 4_095))
    save("scans/whole.png", np.uint16(RAMP * 257))
    with pytest.raises(InputError, match=r"float\.tif.*one depth"):
        read()


def write_zip(*entries, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile("t.zip", "w", method) as archive:
        for name, level in entries:
            archive.writestr(name, png(level))
    return Path("t.zip")


def test_a_zip_from_the_command_line_keeps_its_names():
    path = write_zip(("./mXXnnlich/1.png", 1), ("./weiblich/1.png", 2), ("./.hidden/1.png", 3))
    path.write_bytes(path.read_bytes().replace(b"mXXnn", "männ".encode()))
    assert list(Table.read(path).cells("file")) == ["männlich/1.png", "weiblich/1.png"]


def test_entries_of_one_name_are_never_lost_in_silence():
    assert "1 second cop" in read(write_zip(("f/1.png", 1), ("./f/1.png", 1)))[1]
    with pytest.raises(InputError, match=r"two different files named “f/1\.png”"):
        read(write_zip(("f/1.png", 1), ("./f/1.png", 2)))


@pytest.mark.parametrize("method", [0, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_damage_anywhere_in_a_zip_is_harmless_or_named(method):
    path = write_zip(("f/1.png", 9), method=method)
    whole, messages = path.read_bytes(), set()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert (read(path)[0].values == 9).all()
        except InputError as error:
            messages.add(str(error))
    assert "“f/1.png” in t.zip is damaged." in messages


def test_linked_folders_are_read_once():
    for name in ("scans/f/1.png", "elsewhere/m/2.png", "beside.png"):
        save(name, np.uint8(RAMP))
    for link, target in (("m", "elsewhere/m"), ("f/loop", "scans"), ("a", "scans/f"), ("up", ".")):
        Path("scans", link).symlink_to(Path(target).resolve())
    table = Table.read(Path("scans"))
    assert list(table.cells("file")) == ["f/1.png", "m/2.png"]
    assert "Left out 3 link(s)" in table.notes[0]


@pytest.mark.parametrize(
    ("folders", "levels"),
    [
        (["all/f", "all/m"], {"folder": "f, m"}),
        (["f/images", "m/images"], {"folder": "f, m"}),
        (["f/b0", "m/b1"], {"outer folder": "f, m", "folder": "b0, b1"}),
        (["f", "f/more", "m"], {"outer folder": "f, m", "folder": "f, m, more"}),
    ],
)
def test_each_level_of_folders_is_a_column(folders, levels):
    path = write_zip(*((f"{folder}/1.png", 0) for folder in folders))
    assert Table.read(path).folder_levels == levels
