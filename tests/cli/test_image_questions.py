"""What is asked before images are censored, and what a model remembers of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fairviz.data.uploads import Upload
from tests.cli.steps import run
from tests.data.reading.test_images import in_own_folder, save  # noqa: F401
from tests.samples import bars
from tests.ui.test_pages import (  # noqa: F401
    fresh_caches,
    labelled,
    no_search_for_components,
    settled,
    visit,
)

pytestmark = pytest.mark.plumbing


def opened(folder, names):
    return np.array([Image.open(Path(folder, name)) for name in names], int)


def save_batches():
    """The men's are brighter, and one is larger than the rest."""
    rng = np.random.default_rng(0)
    for number in range(300):
        values = rng.integers(60, 100, (4, 4) if number else (40, 60)) + 80 * (number % 2)
        save(f"photos/{'fm'[number % 2]}/batch{rng.integers(2)}/{number}.png", np.uint8(values))


def test_the_level_of_folders_and_the_size_are_asked_for():
    save_batches()
    line = "censor photos --method leace --output out --model m"
    asked = " ".join(run(line, status=2).stderr.split())
    assert '--protected "outer folder" for f, m; or --protected "folder" for batch0' in asked
    for command in (f"{line} --protected f", "sweep photos --protected f"):
        assert "60 × 40 pixels would come back at only 4 × 4" in run(command, status=2).stderr
    run(f"{line} --protected f --shrink")
    brightness = opened("out", pd.read_csv("out.names.csv")["new name"]).mean(axis=(1, 2))
    assert brightness.std() < 15  # it was 40
    assert "--shrink" in run("apply m photos --output again", status=2).stderr
    assert not Path("again").exists()
    run("apply m photos --output again --shrink")


def test_the_app_asks_too():
    save_batches()
    upload = Upload.add(Path("photos"))
    app = visit("Data", data=upload.source)
    box = labelled(app.multiselect, "Columns to hide: which folders")
    assert box.value == []
    assert box.options[1:] == ["outer folder (f, m)", "folder (batch0, batch1)"]
    box.select("outer folder")
    assert labelled(settled(app).button, "Confirm the columns").disabled
    labelled(app.checkbox, "Shrink larger images").check()
    labelled(settled(app).button, "Confirm the columns").click()
    settled(app)
    assert upload.roles().protected[0].name == "outer folder"


def test_a_person_and_a_key_give_the_same_image_next_month():
    images, is_upright = bars(400)
    names = [f"{number}.png" for number in range(400)]
    for number, pixels in enumerate(images.reshape(-1, 8, 8)):
        values = np.uint16(1_000 + 500 * pixels * (1 if number >= 20 else 0.6))
        save(f"scans/{names[number]}", values)
        if number < 20:  # the dim ones, which a scale of their own would brighten
            save(f"later/{names[number]}", values)
    people = pd.DataFrame({"image": names, "person": [f"p{n}" for n in range(400)]})
    people.assign(bar=is_upright).to_csv("all.csv", index=False)
    people.head(20).to_csv("some.csv", index=False)
    run(
        "censor scans --groups all.csv --protected bar --id person --key k --keep-order "
        "--method noisy-bottleneck --set epochs=3 --model m --output first",
    )
    first = opened("first", names[:20])
    Path("other").write_text("0123456789abcdef" * 4)
    for output, options, is_same in (
        ("same", "--key k --groups some.csv", True),
        ("rekeyed", "--key other --groups some.csv", False),
        ("by-name", "--key k --id file", False),
    ):
        run(f"apply m later --keep-names {options} --output {output}")
        assert (np.abs(opened(output, names[:20]) - first).max() <= 1) == is_same
    assert "No table gives" in run("apply m later --key k --output unlisted").stderr
    assert "person" in run("apply m later --id person --output refused", status=2).stderr
