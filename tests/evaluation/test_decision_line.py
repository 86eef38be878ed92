import numpy as np

from fairviz import audit_decisions


def test_a_small_group_whose_own_interval_is_below_the_ratio_fails_the_check():
    groups = np.repeat(["a", "b", "c"], [2000, 2000, 40])
    large = np.r_[np.arange(2000) < 1000, np.arange(2000) < 950]
    never = np.r_[large, np.zeros(40, bool)]
    audit = audit_decisions(never, groups, min_ratio=0.8)
    assert (audit.verdict, audit.impact_ratio) == ("not met", 0)
    assert audit.finding.startswith("“c” is approved 0.0% of the time")

    by_luck = audit_decisions(np.r_[large, np.arange(40) < 14], groups, min_ratio=0.8)
    assert by_luck.verdict_line == (
        "A ratio of at least 0.8 is met: the lowest approval rate is 0.95 of the highest."
    )
    (warning,) = audit_decisions(never, groups).warnings  # there is no verdict to fail
    assert warning.startswith("“c” is left out")
    assert not audit_decisions(large, groups[:4000]).warnings
