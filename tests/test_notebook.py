"""`hide` as it is used in a notebook: other containers, small groups, the bar and the plot."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

import fairviz
from fairviz.evaluation.task import neighbours_kept
from fairviz.groups import named_sizes

RNG = np.random.default_rng(0)


def people(sizes):
    gender = np.random.default_rng(0).permutation(np.repeat(list(sizes), list(sizes.values())))
    pay = np.random.default_rng(1).normal(3000 + 900 * (gender == "man"), 400).round()
    return pd.DataFrame({"gender": gender, "pay": pay})


@pytest.fixture(scope="module")
def result():
    table = people({"woman": 500, "man": 500, "non-binary": 9, "Jo Smith": 1})
    return table, fairviz.hide(table, "gender", threshold=0.68, key="key")


def test_a_small_group_is_censored_and_named_beside_the_verdict(result, tmp_path):
    table, result = result
    assert result.verdict == "met" and len(result.data) == len(table)
    assert (result.data["pay"] != table["pay"])[table["gender"] == "non-binary"].any()
    assert (
        result.summary()
        .splitlines()[0]
        .endswith(
            "The verdict covers “man”, “woman”. Censored, but too few to judge: "
            "“non-binary” (9 rows), “(rarer values)” (1 row)."
        )
    )
    result.report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "non-binary" in report and "Smith" not in report


@pytest.mark.parametrize("sizes", [{"woman": 500, "man": 9}, {"woman": 50, "man": 50, "other": 30}])
def test_small_groups_stop_the_job_only_if_too_little_would_be_judged(sizes):
    with pytest.raises(fairviz.InputError, match="too few to train on and audit"):
        fairviz.hide(people(sizes), "gender")


def test_an_audit_leaves_a_small_group_out_unless_it_clearly_leaks(result):
    table, result = result
    found = fairviz.audit(result.data, table["gender"], threshold=0.72)
    assert (found.verdict, found.rows) == ("met", 1000)
    assert found.coverage == result.audit.coverage.replace("Censored, but too", "Too")

    table = people({"woman": 800, "man": 800, "non-binary": 30})
    titles = pd.DataFrame({"is Mx": table["gender"] == "non-binary", "age": table.index % 50})
    found = fairviz.audit(titles, table["gender"], threshold=0.7)
    assert (found.verdict, found.coverage) == ("not met", "")


def test_no_protected_column_is_lost_with_the_small_groups():
    table = people({"woman": 600, "man": 600})
    table["is disabled"] = table.groupby("gender").cumcount() < 39
    with pytest.raises(fairviz.InputError, match="too few to train on and audit"):
        fairviz.hide(table, ["gender", "is disabled"])


def test_the_label_of_one_person_with_many_rows_is_not_named():
    labels = pd.DataFrame({"gender": ["Jo's words"] * 6 + ["agender"] * 5})
    found = named_sizes(labels, [0] * 6 + [1, 2, 3, 4, 5])
    assert found == {"(rarer values)": 6, "agender": 5}


def test_a_method_that_reads_the_group_censors_a_small_one_again_in_the_same_way():
    table = people({"woman": 150, "man": 160, "non-binary": 9}).assign(y=lambda t: t.index % 2)
    result = fairviz.hide(table, "gender", target="y", method="vfae", threshold=1, key="key")
    assert result.apply(table)["pay"].tolist() == pytest.approx(result.data["pay"].tolist(), abs=1)


def test_the_plot_rings_the_result_on_the_trade_off(result):
    result = result[1]
    traces = {trace.name: trace for trace in result.plot().data}
    assert traces["Picked"].x == (result.audit.leakage,)
    assert max(traces["Table repair"].x) > 0.8 > 0.6 > min(traces["Table repair"].x)


@pytest.mark.parametrize(
    ("is_notebook", "progress", "is_shown"),
    [(True, True, True), (True, False, False), (False, True, False)],
)
def test_the_bar_is_for_a_terminal_or_notebook(
    is_notebook, progress, is_shown, monkeypatch, capsys
):
    if is_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    fairviz.hide(people({"woman": 60, "other": 60}), "gender", threshold=1, progress=progress)
    assert ("% |" in capsys.readouterr().err) == is_shown


def test_a_message_names_the_argument_and_not_the_flag():
    table = people({"woman": 100, "man": 100})
    with pytest.raises(fairviz.InputError, match=r"needs a target \(target=\)"):
        fairviz.hide(table, "gender", favourable="yes")
    table["pay"] = table["pay"].astype(str).mask(table.index == 7, "plenty")
    with pytest.raises(fairviz.InputError, match=r"index 7.*as a category \(kinds=\)"):
        fairviz.hide(table, "gender", kinds={"pay": "number"})


def nearest(rows):
    return NearestNeighbors(n_neighbors=10, metric="cosine").fit(rows).kneighbors()[1]


def share_kept(original, given):
    pairs = zip(nearest(original), nearest(given), strict=True)
    return np.mean([len(set(first) & set(second)) / 10 for first, second in pairs])


def test_neighbours_are_counted_as_a_search_would_find_them():
    rows = RNG.normal(size=(200, 8))
    noisy, lines = rows + RNG.normal(size=rows.shape), np.arange(200)
    half = lines + 200 * (lines % 2)
    found = neighbours_kept(rows, both := np.vstack([rows, noisy]), [lines, half, lines + 200])
    assert found == pytest.approx([1, share_kept(rows, both[half]), share_kept(rows, noisy)])


def test_vectors_come_back_as_vectors_with_a_warning_if_search_is_spoiled():
    rng = np.random.default_rng(1)
    groups = rng.integers(0, 2, 600)
    vectors = rng.normal(size=(600, 24)) * (1 + groups[:, None] * (np.arange(24) < 12))
    with pytest.warns(UserWarning, match="Search is spoiled"):
        result = fairviz.hide(vectors, groups, threshold=0.68, key="key")
    assert result.data.shape == vectors.shape and result.data.dtype == vectors.dtype
    assert fairviz.audit(vectors, groups).leakage > 0.8 > result.audit.leakage
    np.testing.assert_allclose(result.apply(vectors[:5]), result.data[:5], atol=1e-3)
    kept = result.trade_off().set_index("threshold")["neighbours_kept"]
    assert kept[0.68] == pytest.approx(share_kept(vectors, result.data), abs=0.03)


@pytest.mark.parametrize(
    ("rows", "groups", "cause"),
    [
        (np.zeros((100, 3)), "sex", "one value for each of the 100 rows"),
        (["a text"] * 100, ["f", "m"], "one value for each of the 100 rows"),
        (np.zeros((100, 3, 3)), ["f", "m"] * 50, "rows of numbers or a list of texts"),
        ({"pay": [1, 2]}, "sex", "expected a data frame"),
    ],
)
def test_rows_and_groups_that_do_not_fit_are_refused(rows, groups, cause):
    with pytest.raises(fairviz.InputError, match=cause):
        fairviz.hide(rows, groups)
