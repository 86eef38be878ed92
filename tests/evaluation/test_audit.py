import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import fairviz
from fairviz.evaluation.attackers.neighbours import _largest
from fairviz.evaluation.attackers.panel import NEIGHBOURS, STANDARD, WHITENED_NEIGHBOURS
from fairviz.evaluation.audit import attack
from fairviz.evaluation.bounds import bounds, lowest_provable
from fairviz.evaluation.contests import Contest, decision_contests
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.task import approval_chances
from fairviz.groups import Groups


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_finds_an_xor_among_many_columns(rng):
    codes = rng.normal(size=(600, 32))
    report = fairviz.audit(codes, (codes[:, 3] > 0) ^ (codes[:, 17] > 0), threshold=0.6)
    assert report.verdict == "not met"
    assert report.by_adversary()["Logistic regression"].leakage < 0.6


def test_finds_a_difference_in_variance_alone(rng):
    group = rng.integers(2, size=800)
    codes = rng.normal(size=(800, 6))
    codes[:, 0] *= 1 + 3 * group
    assert fairviz.audit(codes, group).lower > 0.68


def test_finds_a_column_scaled_to_almost_nothing(rng):
    group = rng.integers(2, size=400)
    codes = np.c_[rng.normal(size=(400, 4)), 1e-12 * (group + 0.1 * rng.normal(size=400))]
    assert min(each.leakage for each in fairviz.audit(codes, group).by_adversary().values()) > 0.95


def test_finds_a_leak_in_the_difference_of_two_near_equal_columns(rng):
    group, shared = rng.integers(2, size=400), rng.normal(size=400)
    assert fairviz.audit(np.c_[shared, shared + 1e-5 * group], group).leakage > 0.95


def test_finds_a_small_group_that_plain_accuracy_hides(rng):
    rare = rng.random(3000) < 0.03
    report = fairviz.audit(rng.normal(size=(3000, 3)) + 0.8 * rare[:, None], rare, threshold=0.6)
    assert report.verdict == "not met"
    assert report.accuracy < report.majority + 0.01


def test_reports_the_pair_of_groups_that_is_easiest_to_separate(rng):
    group = rng.choice(["a", "b", "c", "d"], 800)
    report = fairviz.audit(rng.normal(size=800) + 2.0 * (group == "c") - 2 * (group == "d"), group)
    assert report.best.groups == ["c", "d"]
    assert report.leakage > 0.9


def test_finds_a_leak_that_only_an_intersection_shows(rng):
    groups = pd.DataFrame({"sex": rng.integers(2, size=600), "race": rng.integers(2, size=600)})
    codes = rng.normal(size=600) + 3 * (groups["sex"] == groups["race"])
    assert fairviz.audit(codes, groups["sex"]).leakage < 0.6
    report = fairviz.audit(codes, groups)
    assert report.leakage > 0.85
    assert report.best.attribute == "sex × race"


def test_known_rows_teach_the_adversaries(rng):
    codes = rng.uniform(0, 40, (3100, 1))
    group = codes[:, 0].astype(int) % 2
    alone = fairviz.audit(codes[:100], group[:100])
    taught = fairviz.audit(codes[:100], group[:100], known=(codes[100:], group[100:]))
    assert taught.leakage > 0.9 > alone.leakage + 0.15
    assert taught.adversary_rows > 3000 > alone.adversary_rows


def test_noise_is_rarely_called_a_leak_and_a_planted_one_is(rng):
    def verdict(shift):
        group = rng.integers(2, size=200)
        codes = rng.normal(size=(200, 4)) + shift * group[:, None]
        return fairviz.audit(codes, group, threshold=0.5).verdict

    assert sum(verdict(0) == "not met" for _ in range(12)) <= 1
    assert verdict(1) == "not met"


def test_a_constant_code_leaks_nothing(rng):
    report = fairviz.audit(np.ones((1000, 2)), rng.integers(2, size=1000), threshold=0.56)
    assert report.verdict == "met"


