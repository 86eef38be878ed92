import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.sparse import csr_array
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import fairviz
from fairviz.store.model_file import dump_censor, load_censor
from tests.outsider import outside_leak

pytestmark = pytest.mark.filterwarnings("ignore::fairviz.ThresholdWarning")

TRAIN, NEW = slice(2400), slice(2400, None)
YEARS = {"school": 10, "college": 14, "degree": 16}


def people(n_rows=3600, seed=0):
    """Every type of column. All but `region` and `luck` follow the group."""
    rng = np.random.default_rng(seed)
    is_f = rng.random(n_rows) < 0.4

    def leaning(size=0.5):
        return rng.normal(size * is_f)

    education = np.array(list(YEARS))[np.digitize(leaning(), [-0.3, 0.8])]
    bill = np.exp(7 + leaning(0.7))
    table = pd.DataFrame(
        {
            "education": education,
            "years": pd.Series(education).map(YEARS).astype("int8"),
            "hours": (40 - 6 * leaning(1)).round().astype(int),
            "bill": bill.round(2),
            "next bill": (bill * rng.lognormal(0, 0.05, n_rows)).round(2),
            "bonus": np.where(leaning() > 1.2, rng.integers(1, 90, n_rows) * 100, 0),
            "children": pd.array(rng.poisson(1 + is_f), "Int64"),
            "size": pd.Categorical.from_codes(
                np.digitize(leaning(), [0, 1]), ["s", "m", "l"], True
            ),
            "joined": pd.Timestamp("2020-01-01", tz="Europe/Paris")
            + pd.to_timedelta((100 * leaning()).round(), "D"),
            "member": leaning() > 0,
            7: leaning().astype("float32"),
            "region": rng.choice(["north", "south", None], n_rows),
            "luck": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows)),
        }
    )
    table["children"] = table["children"].mask(leaning() > 1.3)
    return table.set_axis(rng.permutation(n_rows) * 3), np.where(is_f, "f", "m")


TABLE, SEX = people()


def fit(table=TABLE, groups=SEX, y=None, **parameters):
    repair = fairviz.TableRepair(**{"threshold": 0.6, "random_state": 0} | parameters)
    return repair.fit(table[TRAIN], y, sensitive_features=groups[TRAIN])


def audit(table, groups=SEX):
    return fairviz.audit(table[NEW], groups[NEW], known=(table[TRAIN], groups[TRAIN]))


def changed(before, after):
    return ~(before.astype(object).eq(after.astype(object)) | (before.isna() & after.isna()))


@pytest.fixture(scope="module")
def repair():
    return fit(noise_seed=0)


@pytest.fixture(scope="module")
def repaired(repair):
    return repair.transform(TABLE)


def test_hides_the_group_and_keeps_most_cells(repair, repaired):
    assert audit(TABLE).leakage > 0.75
    assert audit(repaired).leakage < 0.6
    assert outside_leak(repaired, SEX) < 0.6 < 0.72 < outside_leak(TABLE, SEX)
    assert repair.validation_report_.verdict == "met"
    assert 0.05 < changed(TABLE, repaired).to_numpy().mean() < 0.25


def test_the_table_keeps_its_shape_and_its_values_fit(repaired):
    pd.testing.assert_series_equal(repaired.dtypes, TABLE.dtypes)
    pd.testing.assert_index_equal(repaired.index, TABLE.index)
    assert changed(TABLE, repaired)[["education", "bill", "bonus", "joined", "size"]].any().all()
    assert (repaired["education"].map(YEARS) == repaired["years"]).all()
    assert (repaired["bill"].round(2) == repaired["bill"]).all()
    assert (repaired["bonus"] % 100 == 0).all()
    assert np.log(repaired["next bill"] / repaired["bill"]).std() < 0.15
    for holds in (lambda t: t["bonus"] == 0, lambda t: t["children"].isna()):
        assert holds(repaired).mean() == pytest.approx(holds(TABLE).mean(), abs=0.03)
    assert repaired.isna().any().equals(TABLE.isna().any())


def test_a_column_that_says_nothing_comes_back_whole(repaired):
    pd.testing.assert_frame_equal(repaired[["region", "luck"]], TABLE[["region", "luck"]])


def test_one_fit_serves_looser_limits_with_honest_figures(repair, repaired):
    looser = repair.at(0.75)
    table = looser.transform(TABLE)
    assert repair.threshold == 0.6
    assert audit(table).leakage == pytest.approx(looser.validation_report_.leakage, abs=0.04)
    assert 0.62 < looser.validation_report_.leakage < 0.75
    fewer, more = changed(TABLE, table), changed(TABLE, repaired)
    assert fewer.sum().sum() < 0.7 * more.sum().sum()
    assert not (fewer & ~more).any(axis=None)
    pd.testing.assert_frame_equal(repair.at(0.95).transform(TABLE), TABLE)


