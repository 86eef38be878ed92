"""Looking at censored digits."""

import re
import shutil

import numpy as np
import pytest

from fairviz.data.builtin.digits import as_digit
from fairviz.data.dataset import DataSpec
from fairviz.jobs.queue import QUEUE
from fairviz.pipeline.choice import choose
from fairviz.report.samples import count_pages, mixed_rows
from fairviz.store.runs import Run
from fairviz.store.spec import RunSpec
from fairviz.ui.views.images.gallery import Gallery
from tests.plumbing import quick_attackers
from tests.samples import few_digits, finished_run
from tests.ui.test_pages import (  # noqa: F401
    after_its_jobs,
    drawn,
    fresh_caches,
    labelled,
    no_search_for_components,
    said,
    settled,
    visit,
)

pytestmark = pytest.mark.plumbing

TURN = np.linspace(0, 2 * np.pi, 40)
EIGHT = [np.c_[0.5 + 0.2 * np.sin(2 * TURN), 0.5 + 0.4 * np.cos(TURN)].tolist()]
ONE = [[[0.5, 0.1], [0.5, 0.9]]]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Two stages on 160 eights and 180 other digits."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIRVIZ_HOME", str(tmp_path_factory.mktemp("digits")))
        few_digits(patch)
        settings = {"n_stages": 2, "epochs": 4, "n_components": 4}
        with quick_attackers():
            run = finished_run(RunSpec(DataSpec("digits"), "alfr", settings=settings))
        yield run


@pytest.fixture
def run(stored, home, monkeypatch):
    """Its attacker never answers."""
    monkeypatch.setattr(Gallery, "findings", lambda gallery: None)
    return Run(shutil.copytree(stored.folder, home / "runs" / stored.id))


def turned_to(app, view):
    labelled(app.segmented_control, "View").set_value(view)
    return settled(app)


def in_the_grid(app):
    return [int(re.match(r"!\[Image (\d+)", each)[1]) for each in app.pills[0].options]


def test_every_row_is_on_one_page_and_none_is_past_the_end():
    groups = np.array([1, 1, 0, 1, 1, 1, 0, 1, 0])
    pages = [mixed_rows(groups, 4, page).tolist() for page in range(count_pages(groups, 4) + 1)]
    assert pages == [[2, 6, 0, 1], [8, 3, 4, 5], [7], []]


def test_the_blind_test_uses_new_images_and_keeps_its_score(run):
    app, groups = visit("Reconstructions", run=run.id), run.arrays("test")["groups"]
    seen = in_the_grid(app)
    assert labelled(app.number_input, "Page").max == 8
    for page in (2, 3, 4):
        labelled(app.number_input, "Page").set_value(page)
        seen += in_the_grid(settled(app))
    rows = in_the_grid(turned_to(app, "Blind test"))
    eights, others = ([row for row in rows if groups[row] == group] for group in (0, 1))
    assert (len(eights), len(others), set(rows) & set(seen)) == (12, 12, set())

    app.pills[0].set_value([*eights[:9], *others[:2]])
    turned_to(turned_to(settled(app), "Methods side by side"), "Blind test")
    labelled(app.button, "Show the answer").click()
    turned_to(turned_to(settled(app), "Explore"), "Blind test")
    assert app.metric[0].value == "19 of 24"
    remarks = dict(zip(rows, re.findall("<figcaption>(.*?)<", drawn(app)), strict=True))
    assert [remarks[row] for row in eights] == 9 * ["✓ caught"] + 3 * ["✗ missed"]
    assert [remarks[row] for row in others] == 2 * ["✗ accused"] + 10 * ["✓ cleared"]

    labelled(app.button, "Another round").click()
    last = in_the_grid(settled(app))
    assert (sorted(groups[last]), set(last) & {*rows, *seen}) == (4 * [0] + 4 * [1], set())
    assert not app.pills[0].value
    labelled(app.button, "Show the answer").click()
    labelled(settled(app).button, "Another round").click()
    assert "too many of this run's images" in said(settled(app))


def test_the_surest_wait_for_the_attacker_and_stages_keep_their_order(run):
    app = visit("Reconstructions", run=run.id)
    labelled(app.segmented_control, "Order").set_value("Failures first")
    assert not settled(app).pills
    assert choose(run).chosen.title == "ALFR, stage 2"
    titles = re.findall(
        r"(Original|stage \d): guessed", said(turned_to(app, "Methods side by side"))
    )
    assert titles == ["Original", "stage 1", "stage 2"]


def test_a_drawing_goes_through_the_stored_model(run):
    app = turned_to(visit("Reconstructions", run=run.id), "Draw a digit")
    assert "no digit yet" in said(app)
    app.session_state["own-digit"] = {"strokes": EIGHT, "turn": 1}
    bars = [bar.proto.value / 100 for bar in after_its_jobs(settled(app)).get("progress")]

    chosen = choose(run).chosen
    attacker = QUEUE.find(f"{chosen.key} {chosen.name} drawing").result
    eight, one = (attacker.ask(as_digit(strokes)) for strokes in (EIGHT, ONE))
    assert bars == pytest.approx([eight.before[0], eight.after[0]], abs=0.011)
    assert eight.before[0] > 0.5 > one.before[0]
    known = attacker.ask(np.uint8((255 * run.arrays("test")["original"][0]).round()))
    np.testing.assert_allclose(known.censored[0], chosen.arrays()["restored"][0], atol=1e-4)


def test_digits_have_no_approval_rates_on_compare(run):
    run.write_record("uncensored", run.baseline())
    table = drawn(visit("Compare", run=run.id, outcome="1"))
    assert "Outcome predicted right" in table
    assert "approval" not in table
