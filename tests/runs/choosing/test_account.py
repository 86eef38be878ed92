import re
from types import SimpleNamespace

import pytest

from fairviz.evaluation.contests import Contest
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import TaskFigures
from fairviz.runs.choosing.account import Account
from fairviz.runs.results import Figures


def figures(leakage, kept, accuracy, auc):
    contest = Contest("Trees", 6000, True, 0.5, "sex", ["f", "m"], [1000 * leakage] * 2, [1000] * 2)
    report = AuditReport([contest], 2000, 0.5, threshold=0.64)
    return Figures(audit=report, kept=kept, task=TaskFigures(accuracy, auc, 0.7))


def account(kept=0.8, accuracy=0.83, auc=0.85):
    after, data = (
        figures(0.58, kept, accuracy, auc),
        SimpleNamespace(attribute="sex", target="pay", text_columns=[]),
    )
    return Account(after.audit, data, figures(0.86, 1, 0.85, 0.9), after)


def test_a_verdict_comes_with_the_leak_before_and_the_cost():
    assert account().cost == (
        "Before censoring, the attacker got 86. Pay is predicted right 83 times in 100, down from "
        "85. 80% of the data's detail is kept."
    )
    assert (account().losses, account().advice) == ([], None)


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"kept": 0.006}, "only 0.6% of its detail"),
        ({"accuracy": 0.7}, "no better than by always giving the commonest answer"),
        ({"auc": 0.6}, "falls from 0.90 to 0.60"),
    ],
)
def test_a_met_limit_does_not_hide_a_loss(change, warning):
    assert account(**change).report.verdict == "met"
    (loss,) = account(**change).losses
    assert warning in loss


def test_the_room_for_a_gap_rests_on_the_upper_bound():
    gap = int(re.search(r"\d+", account().room)[0])
    assert gap >= 200 * account().report.upper - 100 > 19
