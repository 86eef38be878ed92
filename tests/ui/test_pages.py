"""Every page, drawn without a browser."""

import re
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import pytest
import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from fairviz import ThresholdWarning
from fairviz.censors.registry import METHODS
from fairviz.data.builtin import loans
from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import prepare
from fairviz.data.uploads import Upload
from fairviz.jobs.experiment import execute
from fairviz.jobs.queue import QUEUE, cancel_run, start_run
from fairviz.pipeline.choice import choose
from fairviz.pipeline.fit import build_censor
from fairviz.pipeline.outlook import find_proxies
from fairviz.report.account import Account
from fairviz.store.runs import Run, list_runs
from fairviz.store.spec import RunSpec
from tests.data.reading.test_people import visits, word
from tests.samples import admissions, few_digits, shared_run, small_spec, wait_until
from tests.server import ROOT

PAGES = ["Home", *sorted(path.stem for path in ROOT.glob("pages/*.py"))]
RESULT_PAGES = ["Train", "Threshold", "Audit", "Reconstructions", "Topics", "Download"]


@pytest.fixture(autouse=True)
def fresh_caches():
    st.cache_resource.clear()


@pytest.fixture(autouse=True)
def no_search_for_components(monkeypatch):
    """Each visit would read every installed package's metadata."""
    monkeypatch.setattr(BidiComponentManager, "discover_and_register_components", Mock())


def visit(name, **address):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=200)
    if name != "Home":
        app.switch_page(f"pages/{name}.py")
    app.query_params.update(address)
    return settled(app)


def settled(app):
    app.run()
    assert not app.exception, app.exception
    return app


def after_its_jobs(app):
    while QUEUE.live():
        wait_until(lambda: not QUEUE.live())
        settled(app)
    return settled(app)


def drawn(app):
    """The parts that the reports draw too."""
    return " ".join(each.proto.body for each in app.get("html"))


def on_the_board(app):
    """What the slider's script is given to draw."""
    mounted = (each.proto for each in app.get("bidi_component"))
    return " ".join(each.json for each in mounted if each.component_name == "fairviz_board")


def said(app):
    kinds = ("markdown", "caption", "info", "success", "warning", "error", "subheader", "text")
    return " ".join(each.value for kind in kinds for each in getattr(app, kind)).replace("\\", "")


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


WITH_NO_RUNS = {
    "Home": "None yet",
    "Train": "can prove a limit of about",
    "Threshold": "Nothing has been trained yet",
    "Compare": "No finished runs on this data yet",
    "Papers": "It takes 12 runs",
    "Download": "nothing to download yet",
    "Decisions": "Add a file with a row for each person",
}


@pytest.mark.parametrize("name", [name for name in PAGES if name != "Data"])
def test_with_no_runs_a_page_says_what_to_do(name):
    app = visit(name, data="loans")
    assert not app.error
    assert WITH_NO_RUNS.get(name, "There are no runs yet") in said(app)


def test_a_link_to_a_deleted_run_shows_no_other_verdict(tmp_path):
    shared_run(small_spec(tmp_path))
    assert "no longer exists" in said(visit("Audit", run="gone"))


@pytest.mark.parametrize("name", RESULT_PAGES)
def test_a_failed_run_shows_its_cause(name):
    run = Run.create(RunSpec(DataSpec("loans")), "Doomed")
    run.end("failed", error="The disk is full.")
    assert "The disk is full." in said(visit(name, run=run.id))


@pytest.mark.parametrize("name", PAGES)
def test_a_damaged_run_breaks_no_page(name, tmp_path):
    run = Run.create(RunSpec(DataSpec("loans")), "Damaged")
    (run.folder / "run.json").write_text("[")
    app = visit(name, run=run.id, data="imdb" if name == "Data" else "loans", reviews="200")
    assert ("run.json" in said(app)) == (name in RESULT_PAGES)


