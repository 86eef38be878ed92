import json

import numpy as np
import pytest

from fairviz.pipeline.choice import choose
from fairviz.store.runs import list_runs
from tests.cli.steps import cells, run
from tests.tickets import count_words, theme_share, tickets

CENSOR = "censor in.csv --protected sex --text ticket --threshold 0.75 --output out.csv --json"


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    count_words(monkeypatch)


def test_a_text_becomes_its_certified_topic_and_gets_the_same_one_next_month():
    table = tickets(500)
    table[["ticket", "sex"]].to_csv("in.csv", index=False)
    found = json.loads(run(f"{CENSOR} --method neutral-topics --model m").stdout)
    assert found["leakage"] < 0.62 < 0.95 < found["leakage_uncensored"]
    given, choice = cells("out.csv"), choose(list_runs()[0])
    assert theme_share(given["ticket"], table["theme"]) > 0.9
    assert choice.report.guarantee
    assert choice.chosen.topics().equals(given)
    run("apply m in.csv --output new.csv")
    assert cells("new.csv").equals(given)


def test_a_topic_beside_a_carried_column_has_no_certificate():
    tickets(400).to_csv("in.csv", index=False)
    run(f"{CENSOR} --method neutral-topics --keep theme --set n_topics=4")
    assert list(cells("out.csv")) == ["theme", "ticket"]
    assert cells("out.csv")["ticket"].nunique() <= 4
    assert choose(list_runs()[0]).report.guarantee is None


def _with_cells(table):
    rng = np.random.default_rng(1)
    hours = rng.normal(np.where(table["sex"] == "m", 40, 36), 5).round().astype(int)
    return table.assign(hours=hours, urgent=np.where(table["theme"] == "login", "yes", "no"))


def test_text_in_a_table_keeps_its_theme_and_its_place():
    table = _with_cells(tickets(500))
    table.drop(columns="theme").to_csv("in.csv", index=False)
    found = json.loads(run(f"{CENSOR} --target urgent --model m --report r.html").stdout)
    assert found["leakage"] < 0.68 < 0.95 < found["leakage_uncensored"]
    assert found["task_accuracy"] > 0.95
    given = cells("out.csv")
    assert list(given) == ["ticket", "hours"]
    assert theme_share(given["ticket"], table["theme"]) > 0.9
    run("apply m in.csv --output new.csv")
    assert cells("new.csv").equals(given)
