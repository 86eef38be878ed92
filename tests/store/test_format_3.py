"""What the third release stored or let users pickle. Never regenerate these fixtures."""

import json
import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.data.uploads import Upload
from fairviz.pipeline.choice import ALL_METHODS, choose
from fairviz.pipeline.download import Export
from fairviz.report.choice_report import choice_report
from fairviz.store.runs import find_run
from tests.cli.steps import cells, run

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-3"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
NEW = pd.read_csv(FOLDER / "new.csv")


@pytest.fixture
def stored(home):
    shutil.copytree(FOLDER / "home", home)


def figures(choice):
    return {
        "verdict": choice.report.verdict,
        "fit": choice.chosen.fit.number,
        "step": choice.chosen.step,
        "leakage": choice.report.leakage,
        "lowest_met": choice.report.lowest_met,
        "accuracy": choice.after.task.accuracy,
        "ratio": choice.policy.after.ratio.value,
    }


def test_a_keyed_apply_gives_the_answer_that_it_gave(tmp_path):
    files = f"{FOLDER}/models/table-repair.fairviz {FOLDER}/new.csv"
    run(f"apply {files} --key {FOLDER}/secret.key --output {tmp_path}/out.csv")
    answer = cells(FOLDER / "new-censored.csv")
    assert cells(tmp_path / "out.csv").equals(answer)
    assert not answer.equals(cells(FOLDER / "new.csv"))
    model = joblib.load(FOLDER / "pickles" / "loaded-model.joblib")
    found = model.transform(NEW, key=(FOLDER / "secret.key").read_text())
    assert found.astype(str).equals(answer)


@pytest.mark.filterwarnings("ignore::fairviz.ThresholdWarning")
def test_a_pickled_repair_gives_the_answers_that_it_gave():
    repair = joblib.load(FOLDER / "pickles" / "table-repair.joblib")
    assert repair.rules_ == ["total = income + bonus"]
    for limit, answer in EXPECTED["table-repair"].items():
        found = repair.at(float(limit)).transform(NEW.drop(columns="id"), ids=NEW["id"], key="k")
        assert found.to_dict("list") == answer


def test_a_flow_gives_the_codes_that_it_gave():
    rows, codes = (np.array(EXPECTED["latent-flow"][part]) for part in ("rows", "codes"))
    pickled = joblib.load(FOLDER / "pickles" / "latent-flow.joblib")
    model = fairviz.load(FOLDER / "models" / "latent-flow.fairviz")
    for flow, given in (pickled, rows), (model, pd.DataFrame(rows)):
        np.testing.assert_allclose(flow.transform(given, ids=range(6), key="k"), codes, atol=1e-3)


@pytest.mark.model
@pytest.mark.parametrize("method", ["redact", "neutral-topics"])
def test_a_text_censor_gives_the_answers_that_it_gave(method):
    texts, answers = pd.DataFrame({"review": EXPECTED["texts"]}), EXPECTED[method]
    pickled = joblib.load(FOLDER / "pickles" / f"{method}.joblib")
    assert np.asarray(pickled.transform(texts)).tolist() == answers["pickle"]
    model = fairviz.load(FOLDER / "models" / f"{method}.fairviz")
    assert model.transform(texts)["review"].tolist() == answers["model"]


def test_a_slider_keeps_its_figures_and_its_download(stored, tmp_path):
    slider = find_run("A slider")
    for limit, answer in EXPECTED["slider"].items():
        assert figures(choose(slider, float(limit))) == pytest.approx(answer)
    for limit, answer in EXPECTED["all methods"].items():
        assert figures(choose(slider, float(limit)).among(ALL_METHODS)) == pytest.approx(answer)
    assert "The limit of 75 in 100 is met" in choice_report(choose(slider, 0.75))
    Export.of(choose(slider, 0.75).chosen).write(tmp_path / "out.csv")
    assert cells(tmp_path / "out.csv").equals(cells(FOLDER / "slider-at-75.csv"))


def test_a_keyed_run_downloads_the_file_that_it_gave(stored, tmp_path):
    choice = choose(find_run("A repair"))
    assert figures(choice) == pytest.approx(figures(choice) | EXPECTED["repair"])
    Export.of(choice.chosen).write(tmp_path / "out.csv")
    assert cells(tmp_path / "out.csv").equals(cells(FOLDER / "censored.csv"))


def test_an_upload_keeps_its_rows(stored):
    table = Upload(find_run("A repair").spec.data.source).table()
    assert table.cells("id").tolist() == cells(FOLDER / "censored.csv")["id"].tolist()
