"""What a session keeps, what its menu lists, and what its pages ask of the queue."""

import threading
from dataclasses import replace
from urllib.parse import parse_qs

import pytest

from fairviz.data.dataset import DataSpec
from fairviz.jobs.queue import QUEUE, Job
from fairviz.pipeline.choice import choose
from fairviz.report.limits import alternatives_table
from fairviz.store.runs import Run
from fairviz.store.spec import DIGITS_DEMONSTRATION, RunSpec
from tests.samples import shared_run, small_spec, wait_until
from tests.ui.test_pages import (  # noqa: F401
    fresh_caches,
    labelled,
    no_search_for_components,
    settled,
    visit,
)


def menu(app):
    return [link.proto.label for link in app.sidebar.get("page_link")]


def ended(spec):
    run = Run.create(spec, "Ended")
    run.end("cancelled")
    return run


def test_an_out_of_date_address_undoes_no_choice_and_a_new_one_is_followed():
    app = visit("Compare", data="digits", digit="3")
    earlier = dict(app.query_params)
    labelled(app.selectbox, "Digit to hide").select(5)
    settled(app).query_params.update(earlier)
    assert labelled(settled(app).selectbox, "Digit to hide").value == 5
    assert app.query_params["digit"] == "5"
    app.query_params["digit"] = "7"
    assert labelled(settled(app).selectbox, "Digit to hide").value == 7


def test_another_run_starts_from_the_data_of_the_one_in_view():
    run = ended(RunSpec(DataSpec("digits", digit=3)))
    listed = visit("Runs", data="loans", digit="5").main.get("page_link")[0]
    app = visit("Train", **parse_qs(listed.proto.query_string))
    assert app.query_params == {"run": run.id}
    assert labelled(app.selectbox, "Digit to hide").value == 3
    app = visit("Train", run=ended(RunSpec(DataSpec("loans"))).id)
    assert labelled(app.selectbox, "Data set").value == "loans"


def test_the_menu_lists_a_results_pages_only_when_they_apply(tmp_path):
    start, more = ["Home", "Data", "Train"], ["Compare", "Papers", "Decisions", "Runs"]
    assert menu(visit("Home")) == [*start, *more, "Use a saved model"]
    assert "Topics" in menu(visit("Topics"))
    shared_run(replace(small_spec(tmp_path), method="leace", settings={}))
    results = ["Threshold", "Audit", "Reconstructions", "Download"]
    assert menu(visit("Home")) == [*start, *results, *more]
    assert "Audit" not in menu(visit("Runs", run=ended(RunSpec(DataSpec("loans"))).id))


def test_leaving_the_data_alone_has_a_verdict_from_the_same_audit(tmp_path):
    run = shared_run(replace(small_spec(tmp_path), method="leace", settings={}))
    for limit, verdict in ((0.5, "not met"), (1.0, "met")):
        alone = alternatives_table(choose(run, limit)).iloc[-1]
        assert (alone["Censor"], alone["Verdict"]) == ("Left alone", verdict)


def test_a_demonstration_is_awaited_outside_the_address():
    run = Run.create(DIGITS_DEMONSTRATION, "Held")
    app = visit("Home")
    assert app.query_params == {}
    run.end("cancelled")
    assert "was cancelled" in settled(app).warning[0].value
    assert not visit("Home").warning


@pytest.fixture
def busy_queue():
    release = threading.Event()
    job = QUEUE.submit(Job("busy", "Busy", release.wait, is_short=True))
    wait_until(lambda: job.status == "running")
    yield
    for each in QUEUE.live()[1:]:
        QUEUE.withdraw(each.key)
    release.set()
    job.ended.wait()


def test_browsing_leaves_one_audit_in_the_queue(busy_queue):
    app = visit("Data", data="digits", digit="1")
    for digit in (2, 3, 1):
        labelled(app.selectbox, "Digit to hide").select(digit)
        settled(app)
    _, audit = QUEUE.live()
    assert "digit=1" in audit.key
