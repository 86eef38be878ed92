import pandas as pd

from fairviz.evaluation.contests import Contest
from fairviz.evaluation.report import AuditReport
from fairviz.runs.choosing.candidates import Candidate, frontier, pick
from fairviz.runs.choosing.comparison import best_trade_offs
from fairviz.runs.results import Costs, Figures, Fit


def candidate(kept, leakage, kept_on_test=0.5):
    hits = [round(5000 * leakage)] * 2
    contest = Contest("Trees", 9000, True, 0.5, "sex", ["f", "m"], hits, [5000, 5000])
    test = Figures(audit=AuditReport([contest], 10_000, 0.5), kept=kept_on_test, task=None)
    return Candidate(None, Fit(1, "alfr", "Result", Costs(kept=kept, task=None), test))


def test_of_those_that_are_met_the_most_useful_on_validation_rows_is_picked():
    pool = [candidate(0.3, 0.52, kept_on_test=1), candidate(0.6, 0.58), candidate(0.9, 0.7)]
    picks = [pool.index(pick(pool, limit, "detail", 3)) for limit in (0.5, 0.55, 0.585, 0.6, 0.8)]
    assert picks == [0, 0, 0, 1, 2]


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
