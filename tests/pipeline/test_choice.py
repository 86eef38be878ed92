"""One fit's slider, the decisions that are read from it, and their reports."""

import html
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from fairviz.cli import commands
from fairviz.data.builtin.loans import make_loans
from fairviz.data.dataset import DataSpec
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from fairviz.evaluation.verdict import MET
from fairviz.jobs.experiment import execute_or_raise
from fairviz.pipeline.choice import Question, Terms, choose
from fairviz.pipeline.download import Export
from fairviz.pipeline.release import data_of
from fairviz.report.account import Account
from fairviz.report.choice_report import choice_report
from fairviz.report.limits import limits_table, loosest_with_ratio, strictest_costing
from fairviz.report.metrics import ACCURACY, sides
from fairviz.report.trade_off import Places
from fairviz.store.figures import LIMITS
from fairviz.store.runs import Run
from fairviz.store.spec import Form, RunSpec
from tests.outsider import outside_leak
from tests.samples import HOSTILE, shared_run, small_spec


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """Loans that were granted for long hours, so that approvals differ by sex."""
    folder, table = tmp_path_factory.mktemp("slider"), make_loans(2000)
    merit = table["hours per week"] + table["credit score"] / 10
    table = table.assign(repayment=np.where(merit > merit.median(), "yes", "no"))
    table.to_csv(folder / "loans.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIRVIZ_HOME", str(folder / "home"))
        roles = Roles((Grouping("sex"),), "repayment", favourable="yes")
        data = DataSpec(Upload.add(folder / "loans.csv").source, roles=roles)
        spec = RunSpec(data, "table-repair", use_target=True, sweep=True)
        run = Run.create(spec, "Slider")
        execute_or_raise(run, fits=[spec, replace(spec, method="drop-proxies", threshold=0.7)])
    return run


@pytest.fixture
def run(traced, home):
    """A copy, since a run remembers the files that were made from it."""
    shutil.copytree(traced.folder.parents[1], home)
    return Run(home / "runs" / traced.id)


def test_every_position_has_its_own_figures_and_the_loosest_changes_nothing(run, tmp_path):
    choices = [choose(run).at(limit) for limit in (0.66, 0.72, 0.78, 0.84, 1.0)]
    assert (np.diff([each.report.leakage for each in choices]) > 0.02).all()
    assert (np.diff([each.after.changes.cells for each in choices]) < 0).all()
    assert choices[-1].chosen.title == "Left alone"
    assert choices[-1].report.leakage == run.baseline().audit.leakage > 0.8
    # The baseline is read from the same slider, so only the file itself can confirm them both.
    Export.of(choices[-1].chosen).write(tmp_path / "out.csv")
    written, loans = pd.read_csv(tmp_path / "out.csv"), make_loans(2000)
    pd.testing.assert_frame_equal(written, loans.drop(columns=["sex", "repayment"]))
    assert choices[-1].report.leakage == pytest.approx(
        outside_leak(written, loans["sex"]), abs=0.02
    )
    assert choose(run, 0.5).report.verdict != MET


def test_the_file_at_a_position_holds_the_very_rows_that_were_measured_and_shown(run, tmp_path):
    choice, test = choose(run, 0.75), data_of(run).split.test
    assert Export.of(choice.chosen).write(tmp_path / "out.csv").audit is None
    written, loans = pd.read_csv(tmp_path / "out.csv"), make_loans(2000)
    changed = (written != loans[list(written)]).to_numpy().mean()
    assert changed == pytest.approx(choice.after.changes.cells, abs=1e-9)
    assert (written.iloc[test].to_numpy() == choice.chosen.sample().to_numpy()).all()
    assert choice.report.leakage - 0.05 < outside_leak(written, loans["sex"]) < 0.75
    assert not Export.of(choice.chosen).cautions_on_others()
    assert Export.of(choose(run, 0.8).chosen).cautions_on_others()


def test_a_column_that_is_added_makes_a_new_release_with_its_own_audit(run, tmp_path):
    choice = choose(run, 0.66)
    export = Export(choice.chosen, Form(with_target=True, is_shuffled=False))
    assert export.is_new_release
    assert export.write(tmp_path / "out.csv").audit.leakage > choice.report.leakage + 0.03


