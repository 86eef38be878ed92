"""From `hide` to a model in production, where one person must get one answer."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairviz
from fairviz.data.builtin.loans import make_loans
from fairviz.files import private_folder
from fairviz.model.keys import keep_key

LOANS = make_loans(1000).assign(customer=lambda table: "C" + table.index.astype(str))
OPTIONS = {"target": "repayment", "favourable": "repaid", "keep": "customer", "threshold": 0.7}


@pytest.fixture(scope="module")
def result():
    return fairviz.hide(LOANS, "sex", key="secret", **OPTIONS)


@pytest.fixture
def model(result, tmp_path):
    result.save(tmp_path / "model.fairviz")
    return fairviz.load(tmp_path / "model.fairviz")


def test_one_computer_gives_one_answer_and_the_key_takes_it_to_another(tmp_path, monkeypatch):
    first, second = (fairviz.hide(LOANS, "sex", **OPTIONS) for _ in range(2))
    assert first.data.equals(second.data) and first.summary() == second.summary()
    first.save(tmp_path / "model.fairviz")
    assert first.key.split("-")[1].encode() not in (tmp_path / "model.fairviz").read_bytes()
    model, income = fairviz.load(tmp_path / "model.fairviz"), first.data["income"]
    assert model.transform(LOANS)["income"].equals(income)

    monkeypatch.setenv("FAIRVIZ_HOME", str(tmp_path / "another computer"))
    keep_key(private_folder("keys") / "own.key", b"its own secret")
    assert model.transform(LOANS, key=first.key)["income"].equals(income)
    with pytest.warns(UserWarning, match="not the key"):
        assert not model.transform(LOANS)["income"].equals(income)


def test_a_row_gets_its_answer_in_the_batch_in_whatever_form_it_comes(result, model):
    rows = LOANS[result.data["income"] != LOANS["income"]].head(3).reset_index(drop=True)
    batch, records = model.transform(rows, key="secret"), rows.to_dict("records")
    array = rows[model.columns].to_numpy()
    from_array = model.transform(array, ids=rows["customer"], key="secret")
    assert from_array.to_dict() == batch[model.columns].to_dict()
    assert model.transform(records, key="secret").to_dict() == batch.to_dict()
    assert model.transform(records[0], key="secret").to_dict() == batch.head(1).to_dict()
    with pytest.raises(fairviz.InputError, match="array of shape"):
        model.transform(array[:, 1:])
    with pytest.raises(fairviz.InputError, match="A dict is one row"):
        model.transform(rows.to_dict("list"))


def test_a_server_gives_its_key_to_load_and_no_printout_shows_it(result, tmp_path):
    result.save(tmp_path / "model.fairviz")
    pipeline = make_pipeline(fairviz.load(tmp_path / "model.fairviz", key="secret"))
    deployed = pickle.loads(pickle.dumps(pipeline.set_output(transform="pandas")))
    assert deployed.transform(LOANS)["income"].equals(result.data["income"])
    assert "secret" not in repr(pipeline) + repr(pipeline.get_params())
    fairviz.save(pipeline[0], tmp_path / "again.fairviz")
    assert b"secret" not in (tmp_path / "again.fairviz").read_bytes()


def test_where_many_people_have_equal_rows_one_alone_needs_an_id(tmp_path):
    rng = np.random.default_rng(0)
    sex = rng.integers(0, 2, 600)
    table = pd.DataFrame({"sex": sex, "grade": rng.binomial(4, 0.3 + 0.4 * sex)})
    result = fairviz.hide(table, "sex", threshold=0.7, key="secret")
    result.save(tmp_path / "model.fairviz")
    model = fairviz.load(tmp_path / "model.fairviz", key="secret")
    for transform in (model.transform, model.censor.transform, result.apply):
        with pytest.raises(fairviz.InputError, match="needs each person's id"):
            transform(table[["grade"]].head(1))
    with pytest.warns(UserWarning, match="needs each person's id"):
        model.transform(table.head(2))
    answers = {model.transform({"grade": 4}, ids=[person]).iloc[0, 0] for person in range(30)}
    assert len(answers) > 1


def staff(n_rows=900):
    """With each type of column, a rule, an order and gaps."""
    rng = np.random.default_rng(0)
    is_man = rng.random(n_rows) < 0.5
    hired = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 2000, n_rows), "D")
    table = pd.DataFrame({"sex": np.where(is_man, "m", "f"), "hired": hired})
    table["promoted"] = hired + pd.to_timedelta(rng.integers(1, 400, n_rows) + 200 * is_man, "D")
    table["hours"] = rng.poisson(30 + 8 * is_man)
    table["rate"] = rng.normal(20 + 3 * is_man, 3).round(1)
    table["pay"] = (table["hours"] * table["rate"]).round(2)
    table["height"] = rng.normal(1.65 + 0.1 * is_man, 0.07).round(2).astype("float32")
    table["bonus"] = np.where(rng.random(n_rows) < 0.6 - 0.4 * is_man, np.nan, 500)
    table["is remote"] = rng.random(n_rows) < 0.7 - 0.4 * is_man
    has_car = pd.Series(rng.random(n_rows) < 0.5, dtype="boolean")
    table["has car"] = has_car.mask(rng.random(n_rows) < 0.6 - 0.5 * is_man)
    table["site"] = pd.Series(np.where(rng.random(n_rows) < 0.5, "north", "south"), dtype=object)
    table["grade"] = rng.binomial(3, 0.3 + 0.3 * is_man)
    table["team"] = pd.Categorical(np.array(["a", "b", "c"])[rng.binomial(2, 0.3 + 0.3 * is_man)])
    return table


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_one_row_gets_the_cells_and_the_types_that_it_gets_in_a_batch(tmp_path):
    table = staff()
    result = fairviz.hide(table, "sex", threshold=0.7, kinds={"grade": "category"}, key="secret")
    assert any("×" in rule for rule in result.rules)
    result.save(tmp_path / "model.fairviz")
    model, rows = fairviz.load(tmp_path / "model.fairviz", key="secret"), table.head(120)
    batch = model.transform(rows)
    assert (batch.astype(str) != rows[batch.columns].astype(str)).sum().gt(0).sum() >= 8
    alone = pd.concat(model.transform(rows.iloc[[number]]) for number in range(len(rows)))
    pd.testing.assert_frame_equal(alone, batch)

    records = (
        rows.astype(object).where(rows.notna(), None).assign(height=rows["height"].astype(str))
    )
    by_id = model.transform(rows, ids=rows.index).astype({"team": str, "height": str})
    sent = [model.transform(row, ids=[n]) for n, row in enumerate(records.to_dict("records"))]
    answers = pd.concat(sent, ignore_index=True).astype(
        {"bonus": float, "height": float, "has car": "boolean"}
    )
    pd.testing.assert_frame_equal(answers, by_id.astype({"height": float}), check_dtype=False)


@pytest.mark.filterwarnings("ignore:This is not the key")
def test_a_loaded_model_stays_fitted_in_a_pipeline_that_is_cloned_and_pickled(model):
    numbers = make_column_transformer((StandardScaler(), ["income", "credit score"]))
    pipeline = clone(make_pipeline(model, numbers, LogisticRegression()))
    scores = pipeline.fit(LOANS, LOANS["repayment"]).decision_function(LOANS)
    deployed = pickle.loads(pickle.dumps(pipeline))
    assert deployed.decision_function(LOANS[:20].to_dict("records")) == pytest.approx(scores[:20])


def test_an_id_is_one_person_as_bytes_or_as_text(model):
    rows, ids = LOANS.head(50), LOANS["customer"].head(50).tolist()
    as_bytes = model.transform(rows, ids=[each.encode() for each in ids], key="secret")
    assert as_bytes.equals(model.transform(rows, ids=ids, key="secret"))


def test_a_result_that_was_read_can_be_pickled(result):
    table = result.data
    again = pickle.loads(pickle.dumps(result))
    assert again.data.equals(table)
    assert again.at(0.8).data.equals(result.at(0.8).data)


def test_a_dask_cluster_gives_the_rows_that_one_process_gives(model):
    distributed = pytest.importorskip("distributed")
    frames = pytest.importorskip("dask.dataframe")
    whole = model.transform(LOANS, key="secret")
    parts = frames.from_pandas(LOANS, 4).map_partitions(model.transform, key="secret", meta=whole)
    with distributed.Client(n_workers=1, host="127.0.0.1", dashboard_address=None):
        pd.testing.assert_frame_equal(parts.compute(), whole, check_dtype=False)


def test_a_ratio_gives_the_loosest_limit_that_proves_it(result):
    table = result.trade_off().query("verdict == 'met'").set_index("threshold")
    ratio = 0.82  # which the untouched table seems to reach, but does not prove
    reaching, found = table.index[table["impact_ratio"] >= ratio], result.at(min_ratio=ratio)
    assert reaching.min() <= found.threshold < reaching.max() == 1
    assert "is the loosest limit that proves" in found.summary()
    with pytest.warns(UserWarning, match="No limit proves"):
        assert result.at(min_ratio=table["impact_ratio"].max()).verdict == "met"
    assert result.at(reaching.min(), min_ratio=ratio).threshold == reaching.min()
    with pytest.raises(fairviz.InputError, match="No limit that is met"):
        result.at(0.5, min_ratio=ratio)
    with pytest.warns(UserWarning, match="nothing need be hidden"):
        assert result.at(min_ratio=0.1).threshold == 1
    asked = fairviz.hide(LOANS, "sex", target="repayment", favourable="repaid", min_ratio=ratio)
    assert asked.verdict == "met"
    assert asked.trade_off().set_index("threshold")["impact_ratio"][asked.threshold] >= ratio


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_ratio": 80}, "Got 80 as the lowest ratio"),
        ({"min_ratio": 0.8}, "needs target and favourable"),
        ({"kinds": {"age": "label"}}, "'label' in kinds"),
    ],
)
def test_a_bad_argument_is_named(options, cause):
    with pytest.raises(fairviz.InputError, match=cause):
        fairviz.hide(LOANS, "sex", **options)


def test_a_column_is_read_as_the_kind_that_is_asked_for():
    result = fairviz.hide(LOANS[["sex", "age", "region"]], "sex", kinds={"age": "identifier"})
    assert list(result.data) == ["region"]