def test_a_later_date_stays_and_new_labels_are_pooled_in_a_column_that_tells(repair):
    is_f = SEX == "f"
    later = TABLE.assign(
        joined=TABLE["joined"].mask(is_f, TABLE["joined"] + pd.Timedelta(days=2000)),
        education=TABLE["education"].mask(is_f, "doctorate"),
        region="abroad",
    )
    result = repair.at(0.75).transform(later.iloc[:, ::-1])
    assert list(result) == list(later)[::-1]
    assert result["joined"][is_f].equals(later["joined"][is_f])
    assert set(result["education"][is_f]) == {"(other)"}
    assert (result["region"] == "abroad").all()
    assert repair.count_unknown(later)["education"] == is_f.sum()
    renamed = TABLE.assign(education=np.where(is_f, "doctorate (f)", "doctorate (m)"))
    assert outside_leak(repair.transform(renamed)[["education"]], SEX) < 0.6
    assert outside_leak(renamed[["education"]], SEX) > 0.95


def test_a_gap_that_no_training_row_had_stays_a_gap(repair):
    assert repair.transform(TABLE.assign(bill=np.nan))["bill"].isna().all()


def test_a_change_in_a_column_that_says_nothing_changes_nothing_else(repair):
    def release(rows):
        return repair.transform(rows, ids=rows.index, key="secret").drop(columns=["luck", "region"])

    first = release(TABLE)
    pd.testing.assert_frame_equal(
        release(TABLE.assign(luck=TABLE["luck"] + 9, region="west")), first
    )
    raised = release(TABLE.assign(bill=(TABLE["bill"] * 1.005).round(2)))
    is_redrawn = changed(first, raised).drop(columns="bill").any(axis=1)
    assert 0 < is_redrawn.mean() < 0.06


def test_the_same_person_gets_the_same_answer(repair):
    def release(rows, key):
        return repair.transform(rows, ids=rows.index, key=key)

    whole, some = release(TABLE, "secret"), TABLE.sample(300, random_state=0)
    pd.testing.assert_frame_equal(release(some, b"secret"), whole.loc[some.index])
    assert not release(TABLE, "other").equals(whole)


def test_without_a_key_a_row_gets_one_answer_that_no_model_file_can_replay(repair, tmp_path):
    own = copy.copy(repair).set_params(noise_seed=None)
    rows = TABLE.drop_duplicates()
    whole, some = own.transform(rows), rows.sample(300, random_state=0)
    pd.testing.assert_frame_equal(own.transform(some), whole.loc[some.index])
    pd.testing.assert_frame_equal(own.transform(rows.iloc[:, ::-1])[list(whole)], whole)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(own)).transform(rows), whole)
    (tmp_path / "model").write_bytes(dump_censor(own))
    assert not load_censor(tmp_path / "model")[0].transform(rows).equals(whole)


def test_it_is_stored_and_pickled(repair, repaired, tmp_path):
    (tmp_path / "model").write_bytes(dump_censor(repair))
    reopened = load_censor(tmp_path / "model")[0].set_params(noise_seed=0)
    for again in (reopened, pickle.loads(pickle.dumps(repair))):
        pd.testing.assert_frame_equal(again.transform(TABLE), repaired)
    assert reopened.at(0.7).validation_report_ == repair.at(0.7).validation_report_


def test_kept_columns_are_planned_around():
    table = TABLE[["hours", "bill", "education", "member"]].assign(id=TABLE.index.astype(str))
    result = fit(table, threshold=0.68, keep=["member", "id"]).transform(table)
    assert result[["member", "id"]].equals(table[["member", "id"]])
    assert audit(result.drop(columns="id")).leakage < 0.68 < audit(table.drop(columns="id")).leakage


def test_kept_columns_that_break_the_limit_are_named_and_the_rest_is_not_ruined():
    table = TABLE[["hours", "bill"]].assign(title=np.where(SEX == "f", "Ms", "Mr"))
    with pytest.warns(UserWarning) as caught:
        result = fit(table, keep=["title"]).transform(table)
    assert any("('title') alone leak 1.000" in str(each.message) for each in caught)
    pd.testing.assert_frame_equal(result, table)


