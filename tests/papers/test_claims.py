"""Whether a claim held follows from the figures."""

from types import SimpleNamespace

import pytest

from fairviz.evaluation.contests import Contest
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import TaskFigures
from fairviz.papers import cerrato, knobbout
from fairviz.papers.claims import DID_NOT_HOLD, HELD, TOO_CLOSE, UNEVEN, UNTESTED
from fairviz.papers.reruns import NETWORK, Rerun
from fairviz.store.figures import Figures

NEAR_CHANCE, BEATS_ALFR, MORE_STAGES = knobbout.OF_ACCURACIES


def seed(accuracy=0.6, leakage=0.5, kept=0.5, task=0.7, rows=10_000):
    """The majority is 0.6 for the attribute, and 0.7 for the target."""
    hits, names = [round(leakage * rows / 2)] * 2, (NETWORK, *cerrato.CLASSIFIERS)
    contests = [
        Contest(name, rows, True, accuracy, "s", ["a", "b"], hits, [rows // 2] * 2)
        for name in names
    ]
    tasks = TaskFigures(task, None, 0.7, dict.fromkeys(names, task))
    audit = AuditReport(contests, rows, 0.6)
    return SimpleNamespace(figures=Figures(audit=audit, kept=kept, task=tasks))


def judged(claim, *seeds_of_each):
    results = dict(zip(claim.labels, seeds_of_each, strict=False))
    return claim.finding(Rerun("data", results, [], 0, 0))


@pytest.mark.parametrize(
    ("figures", "outcomes"),
    [
        (seed(0.61, 0.51), (HELD, HELD)),
        (seed(0.61, 0.9), (HELD, DID_NOT_HOLD)),
        (seed(0.635, 0.535), (TOO_CLOSE, TOO_CLOSE)),
        (seed(0.8, 0.8), (DID_NOT_HOLD, DID_NOT_HOLD)),
        (seed(0.6, 0.5, rows=200), (TOO_CLOSE, TOO_CLOSE)),
    ],
)
def test_near_chance_is_judged_by_both_measures(figures, outcomes):
    finding = judged(NEAR_CHANCE, [figures])
    assert (finding.outcome, finding.audited) == outcomes
    assert ("by our audit" in finding.verdict) == (outcomes[0] != outcomes[1])


@pytest.mark.parametrize(
    ("rival", "outcome"), [(0.75, HELD), (0.705, TOO_CLOSE), (0.65, DID_NOT_HOLD)]
)
def test_a_method_must_beat_the_better_of_its_rivals(rival, outcome):
    finding = judged(BEATS_ALFR, [seed(0.7, 0.7)], [seed(0.9, 0.9)], [seed(rival, rival)])
    assert (finding.outcome, finding.audited) == (outcome, outcome)
    assert f"{rival:.1%} after “ALFR (MLP)”" in finding.evidence


def test_seeds_that_disagree_settle_nothing():
    steady, unsteady = [seed(0.7), seed(0.7)], [seed(0.6), seed(0.8)]
    assert judged(MORE_STAGES, steady, [seed(0.75)]).outcome == HELD
    assert judged(MORE_STAGES, unsteady, [seed(0.75)]).outcome == TOO_CLOSE


def test_reconstruction_goes_by_the_detail_kept():
    more, less = [seed(kept=0.8)], [seed(kept=0.7)]
    assert judged(knobbout.OF_DIGITS, more, less).outcome == HELD
    assert judged(knobbout.OF_DIGITS, less, more).outcome == DID_NOT_HOLD
    assert judged(knobbout.OF_DIGITS, more).outcome == UNTESTED


def test_keeping_more_by_hiding_less_is_no_fair_test():
    leaky, safe = [seed(leakage=0.97, kept=0.8, rows=100)], [seed(leakage=0.9, kept=0.7, rows=100)]
    for finding in (judged(knobbout.OF_DIGITS, *pair) for pair in ((leaky, safe), (safe, leaky))):
        assert finding.outcome == UNEVEN
    assert finding.evidence.endswith("so ALFR (LR) keeps more but also hides less")
    worse_at_both = [seed(leakage=0.97, kept=0.6)]
    assert judged(knobbout.OF_DIGITS, worse_at_both, safe).outcome == DID_NOT_HOLD


def test_instability_needs_several_seeds():
    steady, unsteady = [seed(0.7)] * 3, [seed(0.6), seed(0.7), seed(0.8)]
    assert judged(knobbout.OF_STABILITY, unsteady, steady).outcome == HELD
    assert judged(knobbout.OF_STABILITY, steady, steady).outcome == DID_NOT_HOLD
    assert judged(knobbout.OF_STABILITY, unsteady[:2], steady).outcome == UNTESTED


@pytest.mark.parametrize(
    ("tasks", "none_useful", "all_useful"),
    [
        ((0.8, 0.8, 0.8), DID_NOT_HOLD, HELD),
        ((0.8, 0.8, 0.65), DID_NOT_HOLD, DID_NOT_HOLD),
        ((0.7, 0.7, 0.65), HELD, DID_NOT_HOLD),
    ],
)
def test_a_claim_about_every_method_falls_with_one(tasks, none_useful, all_useful):
    seeds = [[seed(task=task)] for task in tasks]
    assert judged(cerrato.claims_on("german")[-1], *seeds).outcome == none_useful
    assert judged(cerrato.claims_on("bank")[-1], *seeds).outcome == all_useful