def test_the_thorough_audit_adds_three_adversaries(rng):
    group = rng.integers(2, size=200)
    found = fairviz.audit(rng.normal(size=200) + 4 * group, group, thorough=True).by_adversary()
    assert {"Random forest", "RBF SVM", "Decision tree"} < set(found)
    assert min(each.leakage for each in found.values()) > 0.9


def test_an_attacker_who_is_reliably_wrong_counts_as_right(rng):
    group, X = rng.integers(2, size=400), rng.normal(size=(400, 150))
    X[:, 0] += 2 * group
    codes = fairviz.Leace().fit_transform(X, sensitive_features=group)
    report = fairviz.audit(codes, group, threshold=0.6)
    assert report.verdict == "not met"
    assert report.best.is_reversed
    assert report.lower < report.leakage < report.upper


def test_neighbours_are_found_under_a_few_loud_directions(rng):
    film = rng.integers(400, size=2000)
    quiet = rng.normal(size=(400, 60))[film] + 0.7 * rng.normal(size=(2000, 60))
    codes = quiet + 3 * rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 60))
    plain, whitened = (
        attack(Reading(codes), Groups.of(film % 2), 2000, 0, [each]).leakage
        for each in (NEIGHBOURS, WHITENED_NEIGHBOURS)
    )
    assert whitened > 0.9
    assert whitened > plain + 0.03
    assert WHITENED_NEIGHBOURS in STANDARD


def test_the_quick_search_finds_the_very_nearest_neighbours():
    values = torch.rand(20, 9001, generator=torch.Generator().manual_seed(0))
    values[:, -1] = 2
    torch.testing.assert_close(_largest(values, 48), tuple(values.topk(48)))


def test_each_protected_column_gets_a_line_of_its_own(rng):
    groups = pd.DataFrame({"sex": rng.integers(2, size=1200), "age": rng.integers(2, size=1200)})
    codes = rng.normal(size=1200) + 3 * (groups["sex"] == groups["age"])
    report = fairviz.audit(codes, groups, threshold=0.62)
    verdicts = {name: part["verdict"] for name, part in report.to_dict()["attributes"].items()}
    assert verdicts == {"sex × age": "not met", "sex": "met", "age": "met"}
    _, sex, age, both = report.summary().splitlines()
    assert re.fullmatch(r"sex alone: 5\d\.\d in 100 \(.*\), met\.", sex)
    assert age.startswith("age alone")
    assert re.fullmatch(r"sex and age in combination: 9.*, not met\.", both)


def test_no_approval_rate_shows_a_wider_gap_than_the_decisions_attacker(rng):
    group = rng.integers(3, size=900)
    scores = (rng.normal(size=900) - 0.4 * group).round(1)
    contests = decision_contests(scores[:, None], Groups.of(group), 900)
    gaps = [
        np.ptp(np.bincount(group, approval_chances(scores, rate / 100)) / np.bincount(group))
        for rate in range(1, 100)
    ]
    widest = 2 * max(contest.score for contest in contests) - 1
    assert 0.2 < widest - 0.01 < max(gaps) <= widest + 1e-9


@pytest.mark.parametrize(
    ("codes", "groups", "threshold", "cause"),
    [
        (np.zeros(40), ["a"] * 40, None, "only one group"),
        (np.zeros(40), ["a"] * 38 + ["b"] * 2, None, "“b” has 2 rows"),
        (np.zeros(40), ["a", "b"] * 10, None, "20 group labels for 40 rows"),
        (np.zeros(40), ["a", None] * 20, None, "20 rows have no protected group"),
        (np.full(40, np.nan), ["a", "b"] * 20, None, "finite numbers"),
        (np.zeros(40), ["a", "b"] * 20, 60, "from 0.5"),
    ],
)
def test_bad_input_names_the_cause(codes, groups, threshold, cause):
    with pytest.raises(fairviz.InputError, match=cause):
        fairviz.audit(codes, groups, threshold=threshold)


