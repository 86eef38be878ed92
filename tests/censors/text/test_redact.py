"""Masking words. The sentence model is a stand-in, except where its knowledge is the point."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairviz
from fairviz.censors.text.base import Texts
from fairviz.censors.text.leanings import Leanings
from fairviz.data import embedding
from fairviz.data.dataset import DEFAULT_TEXT_MODEL
from fairviz.data.words import masked, words_of
from fairviz.groups import Groups
from fairviz.store.model_file import dump_censor, load_censor
from tests.word_counts import fillers, stub_the_model, with_word

GROUPS = np.arange(480) % 3
TEXTS = with_word(np.array(["Wife", "丈夫", "l’époux"])[GROUPS], n_words=12)
# Each of these is one person's, or four people's.
TEXTS = [f"{text} secret{n // 4}x only{n}x" for n, text in enumerate(TEXTS)]


@pytest.fixture(autouse=True)
def model(monkeypatch, request):
    return None if request.node.get_closest_marker("model") else stub_the_model(monkeypatch)


@pytest.fixture(scope="module")
def fitted():
    with pytest.MonkeyPatch.context() as patch:
        stub_the_model(patch)
        redact = fairviz.Redact(0.8, text_model="mine", random_state=0)
        return redact.fit(TEXTS, sensitive_features=GROUPS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She said: SHE, not shed.", "█ said: █, not shed."),
        ("Ann Lee-Ann and Ann\nLee", "█ and █\n█"),
        ("L’époux; l'époux", "█; █"),
        ("Ann, Lee, Ann, and Bo", "█, and Bo"),
        ("我的丈夫来了", "我的█来了"),
    ],
)
def test_whole_words_are_masked_and_runs_merge(text, expected):
    assert masked(text, {"she", "ann", "lee", "l'époux", "丈夫"}) == expected


@given(st.lists(st.sampled_from("aÉß1 .-'\n丈夫ی\u200c\u0301😀█")).map("".join))
def test_masking_takes_all_that_it_should_and_nothing_else(text):
    assert masked(text, set()) == text
    assert not any(map(str.isalnum, masked(text, set(words_of(text)))))


def test_the_telling_words_of_every_group_go_and_most_others_stay(fitted, model):
    assert fitted.curve_.report(0).leakage > 0.95
    assert fitted.validation_report_.upper <= 0.8
    new = [f"{' '.join(fillers(1, 400)[0])} unseen {word}" for word in ("wife", "丈夫", "l'époux")]
    for before, after in zip(new, fitted.transform(new), strict=True):
        assert after.endswith("█")
        assert len(after.split()) > 0.75 * len(before.split())
    assert set(model) == {"mine"}


def test_one_fit_serves_every_limit(fitted):
    assert list(fitted.at(1).transform(TEXTS)) == TEXTS
    stages = fitted.stages().values()
    assert fitted in stages
    left = [set(words_of(" ".join(stage.transform(TEXTS)))) for stage in stages]
    assert left[0] >= left[1] >= left[2] > left[3] > left[4]
    for stage in stages:
        assert stage.words_left(Texts(TEXTS, "mine")) == pytest.approx(1 - stage.share_, abs=0.03)


def test_the_model_file_holds_no_word_of_fewer_than_five_people(fitted, tmp_path):
    (tmp_path / "model").write_bytes(stored := dump_censor(fitted))
    assert b"wife" in stored
    assert b"secret" not in stored
    assert b"only" not in stored
    loaded = load_censor(tmp_path / "model")[0]
    assert list(loaded.at(0.75).transform(TEXTS)) == list(fitted.at(0.75).transform(TEXTS))


def test_a_persons_many_texts_count_once():
    words = [["common", f"own{n // 6}"] for n in range(600)]
    alone, by_person = (
        Groups.of(np.arange(600) // 300, split_by=u) for u in (None, np.arange(600) // 6)
    )
    assert "own0" in Leanings.of(words, alone, "mine").words
    assert list(Leanings.of(words, by_person, "mine").words) == ["common"]


def test_a_series_keeps_its_index_and_its_missing_cells(fitted):
    notes = pd.Series(["wife", None, ""], [7, 3, 5], name="note")
    expected = pd.Series(["█", None, ""], [7, 3, 5], name="note")
    pd.testing.assert_series_equal(fitted.transform(notes), expected)
    pd.testing.assert_frame_equal(fitted.transform(notes.to_frame()), expected.to_frame())
    assert fitted.transform(notes.iloc[1:2]).isna().all()
    with pytest.raises(fairviz.InputError, match="Expected texts"):
        fitted.transform(np.zeros((3, 2)))


def test_it_warns_where_the_masks_themselves_tell():
    groups = np.arange(200) % 2
    texts = with_word(np.where(groups, "a, b, c, d, e", ""), n_words=8)
    with pytest.warns(fairviz.ThresholdWarning, match="0.7 is not met"):
        fairviz.Redact(random_state=0).fit(texts, sensitive_features=groups)


def test_texts_that_say_nothing_are_left_alone():
    texts = [" ".join(words) for words in fillers(300, 8)]
    redact = fairviz.Redact(0.75, random_state=0)
    redact.fit(texts, sensitive_features=np.arange(300) % 2)
    assert list(redact.transform(texts)) == texts


@pytest.mark.model
def test_a_name_never_seen_leans_by_its_meaning():
    names = ["mary anna susan emma she her mother", "john peter george david he his father"]
    shared = ["table", "window", "river", "paper", "street", "garden", "monday", "price"]
    words = [[*names[n % 2].split(), *shared] for n in range(100)]
    leanings = Leanings.of(words, Groups.of(np.arange(100) % 2), DEFAULT_TEXT_MODEL)
    new = ["elizabeth", "william", "door", "tuesday"]
    vectors = embedding.word_vectors(new, DEFAULT_TEXT_MODEL)
    leans = np.ptp(vectors @ leanings.prior[:-1] + leanings.prior[-1], axis=1)
    assert leans[:2].min() > leans[2:].max()
