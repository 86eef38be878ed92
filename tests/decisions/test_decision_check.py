"""The figures of a check of decisions, against values worked out by hand."""

import json

import numpy as np
import pandas as pd
import pytest

from fairviz import InputError, audit_decisions
from fairviz.decisions.rates import Rates
from fairviz.groups import Groups

SEX = ["f"] * 500 + ["m"] * 500


def people(*blocks):
    """Each block is a group's labels, and then how many were approved and refused."""
    rows = [(*labels, yes) for *labels, y, n in blocks for yes in [1] * y + [0] * n]
    frame = pd.DataFrame(rows)
    return frame.iloc[:, -1], frame.iloc[:, :-1].rename(columns={0: "sex", 1: "race"})


@pytest.mark.parametrize(
    ("yes", "no", "favourable"),
    [
        (["+"], ["-"], "+"),
        (["yes"], [""], "yes"),
        (["yes"], [None], "yes"),
        (["x"], ["N/A"], "X"),
        ([1], [np.nan], None),
        ([True], [False], None),
        (["yes", "Y", " YES", "TRUE"], ["no", "N", "Rejected"], "yes"),
        (["no", "N"], ["yes", "Y"], "no"),
        (["hired", "offered"], ["declined", "not selected"], ["hired", "offered"]),
        ([""], ["flagged"], "blank"),
        ([4, 5], [1, 2, 3], "4 or more"),
        (["4,0", "4,5"], ["3,5", "1"], ">=4"),
        ([1, 2], [3, 4], "<3"),
        ([5.0], [1.0, 4.0], 5),
    ],
)
def test_every_spelling_gives_rates_of_30_and_60(yes, no, favourable):
    sizes = ((yes, 150), (no, 350), (yes, 300), (no, 200))
    cells = [values[n % len(values)] for values, size in sizes for n in range(size)]
    audit = audit_decisions(cells, SEX, favourable=favourable, min_ratio=0.8)
    assert [group.rate for group in audit.groups] == [0.3, 0.6]
    assert audit.verdict == "not met"
    assert len(audit.values) == len(yes) + len(no)
    assert sum(each.rows for each in audit.values if each.counted_as == "yes") == 450


