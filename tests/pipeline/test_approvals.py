"""The favourable outcome is the user's word, and approval figures follow from it alone."""

import html
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_difference, equalized_odds_difference
from typer.testing import CliRunner

from fairviz.cli import commands
from fairviz.data.catalog import load
from fairviz.data.dataset import DataSpec
from fairviz.data.reading.roles import find_answer
from fairviz.errors import InputError
from fairviz.pipeline.choice import choose
from fairviz.pipeline.release import data_of
from fairviz.report.account import Account
from fairviz.report.choice_report import choice_report
from fairviz.report.comparison import figures_table
from fairviz.report.limits import figures_by_limit
from fairviz.store.runs import Run, list_runs
from tests.server import ROOT

pytestmark = pytest.mark.plumbing

APPROVAL_WORDS = re.compile(r"(?i)approv|impact.ratio|parity.gap|odds.gap")


def borrowers():
    """Debt decides each outcome, and men have more of it."""
    rng = np.random.default_rng(0)
    sex = rng.choice(["female", "male"], 600)
    debt = rng.normal(np.where(sex == "male", 60, 45), 10).round(2)
    outcomes = {
        "default": (debt > 60).astype(int),
        "grade": pd.cut(debt, [0, 47, 58, 200], labels=["A", "B", "C"]),
        "premium": (3 * debt + 100).round(2),
    }
    return pd.DataFrame({"sex": sex, "debt": debt, "age": rng.integers(20, 70, 600)} | outcomes)


def invoke(*words):
    return CliRunner().invoke(commands, list(map(str, words)))


def censor(folder, target, *options):
    borrowers()[["sex", "debt", "age", target]].to_csv(folder / "in.csv", index=False)
    start = ("censor", folder / "in.csv", "--protected", "sex", "--target", target)
    return invoke(*start, "--method", "leace", *options)


def rates_before(policy):
    return {group.name: group.rate for group in policy.before.groups}


def by_hand(run, rate, *, lowest_debt=True):
    """Each group's share among the rows that have the least debt, or the most."""
    rows = borrowers().iloc[data_of(run).costed_rows]
    is_approved = rows["debt"].rank(ascending=lowest_debt) <= rate * len(rows)
    return pytest.approx(is_approved.groupby(rows["sex"]).mean().to_dict(), abs=0.05)


def test_without_an_answer_nobody_is_approved_until_the_report_is_told(tmp_path):
    printed = censor(tmp_path, "default", "--json", "--report", tmp_path / "r.html")
    (run,) = list_runs()
    assert json.loads(printed.stdout)["task"]["auc"]
    choice = choose(run)
    texts = [printed.output, *Account.of(choice).lines, *figures_by_limit(choice)]
    texts += [*figures_table([("LEACE", run)]), (tmp_path / "r.html").read_text(encoding="utf-8")]
    assert not APPROVAL_WORDS.findall(" ".join(texts))

    start = ("report", run.id, "--output", tmp_path / "r.html")
    assert "needs the outcome that people want" in invoke(*start, "--rate", 0.3).output
    assert "expected “0” or “1”" in invoke(*start, "--favourable", "no").output
    assert invoke(*start, "--favourable", "0.0", "--rate", 0.3).exit_code == 0
    report = html.unescape((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert "30 people in 100 whose “default” is most likely to be “0” are approved" in report
    assert APPROVAL_WORDS.search(report)

    policy = choice.approving("0", None).policy
    assert policy.outcome == 0
    assert rates_before(policy) == by_hand(run, policy.rate)
    assert rates_before(policy)["female"] > rates_before(policy)["male"] + 0.2


def test_the_gaps_are_those_of_the_favourable_class_among_several(tmp_path):
    printed = censor(tmp_path, "grade", "--favourable", " a", "--rate", 0.4, "--json")
    figures, (run,) = json.loads(printed.stdout), list_runs()
    assert (figures["approvals"]["favourable"], figures["approvals"]["rate"]) == ("A", 0.4)
    assert rates_before(choose(run).policy) == by_hand(run, 0.4)
    rows = borrowers().iloc[data_of(run).costed_rows]
    scores = choose(run).chosen.arrays()["scores"][:, run.data().outcome_names.index("A")]
    decided = rows["grade"] == "A", scores > np.quantile(scores, 0.6)
    gaps = {"parity_gap": demographic_parity_difference, "odds_gap": equalized_odds_difference}
    for name, gap in gaps.items():
        expected = gap(*decided, sensitive_features=rows["sex"])
        assert figures["task"][name] == pytest.approx(expected, abs=0.02)
    assert "parity_gap" in figures_table([("LEACE", run)])


def test_either_end_of_an_amount_can_be_wanted(tmp_path):
    printed = censor(tmp_path, "premium", "--favourable", "LOW", "--rate", 0.2)
    (run,) = list_runs()
    assert re.search(r"20 people .*“under \d+.*impact ratio then goes from", printed.stdout)
    assert rates_before(choose(run).policy) == by_hand(run, 0.2)
    high = choose(run).approving("high", 0.3).policy
    assert rates_before(high) == by_hand(run, 0.3, lowest_debt=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--favourable", "yes"), "expected “high” or “low”"),
        (("--rate", 0.3), "needs the outcome that people want"),
        (("--favourable", "low", "--rate", 30), "from 0.01 to 0.99"),
    ],
)
def test_a_bad_answer_is_refused_before_training(tmp_path, options, message):
    printed = censor(tmp_path, "premium", *options)
    assert printed.exit_code == 2 and message in printed.output and not list_runs()


@pytest.mark.parametrize(
    ("typed", "answers", "meant"),
    [
        ("paid  OFF", ["Late", "Paid off"], "Paid off"),
        ("1", ["0,0", "1,0"], "1,0"),
        ("False", ["0", "1"], "0"),
        ("1", ["FALSE", "TRUE"], "TRUE"),
        ("1.10", ["1.1", "1.10"], "1.10"),
    ],
)
def test_an_answer_is_found_however_it_is_spelled(typed, answers, meant):
    assert find_answer(typed, "outcome", answers) == meant


def test_a_built_in_set_has_its_own_answer_if_there_is_one():
    assert load(DataSpec("loans")).favourable == "repaid"
    assert load(DataSpec("loans", favourable="Defaulted")).favourable == "defaulted"
    with pytest.raises(InputError, match="Images get no approval rates"):
        load(DataSpec("digits", favourable="3"))


def test_the_guess_that_an_earlier_format_stored_is_no_answer(home):
    shutil.copytree(ROOT / "tests/fixtures/format-2/home", home)
    folder = list_runs()[0].folder
    stored = json.loads((folder / "data.json").read_text(encoding="utf-8"))
    (folder / "data.json").write_text(json.dumps(stored | {"favourable": "repaid"}))
    choice = choose(Run(folder))
    assert not APPROVAL_WORDS.search(choice_report(choice))
    assert APPROVAL_WORDS.search(choice_report(choice.approving("repaid", None)))
