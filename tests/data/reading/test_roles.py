import stat

import numpy as np
import pandas as pd
import pytest

from fairviz import InputError
from fairviz.data.builtin.loans import make_loans
from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import prepare
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload, list_uploads
from fairviz.data.writing.files import csv_text
from fairviz.evaluation.attackers.panel import LOGISTIC
from fairviz.evaluation.audit import attack
from fairviz.evaluation.reading import Reading
from fairviz.explore.proxies import rank_proxies
from fairviz.groups import Groups

SEX = (Grouping("sex"),)


@pytest.fixture
def prepared(tmp_path):
    def prepared(table, protected=SEX, **roles):
        table.to_csv(tmp_path / "t.csv", index=False)
        return prepare(
            DataSpec(Upload.add(tmp_path / "t.csv").source, roles=Roles(protected, **roles))
        )

    return prepared


def test_cut_and_merged_columns_form_named_intersections(prepared):
    protected = (Grouping("age", cuts=(40,)), Grouping("region", merged=("North", "east", "west")))
    data = prepared(make_loans(800), protected)
    assert data.groups.names == [
        f"{age} × {region}"
        for age in ("40 and over", "under 40")
        for region in ("east or north or west", "south")
    ]
    assert not {"age", "region"} & set(data.dataset.features)


def test_missing_values_are_counted_kept_or_imputed(prepared):
    table = make_loans(600)
    table.loc[:29, "sex"] = table.loc[30:129, "repayment"] = table.loc[::7, "income"] = None
    data = prepared(table, target="repayment")
    used = np.concatenate(list(vars(data.split).values()))
    assert sorted(used) == list(range(30, 600))
    assert (data.outcomes[used] < 0).sum() == 100
    assert np.isfinite(data.features).all()
    assert "30 row(s) with no protected value" in " ".join(data.dataset.notes)


def test_a_category_with_thousands_of_values_stays_narrow(prepared):
    table = make_loans(6000).assign(
        shop=[f"s{n % 2000 if n % 2 else n % 160}" for n in range(6000)]
    )
    assert 50 < prepared(table).features.shape[1] < 80


def test_one_customer_is_never_on_both_sides(prepared):
    table = make_loans(900).assign(customer=np.arange(900) // 3)
    parts = [
        set(table["customer"][rows])
        for rows in vars(prepared(table, split_by="customer").split).values()
    ]
    assert sum(map(len, parts)) == len(set.union(*parts)) == 300


def test_repeated_rows_of_one_person_do_not_narrow_the_interval():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(200), 10)
    sex = rng.integers(2, size=200)
    codes, groups = (rng.normal(size=200) + sex)[person, None], Groups.of(sex[person])
    together = attack(
        Reading(codes), Groups(groups.index, groups.categories, person), 2000, 0, [LOGISTIC]
    )
    assert together.best.design_effect > 8
    assert together.upper - together.leakage > 0.04
    assert attack(Reading(codes), groups, 2000, 0, [LOGISTIC]).best.design_effect == 1


@pytest.mark.parametrize(
    ("change", "roles", "cause"),
    [
        (lambda t: t.assign(sex="female"), {}, "only one group"),
        (lambda t: t.assign(sex=["other"] * 3 + ["male"] * 397), {}, "“other” has 3 rows"),
        (lambda t: t.head(30), {}, "30 rows .* too few"),
        (lambda t: t, {"target": "sex"}, "both the target"),
        (lambda t: t.assign(y=t.sex == "male"), {"target": "y"}, "same as the protected"),
        (lambda t: t.assign(y=t.income.map("a{}".format)), {"target": "y"}, "classes, or numbers"),
        (lambda t: t, {"carried": ("sex",)}, "cannot be carried"),
        (lambda t: t, {"carried": ("age",), "left_out": ("age",)}, "both left out and carried"),
        (lambda t: t, {"split_by": "repayment"}, "too few different values"),
        (lambda t: t[["sex"]], {}, "No columns are left"),
    ],
)
def test_unusable_data_names_the_cause(prepared, change, roles, cause):
    with pytest.raises(InputError, match=cause):
        prepared(change(make_loans(400)), **roles)


def test_proxies_are_found_alone_and_together():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(6000, 8))
    group = ((features[:, 1] > 0.1) ^ (features[:, 5] > 0.1)).astype(int)
    features[:, 3] += group
    ranked = rank_proxies(features, {f"x{n}": slice(n, n + 1) for n in range(8)}, Groups.of(group))
    assert ranked[0].name == "x3"
    assert {ranked[1].name, ranked[2].name} == {"x1", "x5"}
    assert ranked[1].alone.leakage < 0.58 < 0.95 < ranked[2].together.leakage


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=A1": ["=1+1", "@x", "-5", "+cmd", None], "n": [-1.5, 2, 3, 4, 5]})
    assert csv_text(table).split() == [
        "'=A1,n",
        "'=1+1,-1.5",
        "'@x,2.0",
        "-5,3.0",
        "'+cmd,4.0",
        ",5.0",
    ]


def test_a_csv_opens_in_excel_and_keeps_phone_numbers():
    table = pd.DataFrame({"self": ["+49 (30) 123-456", "Köln"]})
    assert csv_text(table) == "\ufeffself\r\n+49 (30) 123-456\r\nKöln\r\n"


def test_a_date_of_birth_is_cut_into_bands(prepared):
    born = pd.date_range("1960-01-01", periods=400, freq="30D")
    grouping = Grouping("born", cuts_dates=True).cut_at(["1970", "1980-06-01"])
    assert prepared(make_loans(400).assign(born=born), (grouping,)).groups.names == [
        "1970-01-01 to before 1980-06-01",
        "1980-06-01 and later",
        "before 1970-01-01",
    ]


def test_likely_codes_and_far_values_are_pointed_out(prepared):
    table = make_loans(400).assign(race=np.arange(400) % 9 + 1)
    table.loc[3, "age"] = 999_999_999
    codes, far = prepared(table).dataset.notes
    assert "codes for categories: race." in codes
    assert far.startswith("“age”: the highest value is so far")


def test_uploads_are_private_and_two_of_one_name_are_told_apart(prepared, home):
    prepared(make_loans(400))
    prepared(make_loans(401))
    assert list(list_uploads().values()) == ["t.csv", "t.csv (2)"]
    assert stat.S_IMODE((home / "uploads").stat().st_mode) == 0o700
