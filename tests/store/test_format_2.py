"""What the second release stored or let users pickle. Never regenerate these fixtures."""

import json
import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.pipeline.choice import choose
from fairviz.pipeline.download import Export
from fairviz.report.choice_report import choice_report
from fairviz.store.figures import LIMITS
from fairviz.store.runs import find_run
from tests.cli.steps import cells, run

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-2"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
NEW = pd.read_csv(FOLDER / "new.csv")
COLUMNS = ["occupation", "hours per week", "income", "region"]


@pytest.fixture
def stored(home):
    shutil.copytree(FOLDER / "home", home)


def test_a_keyed_apply_gives_the_answer_that_it_gave(tmp_path):
    files = f"{FOLDER}/models/table-repair.fairviz {FOLDER}/new.csv"
    run(f"apply {files} --id id --key {FOLDER}/secret.key --output {tmp_path}/out.csv")
    answer = cells(FOLDER / "new-censored.csv")
    assert cells(tmp_path / "out.csv").equals(answer)
    assert not answer.equals(cells(FOLDER / "new.csv"))
    model = joblib.load(FOLDER / "pickles" / "loaded-model.joblib")
    found = model.transform(NEW, ids=NEW["id"], key=(FOLDER / "secret.key").read_text())
    assert found.astype(str).equals(answer)


@pytest.mark.filterwarnings("ignore::fairviz.ThresholdWarning")
def test_pickled_table_censors_give_the_answers_that_they_gave():
    repair = joblib.load(FOLDER / "pickles" / "table-repair.joblib")
    for limit, answer in EXPECTED["table-repair"].items():
        found = repair.at(float(limit)).transform(NEW[COLUMNS], ids=NEW["id"], key="k")
        assert found.to_dict("list") == answer
    pickled = joblib.load(FOLDER / "pickles" / "drop-proxies.joblib")
    for dropping in (pickled, fairviz.load(FOLDER / "models" / "drop-proxies.fairviz")):
        assert dropping.transform(NEW[COLUMNS]).equals(NEW[EXPECTED["drop-proxies"]])


def test_a_flow_gives_the_codes_that_it_gave():
    rows, codes = (np.array(EXPECTED["latent-flow"][part]) for part in ("rows", "codes"))
    pickled = joblib.load(FOLDER / "pickles" / "latent-flow.joblib")
    for flow in (pickled, fairviz.load(FOLDER / "models" / "latent-flow.fairviz")):
        found = flow.transform(
            pd.DataFrame(rows) if flow is not pickled else rows, ids=range(6), key="k"
        )
        np.testing.assert_allclose(found, codes, atol=1e-3)


def test_a_slider_keeps_the_positions_that_were_met_and_its_download(stored, tmp_path):
    slider = find_run("A slider")
    for limit, answer in EXPECTED["slider"].items():
        choice = choose(slider, float(limit))
        if answer["verdict"] == "met":
            found = choice.chosen.step, choice.report.leakage, choice.after.task.accuracy
            assert found == (answer["step"], answer["leakage"], answer["accuracy"])
        assert choice.report.verdict == answer["verdict"]
    verdicts = [choose(slider, limit).report.verdict == "met" for limit in LIMITS]
    assert verdicts == sorted(verdicts)
    assert "The limit of 75 in 100 is met" in choice_report(choose(slider, 0.75))

    export = Export.of(choose(slider, 0.75).chosen)
    assert export.is_new_release
    assert export.write(tmp_path / "out.csv").audit.leakage < 0.75
    assert cells(tmp_path / "out.csv").equals(cells(FOLDER / "slider-at-75.csv"))


def test_a_keyed_run_downloads_the_file_that_it_gave(stored, tmp_path):
    choice = choose(find_run("A repair"))
    assert (choice.report.verdict, choice.report.leakage) == tuple(EXPECTED["repair"].values())
    Export.of(choice.chosen).write(tmp_path / "out.csv")
    assert cells(tmp_path / "out.csv").equals(cells(FOLDER / "censored.csv"))
