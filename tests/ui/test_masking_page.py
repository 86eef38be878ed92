"""Masked texts on the pages, with a stand-in for the sentence model."""

import re

import pytest

from fairviz.data.dataset import DataSpec
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from fairviz.pipeline.choice import choose
from fairviz.report.board.content import board
from fairviz.store.spec import RunSpec
from tests.samples import finished_run
from tests.tickets import count_words, tickets
from tests.ui.test_pages import after_its_jobs, labelled, settled, visit

pytestmark = pytest.mark.plumbing


@pytest.fixture
def run(tmp_path, monkeypatch):
    count_words(monkeypatch)
    tickets(300)[["ticket", "sex"]].to_csv(tmp_path / "in.csv", index=False)
    roles = Roles(protected=(Grouping("sex"),), kinds=(("ticket", "text"),))
    data = DataSpec(Upload.add(tmp_path / "in.csv").source, roles=roles)
    return finished_run(RunSpec(data, "redact", threshold=0.85))


def test_texts_are_shown_masked_and_a_typed_one_is_masked_and_guessed_at(run):
    app = after_its_jobs(visit("Reconstructions", run=run.id))
    app.text_area[0].set_value("My <b>invoice</b>, dearest lovely husband.")
    labelled(app.button, "Mask it").click()
    app = after_its_jobs(settled(after_its_jobs(settled(app))))
    before, after = [each.proto.body for each in app.get("html") if "dir=" in each.proto.body][-2:]
    assert ">husband</mark>" in before
    assert "invoice&lt;/" in after
    assert ", █." in after
    guesses = [bar.proto.text.replace("\\", "") for bar in app.get("progress")]
    assert len(guesses) == 6
    assert "“f”" in guesses[-2]
    sure_before, sure_after = (int(re.search(r"(\d+)%", text)[1]) for text in guesses[-2:])
    assert sure_after < 75 < sure_before

    examples = board(choose(run), with_rows=True)["examples"]
    stretches = examples["versions"][examples["shown"][0][0]]
    assert stretches[0][0].startswith("About my")
    assert not any(text.strip("x") for text, kind in stretches if kind == "masked")
    assert sum(kind == "masked" for _, kind in stretches) >= 4
