import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from fairviz.evaluation.contests import Contest
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import TaskFigures
from fairviz.evaluation.wording import range_in_100
from fairviz.report.account import Account
from fairviz.report.metrics import Side, headlines
from fairviz.store.figures import Figures


def figures(leakage, kept, accuracy, auc):
    contest = Contest("Trees", 6000, True, 0.5, "sex", ["f", "m"], [1000 * leakage] * 2, [1000] * 2)
    report = AuditReport([contest], 2000, 0.5, threshold=0.64)
    return Figures(audit=report, kept=kept, task=TaskFigures(accuracy, auc, 0.7))


def account(kept=0.8, accuracy=0.83, auc=0.85):
    after, data = (
        figures(0.58, kept, accuracy, auc),
        SimpleNamespace(attribute="sex", target="pay", text_columns=[], kind="table"),
    )
    before = Side(data, figures(0.86, 1, 0.85, 0.9), is_censored=False)
    return Account(before, Side(data, after, is_censored=True))


def judged_by(account, report):
    figures = replace(account.after.figures, audit=report)
    return replace(account, after=replace(account.after, figures=figures))


def test_a_verdict_comes_with_the_leak_before_and_the_cost():
    assert account().cost == (
        "Before censoring, the attacker got 86.0. Pay is predicted right 83.0 times in 100, down "
        "from 85.0. 80.0% of the data's detail is kept."
    )
    assert (account().losses, account().advice) == ([], None)


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"kept": 0.006}, "only 0.6% of its detail"),
        ({"accuracy": 0.7}, "no better than by always giving the commonest answer"),
        ({"auc": 0.6}, "falls from 0.900 to 0.600"),
    ],
)
def test_a_met_limit_does_not_hide_a_loss(change, warning):
    assert account(**change).report.verdict == "met"
    (loss,) = account(**change).losses
    assert warning in loss


def test_the_room_for_a_gap_rests_on_the_upper_bound():
    gap = int(re.search(r"\d+", account().room)[0])
    assert gap >= 200 * account().report.upper - 100 > 19


@pytest.mark.parametrize("attribute", ["sex", "marital status", "whether a digit is an 8"])
@pytest.mark.parametrize(
    ("limit", "start"),
    [
        (0.645, "The limit of 64.5 in 100 is met: "),
        (0.59, "The limit of 59 in 100 is not proven: "),
        (0.52, "The limit of 52 in 100 is not met: "),
        (None, "Attackers guess "),
    ],
)
def test_a_verdict_is_one_short_line_with_the_evidence_apart(attribute, limit, start):
    found = judged_by(account(), account().report.at(limit))
    found.data.attribute = attribute
    line, details = found.verdict_line, " ".join(found.verdict_details)
    assert line.startswith(start)
    assert "right 58.0 times" in line
    assert len(line.split()) <= 20
    for part in (attribute, range_in_100(found.report), "tested on 2,000", found.cost):
        assert part in details
    assert ("rows instead of 2,000" in details) == (limit == 0.59)


def test_with_more_than_two_groups_a_coin_gets_its_reason():
    two = account()
    easier = replace(two.report.best, groups=["f", "x"], hits=[590, 590])
    three = judged_by(two, two.report.including([easier]))
    assert "the easiest two groups apart 59.0 times, a coin 50" in three.verdict_line
    assert "“f” and “x”" in " ".join(three.verdict_details)
    assert "two groups easiest to tell apart" in three.headline
    assert "easiest" not in two.verdict_line + two.headline


def test_cards_and_sentences_round_alike():
    found = account(kept=0.7946, accuracy=0.7946)
    shown = [card.after for card in headlines(found.before, found.after)]
    assert shown == ["58.0", "79.5", "79.5"]
    assert "right 79.5 times" in found.cost
    assert "79.5% of the data's detail" in found.cost
