"""The Compare page, and the labels of runs."""

import io
import json
import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import streamlit as st

from fairviz.data.uploads import Upload
from fairviz.evaluation.wording import VERDICT_WORDS
from fairviz.papers.suites import SUITES, suite_runs
from fairviz.pipeline.candidates import candidates
from fairviz.pipeline.choice import choose
from fairviz.report.choice_report import choice_report
from fairviz.report.comparison import distinct_titles, variant_labels, verdict_counts
from fairviz.store.runs import Run
from tests.samples import finished_run, small_spec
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


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIRVIZ_HOME", str(folder / "home"))
        spec = replace(small_spec(folder), method="leace", settings={}, threshold=0.95)
        return [finished_run(replace(spec, seed=seed)) for seed in (0, 1)]


@pytest.fixture
def runs(stored, home):
    shutil.copytree(stored[0].folder.parents[1], home)
    return [Run(home / "runs" / run.id) for run in stored]


@pytest.fixture
def downloads(monkeypatch):
    found = {}

    def offer(label, text, name, **options):
        found[name] = pd.read_csv(io.StringIO(text))

    monkeypatch.setattr(st, "download_button", offer)
    return found


def cells(app, column):
    return re.findall(rf'title="{column}[^"]*">(.*?)<', drawn(app))


def test_audit_and_the_csv_agree_on_the_uncensored_rows(runs, downloads):
    app = after_its_jobs(visit("Compare", run=runs[0].id))
    means, each = downloads["comparison.csv"], downloads["runs.csv"]
    leak = "Attacker's right guesses, in 100"
    leaks = [100 * choose(run).report.leakage for run in runs]
    assert each[leak][:2].tolist() == pytest.approx(leaks)
    assert means[leak][0] == pytest.approx(sum(leaks) / 2)
    assert (
        cells(app, "Attacker")[0] == f"{means[leak][0]:.1f} ± {means[f'{leak}: deviation'][0]:.1f}"
    )
    verdicts = [f"95 {VERDICT_WORDS[choose(run).report.verdict]}" for run in runs]
    assert each["Verdict"][:2].tolist() == verdicts
    assert cells(app, "Verdict")[0] == means["Verdict"][0]
    assert all(verdict in means["Verdict"][0] for verdict in verdicts)
    mixed = verdict_counts(pd.Series(list("bbaa")), ["met", "not met", "met", "met"])
    assert mixed == ["met (1 of 2); not met (1 of 2)", "met"]

    app = visit("Audit", run=runs[0].id)
    app.session_state["fold-The figures, and plain accuracy as papers report it"] = True
    shown = settled(app).dataframe[0].value.set_index("Attacker")["Plain accuracy before"]
    in_csv = means["Attacker's plain accuracy, in 100 (logistic regression)"][1]
    assert shown["Logistic regression"] == f"{in_csv:.1f}%"
    assert means[leak][1] == pytest.approx(100 * runs[0].baseline().audit.leakage)
    assert "Plain accuracy before" in choice_report(choose(runs[0]))


def test_compare_gives_the_run_in_view_the_figures_of_its_other_pages(runs, downloads):
    visit("Compare", run=runs[0].id, threshold="0.99")
    own, choice = downloads["runs.csv"].iloc[0], choose(runs[0], 0.99)
    assert own["Verdict"] == f"99 {VERDICT_WORDS[choice.report.verdict]}"
    assert own["Strictest limit proven, in 100"] == pytest.approx(100 * choice.strictest_met)


def test_runs_can_be_chosen_and_a_repeat_is_no_further_seed(runs):
    repeat = shutil.copytree(runs[1].folder, runs[1].folder.with_name("repeat"))
    app = visit("Compare", run=runs[0].id)
    assert cells(app, "Seeds") == ["2", "1"]
    labelled(app.multiselect, "Runs").set_value([runs[1].id, repeat.name])
    labels = ["LEACE", "LEACE, run 2", "Uncensored"]
    assert cells(settled(app), "Method") == labels
    titles = ["LEACE (seed 0)", "LEACE (seed 1)", "LEACE (seed 1), run 2"]
    assert distinct_titles(candidates([*runs, Run(repeat)])) == titles


def test_labels_name_only_what_tells_runs_apart():
    specs = [spec for _, spec in suite_runs(SUITES["stacking-small"], ["digits"], None)]
    assert variant_labels(specs) == [
        *(f"ALFR-DS (stages {number})" for number in (1, 2, 3)),
        "ALFR (adversary logistic)",
        "ALFR (adversary mlp)",
        "Autoencoder",
    ]
    assert variant_labels(specs[2:4]) == ["ALFR-DS", "ALFR"]


def test_a_limit_of_100_reads_as_none(runs):
    figures = runs[0].baseline()
    runs[0].write_record("baseline", replace(figures, audit=replace(figures.audit, gain=0.5)))
    app = visit("Compare", run=runs[0].id)
    censored, uncensored = cells(app, "Strictest")
    assert (float(censored.split()[0]) < 100, uncensored) == (True, "none")
    assert cells(app, "Outcome predicted, as AUC")
    for chart in app.get("plotly_chart"):
        assert runs[0].data().title in json.loads(chart.proto.spec)["layout"]["title"]["text"]


def test_the_answer_given_on_threshold_is_used(runs):
    runs[0].write_record("uncensored", runs[0].baseline())
    assert not cells(visit("Compare", run=runs[0].id), "Gap")
    app = visit("Compare", run=runs[0].id, outcome="1", rate="30", compared=runs[0].id)
    policy = choose(runs[0]).approving("repaid", 0.3).policy
    before, after = policy.before.gap.value, policy.after.gap.value
    assert cells(app, "Gap") == [f"{100 * after:.1f}", f"{100 * before:.1f}"]
    assert "30 people in 100" in said(app)


def test_a_report_says_that_its_run_was_cancelled(runs):
    assert "This run was" not in choice_report(choose(runs[0]))
    runs[0].update(status="cancelled")
    assert "This run was cancelled" in choice_report(choose(runs[0]))


def test_the_noise_modules_attempts_name_their_weights(tmp_path):
    spec = replace(small_spec(tmp_path), method="noise-module", use_target=True)
    run = finished_run(replace(spec, settings={"epochs": 1, "n_components": 2}))
    chart = visit("Train", run=run.id).get("plotly_chart")[-1]
    labels = [each["text"] for each in json.loads(chart.proto.spec)["layout"]["annotations"]]
    picked = f"λ = {run.model(1).censor.weight_:g}"
    names = ["λ = 0", "λ = 0.5", "λ = 1", "λ = 2"]
    assert set(labels) == {f"<b>{n}, picked</b>" if n == picked else n for n in names}


@pytest.mark.plumbing
def test_runs_with_no_outcome_are_compared_by_what_they_keep(tmp_path):
    spec = replace(small_spec(tmp_path), method="leace", settings={})
    data = replace(spec.data, roles=replace(spec.data.roles, target=None))
    Upload.add(tmp_path / "loans.csv").confirm(data.roles)
    app = visit("Compare", run=finished_run(replace(spec, data=data)).id)
    assert "Hiding against usefulness" in [each.value for each in app.subheader]
