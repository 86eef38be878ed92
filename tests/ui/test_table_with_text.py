"""A table with a telling and an idle column of free text. The sentence model only counts words."""

import numpy as np
import pytest

from fairviz import progress
from fairviz.data.dataset import AS_IT_IS, MASKED, TOPIC, DataSpec
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from fairviz.jobs.experiment import execute_or_raise
from fairviz.pipeline.choice import Question, Terms, choose
from fairviz.pipeline.outlook import plan
from fairviz.report.account import Account
from fairviz.report.board.content import board
from fairviz.report.limits import limits_table, strictest_costing
from fairviz.report.metrics import headlines, sides
from fairviz.store.runs import Run
from fairviz.store.spec import RunSpec
from tests.tickets import count_words, tickets
from tests.ui.test_pages import (  # noqa: F401
    after_its_jobs,
    fresh_caches,
    labelled,
    no_search_for_components,
    said,
    visit,
)


class Watcher(progress.Observer):
    can_estimate = True

    def forgo_estimate(self):
        self.can_estimate = False


@pytest.fixture
def spec(tmp_path, monkeypatch):
    count_words(monkeypatch)
    table = tickets(300)[["ticket", "sex"]].assign(
        note=tickets(300, is_telling=False, seed=1)["ticket"],
        wait=np.random.default_rng(2).integers(1, 9, 300),
    )
    table.to_csv(tmp_path / "in.csv", index=False)
    roles = Roles((Grouping("sex"),), kinds=(("ticket", "text"), ("note", "text")))
    data = DataSpec(Upload.add(tmp_path / "in.csv").source, roles=roles)
    return RunSpec(data, "table-repair", sweep=True)


def test_each_limit_gets_the_least_change_and_a_changed_text_is_a_cost(spec, monkeypatch):
    monkeypatch.setattr("fairviz.jobs.experiment.plan", lambda *both: plan(*both)[:1])
    run = Run.create(spec, "tickets")
    with progress.watch(watcher := Watcher()):
        execute_or_raise(run)
    assert not watcher.can_estimate

    loose, strict = choose(run, 1.0), choose(run, 0.85)
    assert loose.chosen.is_left_alone
    assert loose.report.leakage > 0.95
    assert [text.treatment for text in strict.chosen.fit.texts] == [MASKED, AS_IT_IS]
    assert strict.report.verdict == "met"
    assert 3 <= strict.choices == len(run.fits()) <= 6
    _, cells, words = headlines(*sides(strict))
    assert cells.after == "66.7"
    assert 50 <= float(words.after) < 90
    assert "“ticket” is masked" in words.note
    assert Account.of(strict).caveat is None
    table = limits_table(strict).to_string()
    assert "66.7% of cells; “ticket” with" in table
    assert "aimed at" not in table
    assert strictest_costing(strict, 2).limit == 1

    content = board(strict, with_rows=True)
    assert "no cost" not in content["presets"][0]["consequence"]
    texts = content["texts"]
    first, last = (texts["versions"][texts["shown"][scene][0]] for scene in (0, -1))
    assert any(kind for _, kind in first)
    assert not any(kind for _, kind in last)
    assert board(strict, with_rows=False)["texts"] is None

    number = next(fit.number for fit in run.fits() if fit.texts[0].treatment == TOPIC)
    topic = Question.of(run).choose(Terms(0.85, point=str(number)))
    assert headlines(*sides(topic))[2].after == "0.0"
    app = after_its_jobs(visit("Reconstructions", run=run.id, point=str(number)))
    assert "“ticket” is replaced by its topic" in app.info[0].value.replace("\\", "")
    shown = [each.proto.body for each in app.get("html") if "dir=" in each.proto.body]
    assert "About my" in shown[0]
    assert any(name in shown[1] for name in topic.chosen.topics()["ticket"].unique())
    assert labelled(app.button, "Find its topic")


def test_the_hotel_reviews_start_at_a_limit_that_they_can_prove():
    app = visit("Train", data="hotels")
    assert labelled(app.slider, "Most right guesses allowed, in 100").value == 65
    assert not app.warning
