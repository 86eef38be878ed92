import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

import fairviz
from benchmarks.topics import leak
from fairviz.censors.text.topic_names import NO_TEXT, name_topics
from fairviz.groups import Groups
from tests.tickets import WordCounter, count_words, theme_share, tickets

OLD, NEW = tickets(600), tickets(600, seed=1)


@pytest.fixture(autouse=True)
def _model(monkeypatch):
    count_words(monkeypatch)


def test_topics_follow_the_theme_and_not_the_group_and_the_certificate_holds():
    rng = np.random.default_rng(0)
    theme, group = rng.integers(4, size=2000), rng.integers(2, size=2000)
    rows = 4 * np.eye(6)[theme] + 8 * np.outer(group, np.eye(6)[5]) + rng.normal(size=(2000, 6))
    plain = KMeans(4, n_init=1, random_state=0).fit(rows[:1000]).predict(rows[1000:])
    censor = fairviz.NeutralTopics(4, random_state=0)
    topics = censor.fit(rows[:1000], sensitive_features=group[:1000]).predict(rows[1000:])
    bound = (1 + censor.certify(rows[1000:], sensitive_features=group[1000:])) / 2
    assert leak(topics, group[1000:]) < bound < 0.6 < 0.95 < leak(plain, group[1000:])
    assert pd.crosstab(topics, theme[1000:]).max(axis=1).sum() > 950


def test_a_threshold_merges_topics_that_erasing_leaves_apart():
    def topics(threshold):
        censor = fairviz.NeutralTopics(16, threshold=threshold, random_state=0)
        censor.fit(OLD["ticket"], sensitive_features=OLD["sex"])
        return np.array(censor.names_)[censor.predict(NEW["ticket"])]

    merged = topics(0.6)
    assert leak(merged, NEW["sex"]) < 0.57 < 0.7 < leak(topics(None), NEW["sex"])
    assert theme_share(merged, NEW["theme"]) > 0.9


def test_a_saved_model_gives_new_texts_the_same_names(tmp_path):
    censor = fairviz.NeutralTopics(4, random_state=0)
    censor.fit(OLD["ticket"], sensitive_features=OLD["sex"])
    fairviz.save(censor, tmp_path / "model")
    numbers = censor.predict(WordCounter().encode(NEW["ticket"]))
    given = fairviz.load(tmp_path / "model").transform(NEW)
    assert given.to_dict("list") == {"ticket": [censor.names_[n] for n in numbers]}


def test_a_name_holds_no_word_of_one_group_or_of_few_people():
    rows = np.arange(400)
    topics, groups = rows // 200, rows % 2
    texts = np.where(topics, "police", "wedding").astype(object)
    texts[(topics == 1) & (groups == 1)] += " worst"
    texts[(topics == 1) & (rows < 240)] += " zanzibar"
    everyone = Groups.of(groups)
    few = Groups.of(groups, split_by=np.where((rows >= 200) & (rows < 240), 200 + groups, rows))
    assert name_topics(list(texts), topics, 2, everyone) == ["wedding", "police, zanzibar"]
    assert name_topics(list(texts), topics, 2, few) == ["wedding", "police"]


def test_topics_without_shared_words_still_have_names_of_their_own():
    topics = np.arange(12) // 4
    texts = ["", "", "", "", *"abcdefgh"]
    names = name_topics(texts, topics, 3, Groups.of(np.arange(12) % 2))
    assert names == [NO_TEXT, "topic 2", "topic 3"]
