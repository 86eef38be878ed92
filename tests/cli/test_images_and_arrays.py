"""Users' own embeddings and images, in and out."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fairviz.data.user import limits
from fairviz.data.user.table import Table
from tests.cli.steps import run
from tests.samples import bars, planted


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
    assert "Python objects" in run("describe objects.npy", (2,)).stderr
    np.save("emb.npy", np.ones((5, 2)))
    np.save("sex.npy", np.arange(4))
    assert "5 rows, and sex.npy 4" in run("censor emb.npy --groups sex.npy", (2,)).stderr


def save_images(names, images):
    for name, pixels in zip(names, images, strict=True):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * pixels.reshape(8, 8))).save(name)


def test_a_folder_of_images_comes_back_under_the_same_names():
    images, is_upright = bars(400)
    names = [f"{'upright' if up else 'flat'}/{n}.png" for n, up in enumerate(is_upright)]
    save_images([f"bars/{name}" for name in names], images)
    line = "censor bars --threshold 0.8 --set epochs=3 --method latent-flow --model m --json"
    found = json.loads(run(f"{line} --output out.zip", (0, 3)).stdout)
    assert "name and folder" in found["cautions"][0]
    with zipfile.ZipFile("out.zip") as archive:
        assert archive.namelist() == sorted(names)
        assert Image.open(io.BytesIO(archive.read(names[0]))).size == (8, 8)
    run("apply m out.zip --output again")
    assert sorted(p.relative_to("again").as_posix() for p in Path().glob("again/*/*")) == sorted(
        names
    )


def test_a_table_of_names_gives_the_groups_and_large_images_are_scaled_down():
    Path("photos").mkdir()
    for name in ("a.jpg", "b.png", "c.png"):
        Image.new("RGB", (400, 300), "red").save(f"photos/{name}")
    Path("groups.csv").write_text("group,image\nthird,C\nfirst,a.jpg\nsecond,b.png\n")
    table = Table.read(Path("photos"), groups=Path("groups.csv"))
    assert list(table.cells("group")) == ["first", "second", "third"]
    assert table.pixels().shape == (3, 27, 36, 3)
    assert "Scaled 3 image(s) to 36 × 27" in table.notes[0]
    assert "which group each image is in" in run("censor photos", (2,)).stderr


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
    assert cause in run("censor t.zip", (2,)).stderr
