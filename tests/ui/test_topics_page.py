"""The Topics page, on a few made-up reviews and with a stand-in for the sentence model."""

import json

import numpy as np
import pandas as pd
import pytest

from fairviz.data.builtin import hotels
from fairviz.data.builtin.hotels import make_hotel_reviews
from fairviz.data.dataset import DataSpec
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from fairviz.pipeline.choice import choose
from fairviz.pipeline.topics import regrouping_of
from fairviz.report.choice_report import choice_report
from fairviz.store.spec import RunSpec
from tests.samples import shared_run
from tests.tickets import count_words
from tests.ui.test_pages import after_its_jobs, drawn, labelled, said, settled, visit


@pytest.fixture(autouse=True)
def few_reviews(monkeypatch):
    count_words(monkeypatch)
    monkeypatch.setattr(hotels, "make_hotel_reviews", lambda: make_hotel_reviews(300))


def flow_of(app):
    return json.loads(app.get("plotly_chart")[0].proto.spec)["data"][0]


def test_a_run_that_releases_embeddings_has_topics_but_no_file_of_them():
    run = shared_run(RunSpec(DataSpec("hotels"), "leace"))
    app = visit("Topics", run=run.id)
    assert "Mean stars" in drawn(app)
    assert "regrouped originals" in said(app)
    assert "no verdict covers them" in said(app)
    assert not app.get("download_button")
    assert "most one-sided topics" in choice_report(choose(run), with_rows=True)

    labelled(app.slider, "Number of topics").set_value(4)
    labelled(app.selectbox, "Show for each").select(1)
    labelled(app.selectbox, "Text to follow").select(7)
    assert len(flow_of(settled(app))["node"]["label"]) == 8
    assert "Share “4 and over”" in drawn(app)
    assert run.sample()["review"][7] in said(app)


def test_a_result_that_is_noise_gets_no_topics(monkeypatch):
    run = shared_run(RunSpec(DataSpec("hotels"), "leace"))
    (run.folder / "protected-numbers.parquet").unlink()  # as in a run of an earlier format
    noise = np.random.default_rng(0).normal(size=(len(run.sample()), 48))
    monkeypatch.setattr("fairviz.pipeline.topics.censored_rows", lambda chosen, column: noise)
    app = visit("Topics", run=run.id)
    assert "too little of the texts" in said(app)
    assert not app.get("plotly_chart")
    assert drawn(app).count("<table") == 1
    assert "Share “under 4”" in drawn(app)


def test_neutral_topics_cover_every_text_in_the_page_the_file_and_the_report():
    run = shared_run(RunSpec(DataSpec("hotels"), "neutral-topics", None, {"n_topics": 6}))
    app = visit("Topics", run=run.id)
    assert sum(flow_of(app)["link"]["value"]) == 300
    labelled(app.button, "Prepare the file").click().run()
    assert after_its_jobs(app).get("download_button")

    (path,) = run.folder.glob("exports/*.csv")
    stars = make_hotel_reviews(300)["stars"].groupby(pd.read_csv(path)["review"])
    choice = choose(run)
    rows = regrouping_of(choice.chosen, "review").after.rows
    assert {row.name: row.size for row in rows} == stars.size().to_dict()
    means = {row.name: row.estimates[0].value for row in rows}
    assert means == pytest.approx(stars.mean().to_dict())

    report = choice_report(choice)
    assert all(f"<bdi>{row.words[0]}</bdi>" in report for row in rows)
    assert not any(text in report for text in run.sample()["review"])


def test_stars_can_be_cut_into_bands(tmp_path):
    make_hotel_reviews(400).to_csv(tmp_path / "reviews.csv", index=False)
    upload = Upload.add(tmp_path / "reviews.csv")
    upload.confirm(Roles((Grouping("stars"),)))
    app = visit("Data", data=upload.source)
    labelled(app.text_input, "Cut stars at").set_value("4")
    labelled(settled(app).button, "Confirm the columns").click()
    settled(app)
    assert upload.roles().protected == (Grouping("stars", (4,)),)
    labelled(app.text_input, "Cut stars at").set_value("")
    labelled(settled(app).button, "Confirm the columns").click()
    settled(app)
    assert upload.roles().protected == (Grouping("stars"),)