def test_hides_intersections_and_keeps_a_numeric_target():
    rng = np.random.default_rng(0)
    groups = pd.DataFrame({"sex": SEX, "old": rng.random(len(SEX)) < 0.5})
    table = TABLE[["hours"]].reset_index(drop=True).assign(a=rng.normal(1.5 * groups["old"]))
    table["b"] = rng.normal(0.4 * groups["old"])
    grade = table["b"] - 0.4 * groups["old"] + rng.normal(0, 0.3, len(table))
    result = fit(table, groups, grade[TRAIN], threshold=0.65).transform(table)
    assert audit(result, groups).leakage < 0.65 < 0.8 < audit(table, groups).leakage
    assert LinearRegression().fit(result, grade).score(result, grade) > 0.6


def test_repair_by_the_true_group_is_opt_in(repair):
    table = TABLE[["hours", "bill"]]
    aware = fit(table, group_aware=True)
    assert (aware.needs_sensitive_features, repair.needs_sensitive_features) == (True, False)
    assert audit(aware.transform(table, sensitive_features=SEX)).leakage < 0.6
    with pytest.raises(fairviz.InputError, match="no sensitive_features"):
        aware.transform(table)


def test_many_rare_labels_do_not_give_the_group_away():
    rng = np.random.default_rng(0)
    lean = np.where((SEX == "f") == (rng.random(len(SEX)) < 0.85), "N", "S")
    names = pd.DataFrame({"area": np.char.add(lean, rng.integers(250, size=len(SEX)).astype(str))})
    result = fit(names.assign(luck=rng.random(len(SEX))), epochs=6).transform(
        names.assign(luck=0.5)
    )
    assert outside_leak(result, SEX) < 0.62 < 0.75 < outside_leak(names, SEX)


@pytest.mark.plumbing
def test_a_long_tail_of_labels_is_pooled_and_the_common_ones_keep_their_shares():
    rng = np.random.default_rng(0)
    common = np.where(rng.random(len(SEX)) < np.where(SEX == "f", 0.8, 0.2), "nurse", "driver")
    rare = ["".join(letters) for letters in rng.choice(list("abcdefghij"), (len(SEX), 3))]
    jobs = pd.DataFrame({"job": np.where(rng.random(len(SEX)) < 0.2, rare, common)})
    repair = fit(jobs)
    shares = repair.transform(jobs)["job"].value_counts(normalize=True)
    assert "(other)" in repair.coarsened_["job"]
    assert shares["(other)"] == pytest.approx(0.2, abs=0.03)
    assert shares["nurse"] == pytest.approx((jobs["job"] == "nurse").mean(), abs=0.04)


@pytest.mark.plumbing
def test_works_in_a_pipeline():
    table, hours = TABLE[["bill", 7]].rename(columns=str)[:600], TABLE["hours"][:600]
    with sklearn.config_context(enable_metadata_routing=True):
        steps = make_pipeline(fairviz.TableRepair(0.7, epochs=1), LinearRegression())
        steps.fit(table, hours, sensitive_features=SEX[:600])
    assert list(steps[-1].feature_names_in_) == ["bill", "7"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (
            lambda r: fit(TABLE.assign(id=TABLE.index.astype(str))),
            "every cell of 'id' is different",
        ),
        (lambda r: fit(keep=["absent"]), "'absent' in keep"),
        (lambda r: fit(TABLE[:20], SEX[:20]), "too few to learn from"),
        (lambda r: fit(TABLE.iloc[:, [0, 0]]), "two columns named"),
        (lambda r: r.transform(TABLE.drop(columns=["bill", "luck"])), "lacks .* 'bill', 'luck'"),
        (lambda r: r.transform(TABLE.assign(sex=SEX)), "'sex', which fit never saw"),
        (lambda r: r.transform(TABLE.assign(hours="many")), "'hours' is str"),
        (lambda r: r.transform(TABLE, key="secret"), "both the rows' ids and a secret key"),
        (lambda r: r.transform(TABLE[:2], ids=[1, None], key="secret"), "1 row.* no id"),
        (lambda r: r.at(60), "from 0.5"),
        (lambda r: fit(TABLE.assign(wave=1j)), "'wave' holds complex numbers"),
        (lambda r: r.transform(csr_array(np.eye(13))), "Sparse data"),
        (lambda r: r.transform(np.ones(13)), "Reshape your data"),
        (lambda r: r.transform(np.ones((5, 2))), "2 features, but TableRepair is expecting 13"),
    ],
)
def test_bad_input_names_the_cause(repair, call, cause):
    with pytest.raises(fairviz.InputError, match=cause):
        call(repair)