def test_a_missing_download_is_offered(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIZ_DATA", str(tmp_path))
    assert labelled(visit("Data", data="adult").button, "Download")


def test_the_data_page_ranks_the_planted_proxies(monkeypatch):
    monkeypatch.setattr(loans, "make_loans", partial(loans.make_loans, 1000))
    text = said(after_its_jobs(visit("Data", data="loans")))
    assert "guesses sex right" in text
    assert any(
        f"From “{name}” alone" in text
        for name in ("hours per week", "occupation", "career break months")
    )


@pytest.mark.data
def test_a_proxy_is_measured_on_every_row_and_given_a_range():
    data = prepare(DataSpec("german", ("age",)))
    sex = next(proxy.alone for proxy in find_proxies(data) if proxy.name == "sex")
    assert sex.rows == 1000
    assert sex.lower < 0.65 < sex.upper < 0.72


@pytest.mark.parametrize("method", [key for key, each in METHODS.items() if not each.returns_text])
def test_every_method_trains_from_the_train_page_and_opens_on_the_others(method, tmp_path):
    source = small_spec(tmp_path).data.source
    app = visit("Train", data=source)
    labelled(app.selectbox, "Method").set_value(method)
    settled(app)
    if "epochs" in METHODS[method].settings:
        app.number_input(key=f"{method}-epochs").set_value(1 if method == "alfr-ds" else 3)
    labelled(app.button, "Start").click()
    settled(app)
    wait_until(lambda: not QUEUE.live())
    (run,) = list_runs()
    assert (run.spec.method, run.state.status, run.state.error) == (method, "done", None)
    assert bool(run.history()["epochs"]) == (method not in ("leace", "drop-proxies"))
    for name in [*RESULT_PAGES, "Compare"]:
        app = after_its_jobs(visit(name, run=run.id, data=source))
        text = said(app)
        assert (name == "Threshold") == ("Before censoring" in on_the_board(app))
        if name not in ("Threshold", "Topics", "Compare"):
            assert Account.of(choose(run)).verdict_line in text.replace("\u2060", "")
            assert "Before censoring" in text
        shows_module = "noise module learned" in text and "pressure to hide was λ" in text
        assert shows_module == (method == "noise-module" and name == "Audit")


def test_a_censors_doubts_about_its_validation_rows_reach_nobody(tmp_path, recwarn):
    spec = small_spec(tmp_path)
    data = prepare(spec.data)
    with pytest.warns(ThresholdWarning, match="leaked least"):
        build_censor(spec).fit(data.features, sensitive_features=data.groups.index)
    run = shared_run(spec)
    assert not [each for each in recwarn if each.category is ThresholdWarning]
    assert "leaked least" not in said(visit("Train", run=run.id))


def test_a_table_gets_the_least_change_and_its_changed_cells_are_marked(tmp_path):
    app = visit("Train", data=small_spec(tmp_path).data.source)
    assert labelled(app.selectbox, "Method").value == "least-change"
    assert "So we start at 74 and not at 60" in said(app)
    assert labelled(app.slider, "Most right guesses").value == 74
    labelled(app.slider, "Most right guesses").set_value(60)
    assert "too few to prove a limit of 60" in said(settled(app))
    run = shared_run(replace(small_spec(tmp_path), method="table-repair", settings={}))
    app = visit("Reconstructions", run=run.id)
    shown, changes = app.dataframe[0].value, choose(run).chosen.figures.changes
    marked = {name for name, cells in shown.items() if cells.str.contains("→").any()}
    assert set() < marked <= {name for name, share in changes.columns.items() if share}
    assert "no longer a fact about that person" in said(app)


def test_compare_queues_each_seed_once(tmp_path):
    app = visit("Compare", data=small_spec(tmp_path).data.source)
    for _ in range(2):
        labelled(app.multiselect, "Methods").set_value(["leace"])
        labelled(app.slider, "Seeds").set_value(2)
        labelled(app.button, "Queue").click()
        settled(app)
        wait_until(lambda: not QUEUE.live())
    assert len(list_runs()) == 2
    cells = re.findall(r'title="(?:Method|Seeds)">(.*?)<', drawn(after_its_jobs(settled(app))))
    assert cells == ["LEACE", "2", "Uncensored", "1"]
    assert "right guesses, in 100" in drawn(app)


def test_a_thorough_audit_shows_the_four_classifiers(tmp_path):
    run = shared_run(replace(small_spec(tmp_path), thorough=True))
    table = next(f.value for f in visit("Audit", run=run.id).dataframe if "Classifier" in f.value)
    assert list(table["Classifier"][:4]) == [
        "Logistic regression",
        "Random forest",
        "RBF SVM",
        "Decision tree",
    ]
    assert list(table)[1:] == ["Guessing sex", "Predicting repayment"]


def test_umap_is_drawn_on_request_and_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling takes far longer than a few rows do
    run = shared_run(small_spec(tmp_path, inputs=["occupation", "region"]))  # most are equal
    app = visit("Audit", run=run.id)
    assert not run.has("points/1-umaps.safetensors")
    labelled(app.segmented_control, "Kind of map").set_value("UMAP")
    charts = after_its_jobs(settled(app)).get("plotly_chart")
    assert sum("UMAP direction 1" in chart.proto.spec for chart in charts) == 2
    assert run.arrays("points/1-umaps")["both"].shape == (2, 60, 2)


def test_runs_can_be_renamed_and_deleted():
    run = Run.create(RunSpec(DataSpec("loans")), "Old")
    run.end("cancelled")
    app = visit("Runs")
    app.text_input[0].set_value("  ")
    labelled(app.button, "Save").click()
    assert "cannot be blank" in said(settled(app))
    assert "Delete “Old" in said(app)
    app.text_input[0].set_value("New")
    labelled(app.button, "Save").click()
    labelled(settled(app).button, "Delete").click()
    assert run.name == "New"
    assert "no runs yet" in said(settled(app))


def test_a_double_click_queues_one_run_and_no_other_link_opens_it(tmp_path):
    spec = replace(small_spec(tmp_path), settings={"epochs": 10**6})
    run = start_run(spec)
    try:
        assert start_run(spec).id == run.id
        assert not visit("Train", data="loans").header
        app = visit("Train", run="gone", data="loans")
        assert "no longer exists" in said(app)
        assert not app.header
    finally:
        cancel_run(run)
        wait_until(lambda: not QUEUE.live())


def test_an_invalid_field_blocks_the_start():
    app = visit("Train", data="loans")
    app.number_input(key="table-repair-epochs").set_value(0)
    assert "Passes over the data" in settled(app).error[0].value
    assert not [button for button in app.button if button.label == "Start"]


def test_decisions_in_a_file_are_checked(tmp_path):
    admissions().to_csv(tmp_path / "admissions.csv", index=False)
    app = visit("Decisions", data=Upload.add(tmp_path / "admissions.csv").source)
    labelled(app.multiselect, "Columns that hold the groups").set_value(["sex"])
    labelled(app.selectbox, "Which value means yes").select("yes")
    assert "at least 0.8 is not met" in said(settled(app))
    assert "16.0%" in drawn(app)


def test_images_can_be_explored_guessed_at_and_compared(monkeypatch):
    few_digits(monkeypatch)
    spec = RunSpec(DataSpec("digits"), "latent-flow", 0.8, {"epochs": 2, "n_components": 6})
    run = Run.create(replace(spec, sweep=True), "Flow")
    execute(run, fits=[run.spec, replace(spec, method="autoencoder", threshold=None)])
    app = after_its_jobs(visit("Reconstructions", run=run.id))
    assert "What the 8s became" in said(app)
    opened, groups = app.pills[0].value, run.arrays("test")["groups"]
    assert run.data().group_names[groups[opened]] == "8s"
    clicked = int((groups != groups[opened]).argmax())
    app.pills[0].set_value(clicked)
    assert settled(app).pills[0].value == clicked
    monkeypatch.setattr("fairviz.ui.views.images.gallery._typical", lambda _, rows, __: rows[-1])
    assert settled(app).pills[0].value == clicked
    labelled(app.segmented_control, "Order").set_value("Failures first")
    confidence = run.arrays(f"points/{choose(run).chosen.name}-findings")["after"]
    surest = confidence[run.arrays("test")["groups"][: len(confidence)] == 0, 0].max()
    assert f"is **{surest:.0%}** sure after" in said(settled(app))

    labelled(app.segmented_control, "View").set_value("Blind test")
    labelled(settled(app).button, "Show the answer").click()
    assert settled(app).metric[0].value == "12 of 24"
    groups = run.arrays("test")["groups"][: len(confidence)]
    score = sum((confidence[groups == n].argmax(axis=1) == n).mean() for n in (0, 1)) / 2
    assert f"test images it guesses right {100 * score:.1f} times" in said(app)
    labelled(app.segmented_control, "View").set_value("Methods side by side")
    leak = run.fit(2).test.audit.leakage
    assert re.search(rf"Autoencoder[^:]*: guessed {leak * 100:.1f}", said(settled(app)))


def confirmed(app, upload):
    labelled(app.button, "Confirm the columns").click()
    settled(app)
    return upload.roles()


def test_people_are_proposed_and_can_be_declined(tmp_path):
    for name, is_declined in (("a.csv", False), ("b.csv", True)):
        visits(x=word).to_csv(tmp_path / name, index=False)
        upload = Upload.add(tmp_path / name)
        app = visit("Data", data=upload.source)
        labelled(app.multiselect, "Columns to hide").set_value(["sex"])
        assert labelled(settled(app).selectbox, "Keep rows together by").value == "x"
        if is_declined:
            labelled(app.multiselect, "Columns that name people").set_value([])
        roles = confirmed(settled(app), upload)
        expected = ("category", None) if is_declined else ("identifier", "x")
        assert (dict(roles.kinds)["x"], roles.split_by) == expected
        assert confirmed(app, upload) == roles
