import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.censors.repair.least_change import fit_least_change
from fairviz.censors.repair.schema import Schema

RNG = np.random.default_rng(0)
SEX = RNG.integers(2, size=2000)
PLAIN = pd.DataFrame(RNG.normal(size=(2000, 3)), columns=["a", "b", "c"])
TABLE = PLAIN.assign(title=np.where(SEX, "Mr", "Ms"), height=RNG.normal(2 * SEX))


def least_change(table, y=None):
    repair = fairviz.TableRepair(0.62, random_state=0)
    return fit_least_change(repair, repair.read(table, y, SEX, None, None))


@pytest.mark.filterwarnings("ignore:Column 'title'")
def test_the_proxies_are_dropped_and_nothing_else():
    dropping = fairviz.DropProxies(0.62, random_state=0).fit(TABLE, sensitive_features=SEX)
    pd.testing.assert_frame_equal(dropping.transform(TABLE), PLAIN)
    assert dropping.validation_report_.verdict == "met"
    assert list(dropping.get_feature_names_out()) == ["a", "b", "c"]


def test_of_two_columns_that_tell_only_together_the_useful_one_stays():
    table = PLAIN.assign(twin=PLAIN["a"] + SEX + 0.1 * RNG.normal(size=2000))
    dropping = fairviz.DropProxies(0.8, random_state=0)
    for useful, other in (("a", "twin"), ("twin", "a")):
        assert dropping.fit(table, table[useful], sensitive_features=SEX).dropped_ == [other]


def test_a_table_that_meets_the_limit_is_left_alone():
    assert least_change(PLAIN).changes_nothing


def test_a_useless_proxy_is_dropped_if_repairing_it_would_cost_more():
    table = PLAIN[["a"]].assign(**{f"x{n}": RNG.normal(SEX) for n in range(2)})
    assert isinstance(least_change(table), fairviz.TableRepair)
    # Dropping the second column hides the group, and leaves the first as it is.
    table = PLAIN[["a"]].assign(twin=PLAIN["a"] + 0.6 * SEX + 0.1 * RNG.normal(size=2000))
    chosen = least_change(table, table["a"])
    assert chosen.transform(table)["a"].equals(table["a"])


def test_a_table_survives_its_trip_through_numbers():
    table = TABLE.assign(
        code=RNG.integers(300, size=2000).astype(str),
        day=pd.to_datetime("2024-02-29 12:30:01") + pd.to_timedelta(SEX, "D"),
        count=pd.array([None, *SEX[1:]], "Int64"),
    )
    table.loc[3, ["a", "title", "day"]] = None
    schema = Schema.fit(table)
    numbers = schema.encode(table)
    assert np.isfinite(numbers).all()
    pd.testing.assert_frame_equal(
        pd.concat(schema.decode(numbers), axis=1, keys=list(table)), table
    )
