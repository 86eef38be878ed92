"""The public interface, as a scikit-learn user meets it."""

import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpydoc.docscrape import NumpyDocString
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from typer.testing import CliRunner

import fairviz
from fairviz.censors.registry import METHODS
from fairviz.cli import commands
from tests.samples import planted

X, GROUPS, Y = planted(400)
TABLE = pd.DataFrame(X).add_prefix("x")
CLASSES = [method.class_name for method in METHODS.values()]


@pytest.mark.parametrize("name", [*CLASSES, "AuditReport", "audit", "load", "save"])
def test_the_docstring_covers_every_parameter(name):
    member = getattr(fairviz, name)
    sections = NumpyDocString(inspect.getdoc(member))
    documented = [parameter.name for parameter in sections["Parameters"]]
    assert documented == list(inspect.signature(member).parameters)
    assert sections["Examples"]
    if inspect.isclass(member):
        assert sections["Attributes"]
        assert sections["References"]


@pytest.mark.parametrize("rows", [X, TABLE], ids=["array", "frame"])
def test_a_saved_censor_is_applied_from_the_command_line(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    censor = fairviz.AlfrDS(epochs=3, random_state=np.random.RandomState(0))
    fairviz.save(censor.fit(rows, sensitive_features=GROUPS), "model")
    (TABLE.iloc[:, ::-1] if rows is TABLE else TABLE).to_csv("new.csv", index=False)
    result = CliRunner().invoke(commands, ["apply", "model", "new.csv", "--output", "out.csv"])
    assert result.exit_code == 0, result.output
    expected = censor.inverse_transform(censor.transform(rows))
    np.testing.assert_allclose(pd.read_csv("out.csv"), expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore:This model adds fresh noise")
def test_a_saved_censor_that_needs_the_groups_asks_for_their_column(tmp_path):
    censor = fairviz.Vfae(epochs=1).fit(TABLE, sensitive_features={"sex": GROUPS})
    fairviz.save(censor, tmp_path / "model")
    model = fairviz.load(tmp_path / "model")
    assert model.columns == [*TABLE, "sex"]
    assert model.transform(TABLE.assign(sex=GROUPS)).shape == (400, 50)


@pytest.mark.parametrize(
    ("thing", "cause"), [(fairviz.Leace(), "not fitted"), (LogisticRegression(), "fairviz censor")]
)
def test_what_cannot_be_saved_is_refused(thing, cause, tmp_path):
    with pytest.raises(fairviz.InputError, match=cause):
        fairviz.save(thing, tmp_path / "model")


def test_a_search_can_score_leakage_beside_the_task():
    steps = Pipeline(
        [("censor", fairviz.Prototypes(random_state=0)), ("task", LogisticRegression())]
    )
    grid = {"censor__weight": [0.0, 8.0]}
    scoring = {"leakage": fairviz.leakage_scorer, "auc": "roc_auc"}
    search = GridSearchCV(steps, grid, scoring=scoring, refit=False, cv=2, error_score="raise")
    with pytest.raises(fairviz.InputError, match="enable_metadata_routing"):
        fairviz.leakage_scorer(steps, X, Y)
    with sklearn.config_context(enable_metadata_routing=True):
        raw, censored = search.fit(X, Y, sensitive_features=GROUPS).cv_results_["mean_test_leakage"]
    assert raw + 0.05 < censored <= -0.5


def test_groups_may_be_a_dict_of_columns():
    report = fairviz.audit(X, {"sex": GROUPS, "old": pd.Series(Y)})
    assert list(report.by_attribute()) == ["sex × old", "sex", "old"]


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ("sex", "Got 'sex'"),
        (3, "Got a int"),
        (set(GROUPS), "Got a set"),
        (np.zeros((400, 2, 2)), "3 dimensions"),
        ({"a": GROUPS, "b": Y[:5]}, "equal length"),
        ({"a": "female"}, "equal length"),
        ([[1], [1, 2]] * 200, "one label in each cell"),
        (pd.DataFrame(np.c_[GROUPS, Y], columns=["a", "a"]), "same name"),
    ],
)
def test_groups_in_a_form_that_cannot_be_used_are_refused(groups, cause):
    with pytest.raises(fairviz.InputError, match=cause):
        fairviz.Leace().fit(X, sensitive_features=groups)


@pytest.mark.parametrize("left", [{"is_a": GROUPS == "a"}, {"sex": X[:, 0]}])
def test_a_protected_column_left_in_is_pointed_out(left):
    with warnings.catch_warnings(action="error"):
        fairviz.Leace().fit(TABLE.assign(constant=1), sensitive_features={"sex": GROUPS})
    with pytest.warns(UserWarning, match=f"'{next(iter(left))}' of X is the protected") as caught:
        fairviz.Leace().fit(TABLE.assign(**left), sensitive_features={"sex": GROUPS})
    assert caught[0].filename == __file__