def test_the_question_can_be_asked_backwards(run):
    choice = choose(run)
    assert choice.policy.before.ratio.value < 0.6
    limit = loosest_with_ratio(choice, 0.7).limit

    def lowest(at):
        return min(each.after.ratio.lower for each in (at.policy, at.policy.by_prediction()))

    looser = [choice.at(each) for each in LIMITS if each > limit]
    assert lowest(choice.at(limit)) >= 0.7 > max(map(lowest, looser))
    before, after = map(ACCURACY.value, sides(choice.at(strictest_costing(choice, 2).limit)))
    assert before - after <= 0.02
    assert strictest_costing(choice, -50).limit is None


def test_the_report_says_what_the_screen_said(run):
    choice = Question.of(run).choose(Terms(0.8, "drop-proxies"))
    report = html.unescape(choice_report(choice))
    for part in (Account.of(choice).headline, "narrowed to Drop proxies", "Table repair, at"):
        assert part in report
    assert re.search(r">occupation</td>.*?>dropped<", report)
    first_met = next(limit for limit in LIMITS if choice.at(limit).report.verdict == MET)
    assert limits_table(choice)["Limit"][0] == f"{first_met * 100:g}"


def test_the_report_and_the_list_of_runs_need_no_app(run, tmp_path):
    assert run.id in CliRunner().invoke(commands, ["runs"]).stdout
    line = ["report", "Slider", "--threshold", "0.8", "--output", str(tmp_path / "r.html")]
    assert CliRunner().invoke(commands, line).exit_code == 0
    written = html.unescape((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert Account.of(choose(run, 0.8)).headline in written


def test_other_runs_count_only_when_they_are_named(tmp_path):
    spec = small_spec(tmp_path)
    first = shared_run(replace(spec, method="leace", settings={}))
    before = choose(first, 0.9).report
    second = shared_run(spec)
    assert choose(first, 0.9).report == before
    widened = Question.of(first, [second]).choose(Terms(0.9, "alfr-ds"))
    assert (widened.chosen.run.id, widened.choices) == (second.id, 2)


def test_nothing_is_picked_that_doing_nothing_beats(run):
    question = Question.of(run)
    dropped = question.pool[1]
    useless = replace(dropped, fit=replace(dropped.fit, test=run.baseline()))
    choice = replace(question, pool=[question.pool[0], useless]).choose(Terms(0.7, "drop-proxies"))
    assert "hides next to nothing" in Account.of(choice).warnings[0]
    assert Account.of(choice).advice is None
    hidden = replace(question, baseline=choose(run, 0.5).after, pool=[question.pool[0], useless])
    worse = hidden.choose(Terms(0.7, "drop-proxies"))
    assert "Doing nothing is better" in Account.of(worse).warnings[0]
    assert Places.of(choice).picked is None
    assert choice.among("all").chosen.fit.method == "table-repair"


@pytest.mark.plumbing
@pytest.mark.parametrize("method", ["certified-cells", "vfae"])
def test_the_report_stands_alone_and_keeps_text_as_text(tmp_path, method):
    spec = replace(small_spec(tmp_path, hostile=True), method=method, use_target=True)
    run = shared_run(replace(spec, settings={"epochs": 20}), HOSTILE)
    choice = Question.of(run).choose(Terms(0.52, outcome=1, rate=0.4))
    assert re.match("The limit of 52 in 100 is not (met|proven):", Account.of(choice).headline)
    assert "The strictest limit that this run meets" in Account.of(choice).advice
    assert choice.policy.after.lowest.rate <= 0.4 <= choice.policy.after.highest.rate

    report = choice_report(choice)
    assert not re.search(r"<(img|link|b)\b|url\(", report)
    assert report.count("<script") == 2
    assert "&lt;img" in report
    for part in ("Boosted trees", "does not promise", "<svg", "torch 2.", "epochs = 20"):
        assert part in report
    is_certified = method == "certified-cells"
    assert ("Certificate:" in report) == is_certified == (choice.policy.flips is None)


def test_changing_nothing_is_not_green_while_approvals_are_uneven(run):
    untouched, hidden = Account.of(choose(run, 1.0)), Account.of(choose(run, 0.7))
    assert (untouched.report.verdict, untouched.tone, hidden.tone) == (MET, None, MET)
    assert "Nothing is changed, and the impact ratio stays 0." in untouched.verdict_line
