import re
from dataclasses import replace

import pytest
from fairviz.runs.release.report import decision_report

from fairviz.evaluation.contests import Contest
from fairviz.evaluation.report import AuditReport
from fairviz.runs.choosing.decision import Decision
from fairviz.runs.choosing.trade_off import Candidate, candidates, frontier, pick
from fairviz.runs.results import Figures, Point
from tests.samples import HOSTILE, finished_run, small_spec


def candidate(kept, validation, test=0.5, choices=3):
    def figures(leakage):
        hits = [round(5000 * leakage)] * 2
        contest = Contest("Trees", 9000, True, 0.5, "sex", ["f", "m"], hits, [5000, 5000])
        return Figures(AuditReport([contest], 10_000, 0.5), kept, None)

    return Candidate(None, Point(1, "alfr", "Result", figures(validation), figures(test)), choices)


def test_picks_on_validation_rows_alone():
    pool = [candidate(0.3, 0.52, test=0.9), candidate(0.6, 0.58), candidate(0.9, 0.7, test=0.5)]
    picks = [pool.index(pick(pool, limit, aim="detail")) for limit in (0.5, 0.55, 0.585, 0.6, 0.8)]
    assert picks == [0, 0, 0, 1, 2]
    assert pool[0].test_report(0.55).verdict == "not met"


def test_more_choices_widen_the_test_bounds():
    verdicts = [candidate(1, 0.5, 0.58, n).test_report(0.6).verdict for n in (1, 20)]
    assert verdicts == ["met", "inconclusive"]


def test_the_frontier():
    assert frontier([(0.5, 0.2), (0.6, 0.1), (0.7, 0.9), (0.7, 0.8)]) == [True, False, True, False]


@pytest.mark.parametrize("method", ["certified-cells", "vfae"])
def test_the_report_stands_alone_and_keeps_text_as_text(tmp_path, method):
    spec = replace(small_spec(tmp_path, hostile=True), method=method, use_target=True)
    run = finished_run(replace(spec, settings={"epochs": 20}), HOSTILE)
    pool = candidates([run])
    decision = Decision(run, pool, pool[0], 0.52, aim="task", outcome=1, rate=0.4)
    assert re.match("The limit of 52 in 100 is not (met|proven):", decision.account.headline)
    assert "The strictest limit that this result meets" in decision.account.advice
    rates = [float(cell.rstrip("%")) for cell in decision.approvals()["Censored"][:2]]
    assert min(rates) <= 40 <= max(rates)

    html = decision_report(decision)
    assert not re.search(r"<(script|img|link|b)\b|url\(", html)
    assert "&lt;img" in html
    for part in ("Boosted trees", "does not promise", "<svg", "torch 2.", "epochs = 20"):
        assert part in html
    assert ("Certificate:" in html) == (method == "certified-cells") == (decision.flips() is None)
