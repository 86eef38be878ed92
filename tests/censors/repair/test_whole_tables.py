"""What must hold in a table that comes back: its dates, its people, its sums and its types."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fairviz

N = 900
IS_MALE = np.random.default_rng(0).random(N) < 0.5
OPEN = pd.Timestamp("9999-12-31")

pytestmark = [pytest.mark.plumbing, pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def repaired(table, groups=IS_MALE, **options):
    """At full strength."""
    censor = fairviz.TableRepair(0.5, random_state=0, noise_seed=0)
    return censor.fit(table, sensitive_features=groups, **options)


def dates(start, days):
    return pd.Series(pd.Timestamp(start) + pd.to_timedelta(days, "D")).dt.as_unit("us")


def age_at(born, day):
    return day.year - born.year - (100 * day.month + day.day < 100 * born.month + born.day)


def gap(values, groups=IS_MALE):
    return abs(values[groups].mean() - values[~groups].mean()) / values.std()


@pytest.mark.parametrize("n_days", [31, 365])
def test_later_orders_keep_their_day_and_have_the_wait_repaired(rng, n_days):
    def orders(start, n_days):
        ordered = dates(start, rng.integers(0, n_days, N))
        waits = pd.to_timedelta(1 + rng.poisson(3 + 8 * IS_MALE), "D")
        return pd.DataFrame({"ordered": ordered, "shipped": ordered + waits})

    later = orders("2026-01-01", 31)
    out = repaired(orders("2025-01-01", n_days)).transform(later)
    assert out["ordered"].equals(later["ordered"])
    before, after = (gap((t["shipped"] - t["ordered"]).dt.days) for t in (later, out))
    assert after < 0.3 < 1.4 < before


def test_a_far_number_stays_and_a_new_label_is_no_old_one(rng):
    jobs = np.where(rng.random(N) < 0.2 + 0.6 * IS_MALE, "a", "b")
    table = pd.DataFrame({"age": rng.normal(36 + 9 * IS_MALE, 7).round(), "job": jobs})
    later = table.assign(age=95.0, job="pilot")
    censor = repaired(table)
    assert (censor.transform(table) != table).any().all()
    assert censor.transform(later).equals(later.assign(job="(other)"))


def test_what_is_fixed_for_a_person_stays_fixed_at_every_limit(rng, tmp_path):
    person = np.repeat(np.arange(300), 3)
    is_male, year = IS_MALE[person], rng.integers(2015, 2026, N)
    born = rng.normal(1975 - 12 * IS_MALE[:300], 8).round().astype(int)[person]
    table = pd.DataFrame({"patient": [f"P{n:04}" for n in person], "sex": is_male, "born": born})
    table = table.assign(
        year=year, age=year - born, weight=rng.normal(68 + 14 * is_male, 9).round()
    )
    result = fairviz.hide(table, "sex", threshold=0.5, key="key")
    for out in (result.data, result.at(0.75).data):
        assert (out["born"] != born).any()
        assert (out["born"].groupby(person).nunique() == 1).all()
        assert (out["age"] == out["year"] - out["born"]).all()
    assert all(
        gap(result.data[name], is_male) < gap(table[name], is_male) / 2
        for name in ("born", "weight")
    )
    result.save(tmp_path / "model")
    assert fairviz.load(tmp_path / "model").transform(table, key="key").equals(result.data)


def test_an_age_stays_right_beside_a_date_of_birth_in_any_month(rng):
    born = dates("1985-01-01", rng.normal(-3000 * IS_MALE, 2500).round())
    june, november = pd.Timestamp("2025-06-30"), pd.Timestamp("2025-11-30")
    censor = repaired(pd.DataFrame({"born": born, "age": age_at(born.dt, june)}))
    assert censor.rules_ == ["age = whole years from born"]
    for day in (june, november):
        out = censor.transform(pd.DataFrame({"born": born, "age": age_at(born.dt, day)}))
        assert gap(out["age"]) < 0.3
        assert (out["age"] == age_at(out["born"].dt, day)).all()

    seen = dates("2020-01-01", rng.integers(0, 1500, N) + 400 * IS_MALE)
    table = pd.DataFrame({"born": born, "seen": seen, "age": age_at(born.dt, seen.dt)})
    out = repaired(table).transform(table)
    assert (out != table).any().all()
    assert (out["age"] == age_at(out["born"].dt, out["seen"].dt)).all()


def test_a_chain_of_rounded_sums_balances_to_the_cent(rng):
    hours, rate = (
        rng.normal(150 + 15 * IS_MALE, 15).round(),
        rng.normal(20 + 3 * IS_MALE, 3).round(2),
    )
    base, bonus = (hours * rate).round(2), rng.gamma(2, 100, N).round(2)
    gross, pension = (base + bonus).round(2), (0.05 * base).round(2)
    tax = (0.22 * (gross - pension)).round(2)
    columns = {"net": (gross - pension - tax).round(2), "pension": pension, "hours": hours}
    table = pd.DataFrame(
        columns | {"tax": tax, "gross": gross, "bonus": bonus, "base": base, "rate": rate}
    )
    out = repaired(table).transform(table)
    assert gap(out["net"]) < 0.3 < gap(table["net"])
    for rest in (
        "base - hours * rate",
        "pension - 0.05 * base",
        "tax - 0.22 * (gross - pension)",
        "gross - base - bonus",
        "net - gross + pension + tax",
    ):
        assert out.eval(rest).abs().max() < 0.0051, rest


@pytest.mark.parametrize("method", ["table-repair", "leace"])
@pytest.mark.parametrize("share", [0.003, 0.4])
def test_an_end_is_real_or_open_and_never_between(rng, tmp_path, method, share):
    start = dates("2015-01-01", rng.integers(0, 2000, N))
    end = start + pd.to_timedelta(rng.integers(30, 400, N) + 300 * IS_MALE, "D")
    end = end.mask(rng.random(N) < share * (0.5 + IS_MALE), OPEN).dt.strftime("%Y-%m-%d")
    table = pd.DataFrame({"sex": IS_MALE, "start": start, "end": end})
    fairviz.hide(table, "sex", threshold=0.6, method=method).write(tmp_path / "out.csv")
    ends = pd.read_csv(tmp_path / "out.csv")["end"]
    is_open = ends == "9999-12-31"
    assert (ends[~is_open] < "2024").all()
    assert is_open.mean() == pytest.approx((end == "9999-12-31").mean(), rel=0.2, abs=0.01)
    assert (ends != end).mean() > 0.1


def test_names_and_types_come_back_and_can_be_written(rng, tmp_path):
    pay = [Decimal(f"{x:.2f}") for x in rng.normal(3000 + 900 * IS_MALE, 400)]
    days = [datetime.date(2020 + int(male), 1, 1 + n % 28) for n, male in enumerate(IS_MALE)]
    table = pd.DataFrame(
        {
            "net  pay ": pd.array(pay, pd.ArrowDtype(pa.decimal128(10, 2))),
            "day": pd.array(days, pd.ArrowDtype(pa.date32())),
            "band": pd.cut(rng.normal(40 + 8 * IS_MALE, 10), [0, 30, 40, 50, 120]),
            "height": rng.normal(1.65 + 0.08 * IS_MALE, 0.07).round(2).astype("float32"),
            "version": rng.choice(["1.1", "1.10", "1.2"], N),
        }
    )
    result = fairviz.hide(table.assign(sex=IS_MALE), "sex", threshold=0.6, key="key")
    assert result.data.dtypes.equals(table.dtypes)
    assert result.apply(table).equals(result.data)
    doubled = result.apply(table.assign(height=table["height"].astype(float).round(2)))
    assert doubled["height"].astype("float32").equals(result.data["height"])

    result.write(tmp_path / "out.parquet")
    assert "(30, 40]" in set(pd.read_parquet(tmp_path / "out.parquet")["band"])
    result.write(tmp_path / "out.xlsx")
    assert set(pd.read_excel(tmp_path / "out.xlsx", dtype=str)["version"]) == set(table["version"])
    amounts = table[["net  pay ", "day"]]
    assert repaired(amounts).transform(amounts).dtypes.equals(amounts.dtypes)


def test_a_total_follows_its_other_parts_where_one_is_left_blank(rng):
    base, bonus = rng.normal(3000 + 900 * IS_MALE, 400).round(), rng.integers(0, 300, N) * 1.0
    bonus[::2] = 0
    table = pd.DataFrame({"base": base, "bonus": bonus, "total": base + bonus})
    out = repaired(table).transform(table.replace({"bonus": {0: np.nan}}))
    assert (out["base"] != base)[::2].mean() > 0.2
    assert (out["total"] == out["base"] + out["bonus"].fillna(0)).all()


def test_nobody_is_hired_younger_than_anybody_was(rng):
    born = dates("1985-01-01", rng.integers(-4000, 4000, N) - 3000 * IS_MALE)
    hired = dates("2005-01-01", rng.integers(0, 7000, N)).clip(born + pd.Timedelta(days=6600))
    table = pd.DataFrame({"born": born, "hired": hired})
    out = repaired(table).transform(table)
    assert gap(out["born"]) < 0.4
    assert age_at(out["born"].dt, out["hired"].dt).min() == 18


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("threshold", [0.6, 0.9])
@pytest.mark.parametrize("name", ["pay", "note"])
def test_a_table_whose_every_column_is_kept_comes_back_as_it_is(name, threshold, tmp_path):
    groups = np.random.default_rng(0).integers(0, 2, 300)
    pay = np.random.default_rng(0).normal(groups)
    table = pd.DataFrame({"pay": pay, "note": [f"note {n}" for n in range(300)]})[[name]]
    repair = fairviz.TableRepair(threshold, keep=[name], random_state=0)
    repair.fit(table, sensitive_features=groups)
    fairviz.save(repair, tmp_path / "model")
    for transform in (repair.transform, fairviz.load(tmp_path / "model").transform):
        assert transform(table).equals(table) and transform(table[:1]).equals(table[:1])
