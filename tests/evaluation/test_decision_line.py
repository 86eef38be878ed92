import numpy as np

from fairviz import audit_decisions


def test_a_met_line_is_short_and_a_small_group_that_fares_badly_is_warned_of():
    groups = np.repeat(["a", "b", "c"], [2000, 2000, 40])
    approved = np.r_[np.arange(2000) < 1000, np.arange(2000) < 950, np.zeros(40, bool)]
    audit = audit_decisions(approved, groups, min_ratio=0.8)
    assert audit.verdict_line == (
        "A ratio of at least 0.8 is met: the lowest approval rate is 0.95 of the highest."
    )
    (warning,) = audit.warnings
    assert warning.startswith("“c” is left out")
    assert warning in audit.summary()
    assert not audit_decisions(approved[:4000], groups[:4000]).warnings
