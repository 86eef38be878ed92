import json

import pandas as pd

import fairviz
from fairviz.data.dataset import MASKED
from fairviz.pipeline.choice import choose
from fairviz.store.runs import list_runs
from tests.cli.steps import cells, run
from tests.tickets import count_words, theme_share, tickets
from tests.word_counts import stub_the_model


def test_masked_texts_keep_their_theme_and_get_the_same_masks_next_month(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    count_words(monkeypatch)
    table = tickets(500)
    table[["ticket", "sex"]].to_csv("in.csv", index=False)
    options = "--protected sex --text ticket --threshold 0.8 --method redact --model m --json"
    options += " --text-model mine"
    found = json.loads(run(f"censor in.csv {options} --output out.csv --report r.html").stdout)
    assert found["leakage"] < 0.68 < 0.95 < found["leakage_uncensored"]
    given, chosen = cells("out.csv"), choose(list_runs()[0]).chosen
    assert given["ticket"].str.contains("█").all()
    assert theme_share(given["ticket"], table["theme"]) > 0.9
    assert chosen.fit.texts[0].treatment == MASKED
    asked = stub_the_model(monkeypatch, words=False)
    run("apply m in.csv --output new.csv")
    assert asked == ["mine"]
    assert cells("new.csv").equals(given)

    fairviz.save(fairviz.load("m").text_censors["ticket"], "own")
    again = fairviz.load("own").transform(table[["ticket"]])
    pd.testing.assert_frame_equal(again, given)
