"""The audit of free text. The stand-in model knows nothing, so every find is a reader's."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.data import embedding
from fairviz.data.dataset import DEFAULT_TEXT_MODEL, IN_MEMORY, Dataset, DataSpec
from fairviz.data.prepared import prepare
from fairviz.evaluation.attackers.panel import LOOKUP, READER, TEXT_READERS
from fairviz.evaluation.reading import read
from fairviz.evaluation.steering import attack_briefly
from fairviz.groups import Groups
from fairviz.pipeline.outlook import quick_look
from tests.word_counts import fillers, stub_the_model, with_word

GROUPS = np.arange(400) % 2
OTHERS = np.random.default_rng(0).permutation(GROUPS)


def audited(texts, groups=GROUPS, people=None):
    reading = read(pd.DataFrame({"note": texts}), ["note"])
    return attack_briefly(reading, Groups.of(groups, split_by=people), 200, 0, [READER, LOOKUP])


def test_a_leak_after_word_300_is_found_and_named(monkeypatch):
    stub_the_model(monkeypatch)
    endings = with_word(np.where(GROUPS, "wife", "husband"))
    texts = [" ".join([*start, end]) for start, end in zip(fillers(400, 300), endings, strict=True)]
    report = audited(texts)
    assert report.by_adversary()["The most telling words"].leakage > 0.95
    assert report.clue in [f"the words of note, such as ‘{word}’" for word in ("wife", "husband")]
    idle = audited(texts, OTHERS)
    assert (idle.lower, idle.clue) == (0.5, None)


@pytest.mark.parametrize(
    ("adversary", "words"),
    [
        ("Words and word pairs", np.where(GROUPS, "red car", "car red")),
        ("Words and word pairs", np.where(GROUPS, "我的妻子来了", "我的丈夫来了")),
        ("Letter sequences", [f"n{n}{'ovna' if n % 2 else 'ovich'}" for n in range(400)]),
        ("Reading the cells", np.where(GROUPS, "a  b", "a b")),
    ],
    ids=["order", "Chinese", "endings", "spacing"],
)
def test_each_reader_finds_its_kind_of_leak(adversary, words, monkeypatch):
    stub_the_model(monkeypatch)
    texts = with_word(words)
    assert audited(texts).by_adversary()[adversary].leakage > 0.9
    assert audited(texts, OTHERS).lower == 0.5


def test_a_word_of_a_few_people_is_never_named(monkeypatch):
    stub_the_model(monkeypatch)
    texts = with_word(np.where(GROUPS, "zelda", ""))
    people = np.where(GROUPS, np.arange(400) // 50, 100 + np.arange(400))
    assert "zelda" in audited(texts).clue
    assert not any("zelda" in contest.clue for contest in audited(texts, people=people).contests)


def test_blank_texts_say_nothing(monkeypatch):
    stub_the_model(monkeypatch)
    assert audited([None, ""] * 200, OTHERS).lower == 0.5


def test_the_readers_join_only_where_there_is_text_and_use_the_chosen_model(monkeypatch):
    asked, names = stub_the_model(monkeypatch), {each.name for each in TEXT_READERS}
    monkeypatch.setattr("fairviz.evaluation.table_audit.STANDARD", [READER, LOOKUP])
    table = pd.DataFrame({"note": with_word([""] * 400), "flag": GROUPS})
    assert not names & fairviz.audit(table[["flag"]], GROUPS).by_adversary().keys()
    assert names < fairviz.audit(table, GROUPS, text_model="mine").by_adversary().keys()
    assert asked == ["mine"]


@pytest.mark.model
def test_the_sentence_model_reads_long_texts_whole():
    start = "The parcel came on time. " * 60
    texts = [start + "She is my wife. " * 20, start + "He is my husband. " * 20, "Short."]
    cut = embedding.embed(texts, DEFAULT_TEXT_MODEL)
    whole = embedding.embed_whole(texts, DEFAULT_TEXT_MODEL)
    assert np.linalg.norm(cut[0] - cut[1]) < 0.01 < 0.05 < np.linalg.norm(whole[0] - whole[1])
    np.testing.assert_allclose(whole[2], cut[2], atol=0.01)
    she, her, parcel = embedding.word_vectors(["she", "her", "parcel"], DEFAULT_TEXT_MODEL)
    assert she @ her > she @ parcel + 0.2


@pytest.mark.parametrize("columns", [["note"], ["note", "age"]])
def test_the_uncensored_texts_words_are_read_even_where_embeddings_miss_them(columns):
    sex = np.arange(200) % 2
    notes = with_word(np.where(sex, "wife", "husband"), n_words=8)
    table = pd.DataFrame({"note": notes, "age": np.arange(200) % 7})[columns]
    kind = "text" if len(columns) == 1 else "table"
    dataset = Dataset(
        "notes", kind, table, pd.DataFrame({"sex": sex}), "sex", text_columns=["note"]
    )
    noise = np.random.default_rng(0).normal(size=(200, 8)).astype(np.float32)
    with mock.patch("fairviz.data.encoding.embed", return_value=noise):
        data = prepare(DataSpec(IN_MEMORY), dataset)
    report = quick_look(data, data.split.all)
    assert report.leakage > 0.95
    assert report.by_adversary()["Meaning of the text"].leakage < 0.65
