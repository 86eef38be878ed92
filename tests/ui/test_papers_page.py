"""The Papers page, on suites that are cut down to one tiny run for each data set."""

import json
import threading
from dataclasses import replace
from functools import partial

import pytest

from fairviz import progress
from fairviz.data.builtin import digits, hotels, loans
from fairviz.errors import TrainingError
from fairviz.evaluation.attackers import panel
from fairviz.jobs import experiment
from fairviz.jobs.queue import QUEUE
from fairviz.papers.suites import SUITES
from fairviz.store.runs import list_runs
from tests.cli import steps
from tests.samples import wait_until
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


def cut_down(monkeypatch, name, label, **settings):
    suite = SUITES[name]

    def entries(data):
        spec = dict(suite.entries(data))[label]
        yield label, replace(spec, settings=spec.settings | settings)

    monkeypatch.setitem(SUITES, name, replace(suite, entries=entries))


@pytest.fixture(autouse=True)
def tiny(monkeypatch, tmp_path):
    monkeypatch.setenv("FAIRVIZ_DATA", str(tmp_path / "nothing downloaded"))
    monkeypatch.setattr(hotels, "make_hotel_reviews", partial(hotels.make_hotel_reviews, 240))
    monkeypatch.setattr(loans, "make_mortgages", partial(loans.make_mortgages, 160))
    whole = digits._digits
    monkeypatch.setattr(digits, "_digits", lambda t, x, y, d: whole(t, x[::12], y[::12], d))
    cut_down(monkeypatch, "stacking-small", "ALFR-DS(3)", epochs=3, n_components=4)
    cut_down(monkeypatch, "noise-small", "Noise module", epochs=2, n_components=2, weight=1.0)
    yield
    QUEUE.forget("benchmark")


def charts(app):
    return [json.loads(each.proto.spec) for each in app.get("plotly_chart")]


def test_one_button_reruns_knobbout_beside_the_published_figures():
    app = visit("Papers")
    assert "0.93 ± 0.02" in drawn(app)
    assert "**It " not in said(app)
    assert said(app).count("Once the experiment above has run") == 3
    labelled(app.button, "Rerun the experiment").click()
    text = said(after_its_jobs(settled(app)))
    assert "All 2 runs are finished" in text
    assert "This is a small run" in text
    assert "Once the experiment above has run" not in text
    assert "there is no run of ALFR (LR) yet" in text
    for run in list_runs():
        audit = run.fits()[0].test.audit
        assert f"our audit gets {audit.leakage:.1%}" in text
        assert f'"MLP, ours">{audit.by_adversary()["Neural network"].accuracy:.3f}<' in drawn(app)
    stages = [note["text"] for note in charts(app)[0]["layout"]["annotations"]]
    assert stages == [f"Stage {number} of 3" for number in (1, 2, 3)]
    assert "Ours, uncensored" in app.table[0].value

    full = visit("Papers", size="full")
    assert "It takes 117 runs" in said(full)
    assert not charts(full)

    older = list_runs()[0]
    header = older.record("run", dict)
    older.write_record("run", header | {"versions": {"fairviz": "0"}})
    assert "1 of 2 runs are finished. Below are 1 from an earlier" in said(settled(app))
    assert len(charts(app)) == 4


def test_what_the_command_stored_is_shown(monkeypatch):
    monkeypatch.setattr(panel, "RandomForestClassifier", partial(panel.RandomForestClassifier, 3))
    steps.run("benchmark noise-small")
    app = after_its_jobs(visit("Papers", paper="cerrato"))
    assert not app.button
    (run,) = list_runs()
    figures, (attribute, target, weights) = run.fits()[0].test, charts(app)
    assert [trace["name"] for trace in target["data"]] == list(figures.task.by_classifier)
    majority, uncensored = attribute["layout"]["shapes"]
    assert majority["x0"] == figures.audit.majority
    assert uncensored["x0"] > 0.7
    assert "income" in weights["data"][0]["y"]


def test_a_failure_is_named_and_can_be_tried_again(monkeypatch):
    def diverge(*arguments):
        raise TrainingError("It diverged.")

    monkeypatch.setattr(experiment, "carry_out", diverge)
    app = visit("Papers", paper="cerrato")
    labelled(app.button, "Rerun the experiment").click()
    assert "Noise module, seed 0: It diverged." in said(after_its_jobs(settled(app)))
    assert labelled(app.button, "Rerun the experiment")


def test_a_second_press_starts_nothing_and_cancelling_ends_it_all(monkeypatch):
    has_begun = threading.Event()

    def go_on(*arguments):
        has_begun.set()
        wait_until(lambda: progress.report(0.5))

    monkeypatch.setattr(experiment, "carry_out", go_on)
    first, second = visit("Papers"), visit("Papers")
    for app in (first, second):
        labelled(app.button, "Rerun the experiment").click()
        settled(app)
    assert has_begun.wait(60)
    labelled(second.button, "Cancel").click()
    assert "Cancelled." in said(after_its_jobs(settled(second)))
    assert [run.state.status for run in list_runs()] == ["cancelled"]
