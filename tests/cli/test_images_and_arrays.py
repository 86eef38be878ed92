"""Users' own embeddings and images, in and out."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fairviz.data.reading import limits
from fairviz.data.reading.table import Table
from fairviz.data.writing.files import write_images
from fairviz.evaluation.clues import are_worded
from fairviz.pipeline.release import new_names
from tests.cli.steps import run
from tests.samples import bars, planted


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.plumbing
def test_embeddings_come_back_in_their_own_format():
    X, groups, _ = planted(400)
    np.save("emb.npy", X.astype("f4"))
    pd.DataFrame({"group": groups}).to_csv("groups.csv", index=False)
    run("censor emb.npy --groups groups.csv --method leace --output out.npy --model m")
    censored = np.load("out.npy")
    assert (censored.shape, censored.dtype) == (X.shape, np.float32)
    gaps = [np.ptp(pd.Series(each[:, 0]).groupby(groups).mean()) for each in (censored, X)]
    assert gaps[0] < 0.3 < 1.5 < gaps[1]
    run("apply m emb.npy --output again.npy")
    np.testing.assert_allclose(np.load("again.npy"), censored, atol=1e-4)

    np.savez("both.npz", vectors=X, group=groups, name=np.arange(400).astype(str))
    run("censor both.npz --protected group --keep name --method leace --output out.npz")
    assert {k: v.shape for k, v in np.load("out.npz").items()} == {
        "vectors": X.shape,
        "name": (400,),
    }


def test_pickled_arrays_and_unequal_files_are_refused():
    np.save("objects.npy", np.array([{}, {}]), allow_pickle=True)
    assert "Python objects" in run("describe objects.npy", status=2).stderr
    np.save("emb.npy", np.ones((5, 2)))
    np.save("sex.npy", np.arange(4))
    assert "5 rows, and sex.npy 4" in run("censor emb.npy --groups sex.npy", status=2).stderr


def save_images(names, images):
    for name, pixels in zip(names, images, strict=True):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * pixels.reshape(8, 8))).save(name)


IMAGES = "censor bars --threshold 0.8 --method leace --model m --json"


def zipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def save_listed_images(name_of):
    """The images say nothing, so only their names can."""
    groups = np.random.default_rng(1).choice(["f", "m"], 400)
    names = [name_of(number, group) for number, group in enumerate(groups)]
    save_images([f"bars/{name}" for name in names], bars(400)[0])
    pd.DataFrame({"image": names, "sex": groups}).to_csv("groups.csv", index=False)
    return names


def test_images_in_their_groups_folders_come_back_under_names_that_say_nothing():
    images, is_upright = bars(400)
    names = [f"{'upright' if up else 'flat'}/{n}.png" for n, up in enumerate(is_upright)]
    save_images([f"bars/{name}" for name in names], images)
    found = json.loads(run(f"{IMAGES} --output out.zip", status=3).stdout)
    assert "out.zip.names.csv" in found["cautions"][0]
    files, listed = zipped("out.zip"), pd.read_csv("out.zip.names.csv")
    assert list(files) == list(listed["new name"])
    assert listed["new name"].str.fullmatch(r"[0-9a-f]{16}\.png").all()
    assert sorted(listed["old name"]) == sorted(names)
    for order in (listed, listed.sort_values("new name")):
        is_flat = order["old name"].str.startswith("flat").to_numpy()
        assert abs(is_flat[:200].mean() - is_flat[200:].mean()) < 0.2

    assert "This file leaks" in run("apply m bars --output again", status=3).stderr
    run("apply m bars --keep-names --output named", status=3)
    assert sorted(path.name for path in Path("again").iterdir()) == sorted(files)
    assert set(map(tuple, pd.read_csv("again.names.csv").values)) == set(map(tuple, listed.values))
    for old, new in listed.head(20).values:
        pixels = np.asarray(Image.open(io.BytesIO(files[new])), int)
        for path in (f"again/{new}", f"named/{old}"):
            assert np.abs(np.asarray(Image.open(path)) - pixels).max() <= 1


def test_a_word_in_the_names_is_hidden_in_tables_and_in_apply_or_else_it_breaks_the_limit():
    names = save_listed_images(lambda n, sex: f"{n}{'_x' * (n % 3)}_{sex}{'_y' * (n % 4)}_01.png")
    line = f"{IMAGES} --groups groups.csv"
    assert (
        json.loads(run(f"{line} --keep-order --output kept.zip", status=3).stdout)["leakage"] > 0.95
    )
    assert sorted(zipped("kept.zip")) == sorted(names)

    assert json.loads(run(f"{line} --keep file --output out.csv").stdout)["leakage"] < 0.65
    new = pd.read_csv("out.csv.names.csv")["new name"]
    assert list(pd.read_csv("out.csv")["file"]) == list(new)
    run("apply m bars --output again.zip")
    assert list(zipped("again.zip")) == sorted(new)


def test_names_that_a_reader_could_know_are_worded_and_numbers_or_hashes_are_not():
    people = "anna ben carla dev eva finn gita hugo ines jon kim"
    assert are_worded(f"{name}_1.png" for name in people.split())
    assert not are_worded(f"scan_{number}.png" for number in range(99))
    assert not are_worded(new_names([f"{number}.png" for number in range(99)], b"key"))


@pytest.mark.plumbing
def test_images_that_are_named_after_people_get_new_names():
    def person(number, sex):
        return "".join("klmnopqrst"[int(digit)] for digit in f"{number:03}") + ".png"

    names = save_listed_images(person)
    run(f"{IMAGES} --method noisy-bottleneck --set epochs=1 --groups groups.csv --output out.zip")
    assert set(zipped("out.zip")).isdisjoint(names)
    assert set(pd.read_csv("out.zip.names.csv")["old name"]) == set(names)


def test_names_that_say_nothing_stay():
    names = save_listed_images(lambda number, sex: f"scan_{number}.png")
    noisy = "--method noisy-bottleneck --set epochs=3"
    run(f"{IMAGES} {noisy} --groups groups.csv --output out.zip")
    run("apply m bars --output again.zip")
    assert list(zipped("out.zip")) == sorted(names)
    first, again = (
        np.array([Image.open(io.BytesIO(file)) for file in zipped(path).values()], int)
        for path in ("out.zip", "again.zip")
    )
    assert np.abs(first - again).max() <= 1
    assert not list(Path().glob("*.names.csv"))


def test_a_table_of_names_gives_the_groups_and_large_images_are_scaled_down():
    Path("photos").mkdir()
    for name in ("a.jpg", "b.png", "c.png"):
        Image.new("RGB", (400, 300), "red").save(f"photos/{name}")
    Path("groups.csv").write_text("group,image\nthird,C\nfirst,a.jpg\nsecond,b.png\n")
    table = Table.read(Path("photos"), groups=Path("groups.csv"))
    assert list(table.cells("group")) == ["first", "second", "third"]
    assert table.pixels().shape == (3, 27, 36, 3)
    assert "Scaled 3 image(s) to 36 × 27" in table.notes[0]
    assert "which group each image is in" in run("censor photos", status=2).stderr


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a/1.png", "a/2.png", "b/3.png"], "limit of 2 images"),
        (["a/1.png", "b/2.png"], "“a/1.png” is damaged"),
        (["../1.png"], "leads out"),
        (["notes.txt"], "holds no images"),
    ],
)
def test_a_bad_zip_names_the_cause(monkeypatch, names, cause):
    monkeypatch.setattr(limits, "MOST_IMAGES", 2)
    with zipfile.ZipFile("t.zip", "w") as archive:
        for name in names:
            archive.writestr(name, "no image")
    assert cause in run("censor t.zip", status=2).stderr


def test_new_names_keep_a_format_only_if_every_image_has_it():
    assert {name[-4:] for name in new_names(["f/1.tif", "m/2.TIF"], b"key")} == {".tif"}
    assert {name[-4:] for name in new_names(["f/1.tif", "m/2.jpg"], b"key")} == {".png"}


def test_images_are_written_with_the_pixels_that_were_audited():
    pixels = np.random.default_rng(0).integers(0, 256, (4, 24, 24, 3))
    write_images(pixels / 255, ["a.jpg", "b.GIF", "c.jpeg", "c.png"], Path("out.zip"))
    files = zipped("out.zip")
    assert list(files) == ["a.png", "b.png", "c.jpeg.png", "c.png"]
    assert np.array_equal([Image.open(io.BytesIO(each)) for each in files.values()], pixels)


@pytest.mark.plumbing
@pytest.mark.parametrize("index", [range(200), [f"p{n}" for n in range(200)]])
def test_groups_can_be_saved_with_the_index_of_their_series(index):
    X, groups, _ = planted(200)
    np.save("emb.npy", X)
    pd.Series(list(groups), index, name="sex").to_csv("groups.csv")
    found = json.loads(run("audit emb.npy --groups groups.csv --json").stdout)
    assert (found["rows"], list(found["attributes"])) == (200, ["sex"])
    run("censor emb.npy --groups groups.csv --method leace")