@pytest.mark.parametrize(
    ("values", "favourable", "asked"),
    [
        (["yes", "no", None, "no"], "yes", "blank"),
        (["yes", "no", "-", "no"], "yes", "“-”"),
        (["yes", "no", "approved", "no"], "yes", "“approved”"),
        (["approved", "yes"], "approved", "“yes”"),
        ([2, 3, 4, 5], 4, "“5”"),
    ],
)
def test_an_unclear_value_is_asked_about(values, favourable, asked):
    with pytest.raises(InputError, match=f"unclear.*{asked}"):
        audit_decisions(values * (1000 // len(values)), SEX, favourable=favourable)


def test_the_answer_decides_how_a_value_counts():
    cells = ["yes", "no", None, "no"] * 250
    refused = audit_decisions(cells, SEX, favourable="yes", unfavourable="blank")
    left_out = audit_decisions(cells, SEX, favourable="yes", undecided="blank")
    assert (refused.groups[0].rate, left_out.groups[0].rate) == (1 / 4, 1 / 3)
    assert "Left out as undecided: blank (250)" in left_out.summary()
    with pytest.raises(InputError, match="both"):
        audit_decisions(cells, SEX, favourable="yes", undecided="Y")


def test_an_unknown_race_still_counts_by_sex():
    even = [(sex, race, 1500, 1500) for sex in "fm" for race in "ab"]
    audit = audit_decisions(*people(*even, ("f", None, 0, 4000)), min_ratio=0.8)
    assert (audit.impact_ratio, audit.verdict) == (pytest.approx(0.6), "not met")
    assert audit.unknown == {"sex × race": 4000, "sex": 0, "race": 4000}
    assert "by race leave out 4,000" in audit.summary()


@pytest.mark.parametrize(("tiny", "with_it"), [((0, 3), 0), ((3, 0), 0.45)])
def test_a_tiny_group_is_neither_lowest_nor_highest(tiny, with_it):
    rows = people(("f", 450, 550), ("m", 500, 500), ("x", *tiny))
    audit = audit_decisions(*rows)
    assert audit.impact_ratio == pytest.approx(0.9)
    assert "“x”" not in audit.headline
    assert (audit.groups[2].rows, audit.groups[2].rate) == (3, tiny[0] / 3)
    assert audit_decisions(*rows, min_share=0).impact_ratio == pytest.approx(with_it)


def test_two_percent_is_compared_and_a_smaller_group_that_fares_badly_is_named():
    large = ("f", 2450, 2450), ("m", 2450, 2450)
    assert audit_decisions(*people(*large, ("x", 20, 180))).impact_ratio == pytest.approx(0.2)
    audit = audit_decisions(*people(*large, ("x", 20, 179)))
    assert audit.impact_ratio == 1
    assert "“x” is left out, but its 199 people" in audit.summary()


def test_nothing_shown_depends_on_a_lone_persons_outcome():
    def shown(approved, repaid, size):
        cells, groups = people(("f", 40, 60), ("m", 50, 50), ("x", approved, size - approved))
        audit = audit_decisions(cells, groups, [0, 1] * 100 + [repaid] * size, min_share=0)
        return json.dumps(audit.to_dict(), allow_nan=False), audit._repr_html_()

    assert shown(0, 0, size=1) == shown(1, 1, size=1)
    assert shown(0, 0, size=2) != shown(1, 0, size=2)


def test_what_cannot_be_measured_is_absent():
    audit = audit_decisions(*people(("m", 500, 497), ("x", 0, 3)), min_ratio=0.8)
    assert (audit.impact_ratio, audit.verdict) == (None, "inconclusive")
    assert audit.to_dict()["gap"] is None
    assert "no impact ratio" in audit.headline

    audit = audit_decisions([0, 1] * 500, SEX, [0] * 750 + [1] * 250)
    gaps = audit.to_dict()["error_gaps"]
    assert gaps["1"]["group"]["gap"] is None
    assert gaps["0"]["group"]["gap"]["upper"] > 0


def test_one_pair_has_one_interval_or_a_reason():
    two = audit_decisions(*people(("f", 30, 70), ("m", 60, 40)))
    assert two.table()["Impact ratio"][0] in two.headline
    assert two.table()["Impact ratio"][1] == "1.00, the highest"
    assert "overall interval" not in two.table_note
    three = audit_decisions(*people(("f", 30, 70), ("m", 60, 40), ("x", 45, 55)))
    assert "overall interval" in three.table_note


def test_the_scoring_rate_is_strictly_above_everyones_median():
    scores = [3] * 400 + [5] * 100 + [1] * 100 + [3] * 100 + [5] * 300
    assert audit_decisions(scores, SEX, above_median=True).impact_ratio == pytest.approx(1 / 3)
    assert audit_decisions(scores, SEX, rate=0.5).impact_ratio == pytest.approx(0.36 / 0.64)
    # People of unknown sex move the median from 3 to 1.
    audit = audit_decisions(scores + [1] * 900, SEX + [None] * 900, above_median=True)
    assert [group.rate for group in audit.groups] == [1, 0.8]


def test_probabilities_give_the_weighted_and_the_regression_estimate():
    # True rates of 30% and 60% make 54% at a probability of 0.2, and 36% at 0.8. Weighting gives
    # 0.2 × 54% + 0.8 × 36% = 39.6%, and 50.4%.
    cells, chances = people((0.2, 540, 460), (0.8, 360, 640))
    audit = audit_decisions(cells, probability=chances, min_ratio=0.75)
    assert audit.groups[0].range == pytest.approx((0.3, 0.396))
    assert audit.groups[1].range == pytest.approx((0.504, 0.6))
    assert audit.range == pytest.approx((0.5, 0.396 / 0.504))
    assert audit.verdict == "inconclusive"
    # At worst, the group has 160 of the approvals for its 1,000 people, and the others 740.
    assert 0.15 < audit.lower < 160 / 740
    verdicts = [audit_decisions(cells, probability=chances, min_ratio=r) for r in (0.15, 0.35, 0.9)]
    assert [each.verdict for each in verdicts] == ["met", "inconclusive", "not met"]
    assert audit_decisions(cells, probability=chances * 100).range == pytest.approx(audit.range)
    with pytest.raises(InputError, match="probability"):
        audit_decisions(cells, chances)


def test_certain_probabilities_agree_with_labels_within_each_sex():
    blocks = ("f", "a", 30, 70), ("f", "b", 50, 50), ("m", "a", 60, 40), ("m", "b", 40, 60)
    cells, groups = people(*blocks)
    known = audit_decisions(cells, groups)
    estimated = audit_decisions(cells, groups["sex"], probability=pd.get_dummies(groups["race"]))
    assert [g.name for g in estimated.groups] == [g.name for g in known.groups]
    assert [g.rate for g in estimated.groups] == pytest.approx([g.rate for g in known.groups])
    assert estimated.lower == pytest.approx(known.lower, abs=0.02)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"p": [0.3] * 4}, "do not vary"),
        ({"p": [0.1, 0.2, 0.3, 99]}, "99"),
        ({"p": [0.1, 0.2, 0.3, 0.9], "q": [0.5] * 4}, "add up to 1.40"),
    ],
)
def test_bad_probabilities_are_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        audit_decisions([0, 1, 0, 1], probability=columns)


@pytest.mark.parametrize("sureness", [0.01, 0.5])
def test_probabilities_seldom_meet_the_true_ratio_even_where_both_estimates_miss_it(sureness):
    """Inside each neighbourhood the group fares worse, but its neighbourhoods fare better."""
    rng, excesses = np.random.default_rng(0), []
    for _ in range(100):
        chances = rng.beta(sureness, sureness, 1500)
        is_member = rng.random(1500) < chances
        rates = 0.6 + 0.35 * chances - 0.5 * is_member
        audit = audit_decisions(rng.random(1500) < rates, probability=chances)
        truth = rates[is_member].mean() / rates[~is_member].mean()
        excesses.append((audit.lower - truth, audit.impact_ratio - truth))
    bounds, estimates = np.transpose(excesses)
    assert np.mean(bounds > 0) <= 0.05
    assert estimates.mean() > 0.2 if sureness > 0.1 else bounds.mean() > -0.12


def test_a_low_score_can_be_the_good_one():
    risks = [1] * 100 + [3] * 100 + [5] * 300 + [1] * 300 + [3] * 100 + [5] * 100
    for cut in ({"above_median": True}, {"rate": 0.4}):
        audit = audit_decisions(risks, SEX, low_is_good=True, **cut)
        assert [group.rate for group in audit.groups] == [0.2, 0.6]
    with pytest.raises(InputError, match="only be said of scores"):
        audit_decisions([0, 1] * 500, SEX, low_is_good=True)


@pytest.mark.parametrize(("others", "ratio"), [([("m", 500, 500)], 0.9), ([], 0.2 / 0.45)])
def test_a_trained_run_compares_a_tiny_group_only_for_want_of_another(others, ratio):
    cells, groups = people(("f", 450, 550), ("x", 2, 8), *others)
    assert Rates.of(cells.to_numpy(float), Groups.of(groups)).ratio.value == pytest.approx(ratio)
