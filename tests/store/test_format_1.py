"""What the first release stored or let users pickle. Never regenerate these fixtures."""

import json
import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.data.prepared import prepare
from fairviz.data.uploads import Upload, list_uploads
from fairviz.pipeline.choice import choose
from fairviz.pipeline.download import Export
from fairviz.report.choice_report import choice_report
from fairviz.store.runs import list_runs

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
METHODS = list(EXPECTED["codes"])


@pytest.fixture
def upload(home):
    shutil.copytree(FOLDER / "home", home)
    (source,) = list_uploads()
    return Upload(source)


def first_rows(upload):
    table = upload.table()
    return pd.DataFrame({name: table.cells(name) for name in table.profiles}).head(3)


def test_every_method_of_the_first_release_is_covered():
    assert len(METHODS) == 11


@pytest.mark.parametrize("method", METHODS)
def test_a_model_file_gives_the_codes_that_it_gave(method, upload):
    model = fairviz.load(FOLDER / "models" / f"{method}.fairviz")
    inputs = model.read_frame(first_rows(upload))
    groups = {} if inputs.labels is None else {"sensitive_features": inputs.labels}
    model.censor.noise_seed = 0  # the recorded codes were drawn from a seed, and not from a key
    codes = model.censor.transform(inputs.features, **groups)
    assert model.transform(first_rows(upload)).shape == codes.shape
    np.testing.assert_allclose(codes, EXPECTED["codes"][method], atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_pickled_censor_gives_the_codes_that_it_gave(method, upload):
    censor = joblib.load(FOLDER / "pickles" / f"{method}.joblib")
    groups = {"sensitive_features": first_rows(upload)["sex"]}
    features = np.float32(EXPECTED["features"])
    codes = censor.transform(features, **groups if censor.needs_sensitive_features else {})
    np.testing.assert_allclose(codes, EXPECTED["codes"][method], atol=1e-3)
    if method in EXPECTED["restored"]:
        restored = censor.inverse_transform(codes)
        np.testing.assert_allclose(restored, EXPECTED["restored"][method], atol=1e-3)
    if censor.validation_report_:
        assert "best attacker" in censor.validation_report_.summary()


def test_a_pickled_model_gives_the_codes_that_it_gave(upload):
    codes = joblib.load(FOLDER / "pickles" / "loaded-model.joblib").transform(first_rows(upload))
    np.testing.assert_allclose(codes, EXPECTED["codes"]["leace"], atol=1e-3)


def test_a_sweep_and_its_upload_open_and_export(upload, tmp_path):
    (run,) = list_runs()
    assert (run.name, run.state.status, run.spec.sweep) == ("A sweep", "done", True)
    assert upload.roles() == run.spec.data.roles
    assert prepare(run.spec.data).fingerprint == run.data().fingerprint
    choice = choose(run, 0.9)
    assert choice.question.methods == ["noisy-bottleneck", "certified-cells"]
    assert "The limit of 90" in choice_report(choice)
    Export.of(choice.chosen).write(tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").shape == (240, 3)
