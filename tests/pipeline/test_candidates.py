from types import SimpleNamespace

import pandas as pd

from fairviz.evaluation.contests import Contest
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import TaskFigures
from fairviz.pipeline.candidates import Candidate, frontier, pick
from fairviz.report.comparison import best_trade_offs
from fairviz.store.figures import Costs, Figures, Fit


def candidate(kept, leakage, auc=None, kept_on_validation=None):
    """With a figure on validation rows, it is of an earlier format."""
    hits = [round(5000 * leakage)] * 2
    contest = Contest("Trees", 9000, True, 0.5, "sex", ["f", "m"], hits, [5000, 5000])
    task = auc and TaskFigures(0.8, auc, 0.5)
    test = Figures(audit=AuditReport([contest], 10_000, 0.5), kept=kept, task=task)
    validation = kept_on_validation and Costs(kept=kept_on_validation, task=None)
    run = SimpleNamespace(scores_every_row=validation is None)
    return Candidate(run, Fit(1, "alfr", "Result", validation, test))


def test_of_those_that_are_met_the_most_useful_is_picked():
    pool = [candidate(0.3, 0.52), candidate(0.6, 0.58), candidate(0.9, 0.7)]
    picks = [pool.index(pick(pool, limit, "detail", 3)) for limit in (0.5, 0.55, 0.585, 0.6, 0.8)]
    assert picks == [0, 0, 0, 1, 2]


def test_an_earlier_run_still_picks_by_its_validation_rows():
    pool = [candidate(1, 0.52, kept_on_validation=0.3), candidate(0.5, 0.58, None, 0.6)]
    assert pick(pool, 0.6, "detail", 2) is pool[1]


def test_one_that_is_beaten_on_both_leak_and_cost_is_never_picked():
    beaten, better = candidate(0.9, 0.57, auc=0.85), candidate(0.5, 0.53, auc=0.855)
    assert beaten.usefulness("task") > better.usefulness("task")
    assert pick([beaten, better], 0.6, "task", 2) is better


def test_more_choices_widen_the_test_bounds():
    audit = candidate(1, 0.58).figures.audit
    assert [audit.at(0.6, choices).verdict for choices in (1, 20)] == ["met", "inconclusive"]


def test_the_frontier():
    assert frontier([(0.5, 0.2), (0.6, 0.1), (0.7, 0.9), (0.7, 0.8)]) == [True, False, True, False]


def test_a_result_that_hides_nothing_is_never_among_the_best():
    means = pd.DataFrame({"leakage": [0.55, 0.795, 0.8], "kept": [0.5, 0.99, 1]})
    means.index = ["Repair", "Autoencoder", "Uncensored"]
    best = best_trade_offs(means, candidate(1, 0.8).figures.audit)
    assert list(best.index) == ["Repair"]
