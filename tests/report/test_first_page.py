"""The report's first page answers, and recommends only what the run's figures bear out."""

import shutil

import pytest

from fairviz.evaluation.verdict import MET
from fairviz.pipeline.choice import Choice, Question, Terms, choose
from fairviz.report.account import Account
from fairviz.report.bars import Bar, BarChart
from fairviz.report.board.people import moves
from fairviz.report.choice_report import choice_report
from fairviz.report.limits import loosest_with_ratio, strictest_costing
from fairviz.report.recommendation import recommend
from fairviz.store.figures import LIMITS
from fairviz.store.runs import find_run
from tests.report.reading import first_page
from tests.server import ROOT


@pytest.fixture
def choice(home):
    shutil.copytree(ROOT / "tests/fixtures/format-2/home", home)
    return Question.of(find_run("A slider")).choose(Terms(0.75, outcome=1))


def test_it_answers_in_about_400_words(choice):
    shown = first_page(choice_report(choice))
    assert 200 < len(shown.split()) <= 420
    move = moves(choice.policy)[0]
    for part in (
        "The limit of 75 in 100 is met",
        "which showed most through “occupation”",
        "{} gain and {} lose, of {}".format(*move.counts, move.after.rows),
        "We would pick a limit of 75",
        "does not say that the data is anonymous, or that a decision is fair or lawful",
    ):
        assert part in shown


def test_a_missed_limit_leads_to_the_nearest_that_is_met(choice):
    missed = choice.at(0.51)
    found = recommend(missed)
    assert (found.serves_aim, found.choice.threshold) == (False, missed.strictest_met)
    shown = first_page(choice_report(missed))
    assert Account.of(missed).verdict_line in shown
    assert (
        f"No limit surely serves this aim, but {missed.strictest_met * 100:g} comes nearest"
        in shown
    )
    assert "The rest of this page is about the limit of 51." in shown


def test_a_cost_is_an_aim(choice):
    assert recommend(choice, max_cost=2).choice.threshold == strictest_costing(choice, 2).limit
    assert recommend(choice, max_cost=-50).title == "No limit serves this aim"


def test_a_ratio_is_an_aim_and_a_stricter_limit_still_holds(choice):
    met = [each for each in map(choice.at, LIMITS) if each.report.verdict == MET]
    best = max(each.policy.after.ratio.value for each in met)
    sure = max(
        min(each.policy.after.ratio.lower, each.policy.by_prediction().after.ratio.lower)
        for each in met
    )
    limit = loosest_with_ratio(choice, sure).limit
    assert limit < 1
    shown = first_page(choice_report(choice.at(1.0), min_ratio=sure))
    assert f"We would pick a limit of {limit * 100:g}" in shown
    assert not recommend(choice.at(1.0), min_ratio=best).serves_aim

    both = recommend(choice, min_ratio=0.1)
    assert both.choice.threshold == 0.75
    assert "For the ratio alone, 100 would do." in both.reasons

    beyond = recommend(choice, min_ratio=best + 0.001)
    assert (beyond.serves_aim, beyond.choice.policy.after.ratio.value) == (False, best)


def test_a_limit_that_loses_the_outcome_is_never_picked(choice, monkeypatch):
    monkeypatch.setattr(Choice, "loses_outcome", property(lambda each: each.threshold < 0.78))
    found = recommend(choice)
    assert (found.serves_aim, found.choice.threshold) == (False, 0.78)
    assert found.reasons[0] == "We cannot recommend 75, since the outcome is lost."
    found = recommend(choice, max_cost=50)
    assert found.choice is None
    assert found.reasons[-1].endswith("the outcome is lost.")


def test_warnings_and_an_unfinished_run_are_never_folded(choice, monkeypatch):
    monkeypatch.setattr(Account, "warnings", ["Most of the <data> is lost."])
    choice.question.run.end("cancelled")
    shown = first_page(choice_report(choose(find_run("A slider"), 0.75)))
    assert "Most of the <data> is lost." in shown
    assert "This run was cancelled" in shown


def test_of_many_groups_those_that_fare_best_and_worst_are_drawn():
    chart = BarChart.of_shares("", [Bar(str(n), n / 20, "") for n in range(10)])
    assert ([bar.name for bar in chart.bars], chart.n_left_out) == (list("012789"), 4)
    assert (chart.high, chart.place(0.45)) == (0.5, 90)