def report_of(hits, rows=1000):
    contest = Contest("Trees", 5000, True, 0.5, "sex", ["f", "m"], [hits, hits], [rows, rows])
    return AuditReport([contest], 2 * rows, 0.5)


@pytest.mark.parametrize(
    ("hits", "verdict"),
    [(560, "met"), (595, "inconclusive"), (610, "inconclusive"), (640, "not met")],
)
def test_the_verdict_follows_the_bounds_not_the_estimate(hits, verdict):
    report = report_of(hits).at(0.6)
    assert report.verdict == verdict
    assert ((report.rows_needed or 0) > report.rows) == (verdict == "inconclusive")


@pytest.mark.parametrize(
    ("threshold", "outlook"),
    [(0.575, "show that it is not met"), (0.61, "show that it is met"), (0.591, "either way")],
)
def test_a_doubt_says_which_way_more_rows_would_settle_it(threshold, outlook):
    assert outlook in report_of(590).at(threshold).summary()


def test_attackers_with_few_rows_to_learn_from_cannot_give_met():
    taught = report_of(560).at(0.6)
    untaught = replace(taught, contests=[replace(taught.best, learned_from=300)])
    assert (taught.verdict, untaught.verdict) == ("met", "inconclusive")
    assert "few rows to learn from" in untaught.summary()


def test_adversaries_that_are_still_improving_cannot_give_met():
    report = replace(report_of(560), gain=0.04).at(0.6)
    assert report.upper < 0.6
    assert report.verdict == "inconclusive"
    assert "still improving" in report.summary()


def test_a_gain_counts_on_the_rows_trained_on_too():
    report = replace(report_of(505), gain=0.02).at(0.6)
    own = replace(report.best, hits=[560, 560], on_training_rows=True)
    assert report.verdict == replace(report.including([own]), gain=0).verdict == "met"
    assert report.including([own]).verdict == "inconclusive"


def test_choosing_among_several_widens_the_bounds():
    assert report_of(565).at(0.6).verdict == "met"
    assert report_of(565).at(0.6, choices=8).verdict == "inconclusive"


def test_a_stored_report_may_lack_newer_fields_but_not_hold_nonsense():
    stored = report_of(560).to_dict() | {"a field from the future": 1}
    del stored["gain"], stored["cells"], stored["contests"][0]["design_effect"]
    assert AuditReport.from_dict(stored) == report_of(560)
    with pytest.raises(ValueError, match="rows"):
        AuditReport.from_dict(stored | {"rows": "many"})


def test_a_report_shows_itself_as_a_table_and_keeps_text_as_text():
    report = report_of(560).at(0.6)
    hostile = [replace(report.best, attribute=name) for name in ("<b> × a", "<b>", "a")]
    shown = replace(report, contests=hostile)._repr_html_()
    assert re.search(r"is met.*<table.*Trees</th>\s*<td>0\.560</td>", shown, re.DOTALL)
    assert "<b>" not in shown


def test_a_report_survives_json():
    report = report_of(560).at(0.6)
    assert AuditReport.from_dict(json.loads(json.dumps(report.to_dict()))) == report


@pytest.mark.parametrize(("recalls", "rows"), [((0.6, 0.6), (500, 500)), ((0.3, 0.95), (30, 970))])
def test_the_upper_bound_covers_the_truth(rng, recalls, rows):
    uppers = [bounds(rng.binomial(rows, recalls), rows, 0.05)[1] for _ in range(4000)]
    assert 0.94 <= np.mean(np.array(uppers) >= np.mean(recalls)) < 0.99


def test_more_rows_prove_lower_thresholds():
    few, many = (lowest_provable([n, 2 * n], [3 * n, 6 * n]) for n in (50, 5000))
    assert few > 0.6 > 0.52 > many > 0.5
