import numpy as np
import pandas as pd
import pytest

import fairviz
from benchmarks.known_clues import round_amounts
from tests.outsider import outside_leak

RNG = np.random.default_rng(0)
SEX = RNG.integers(2, size=2000)
PLAIN = pd.DataFrame(RNG.normal(size=(2000, 3)), columns=["a", "b", "c"])
TABLE = PLAIN.assign(title=np.where(SEX, "Mr", "Ms"), height=RNG.normal(2 * SEX))


@pytest.mark.filterwarnings("ignore:Column 'title'")
def test_the_proxies_are_dropped_and_nothing_else():
    dropping = fairviz.DropProxies(0.62, random_state=0).fit(TABLE, sensitive_features=SEX)
    pd.testing.assert_frame_equal(dropping.transform(TABLE), PLAIN)
    assert dropping.validation_report_.verdict == "met"
    assert list(dropping.get_feature_names_out()) == ["a", "b", "c"]


def test_of_two_columns_that_tell_only_together_the_useful_one_stays():
    table = PLAIN.assign(twin=PLAIN["a"] + SEX + np.random.default_rng(1).normal(0, 0.1, 2000))
    dropping = fairviz.DropProxies(0.8, random_state=0)
    for useful, other in (("a", "twin"), ("twin", "a")):
        assert dropping.fit(table, table[useful], sensitive_features=SEX).dropped_ == [other]


def test_a_column_with_a_clue_that_is_finer_than_its_bins_is_dropped():
    table = PLAIN.assign(**round_amounts(SEX == 1, np.random.default_rng(2)))
    dropping = fairviz.DropProxies(0.62, random_state=0).fit(table, sensitive_features=SEX)
    assert (dropping.dropped_, dropping.validation_report_.verdict) == (["salary"], "met")


def test_the_least_change_repairs_two_proxies_and_spares_a_useful_column_that_another_betrays():
    rng = np.random.default_rng(3)
    table = PLAIN[["a"]].assign(sex=SEX, **{f"x{n}": rng.normal(SEX) for n in range(2)})
    assert list(fairviz.hide(table, "sex", threshold=0.65).data) == ["a", "x0", "x1"]
    pair = PLAIN[["a"]].assign(twin=PLAIN["a"] + 0.6 * SEX + 0.1 * rng.normal(size=2000))
    table = pair.assign(sex=SEX, goal=PLAIN["a"])
    result = fairviz.hide(table, "sex", target="goal", threshold=0.62)
    assert result.verdict == "met"
    assert result.data["a"].equals(table["a"])
    assert outside_leak(result.data, SEX) < 0.62 < 0.8 < outside_leak(pair, SEX)
