import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.explore.topics import Vocabulary, find_topics
from fairviz.evaluation.task import fit_task_model, task_figures, variance_kept
from tests.samples import planted


def test_the_task_figures_agree_with_scikit_learn():
    X, _, y = planted(n_groups=3)
    scores = fit_task_model(Examples(X[:1000], y[:1000]), 2, 0)(X[1000:])
    figures = task_figures(scores, y[1000:])
    assert figures.auc == pytest.approx(roc_auc_score(y[1000:], scores[:, 1]))
    assert figures.accuracy > 0.85 > figures.majority


def test_a_collapsed_code_keeps_nothing():
    X, _, _ = planted()
    assert variance_kept(X, X) == 1
    assert variance_kept(X, np.tile(X.mean(axis=0), (len(X), 1))) == pytest.approx(0)


def test_topics_are_named_by_their_words_and_skew_falls_without_the_attribute():
    rng = np.random.default_rng(0)
    theme, mood = rng.integers(2, size=(2, 400))
    texts = [
        f"film {['zombie', 'cowboy'][t]} {['awful', 'lovely'][m]}"
        for t, m in zip(theme, mood, strict=True)
    ]
    vocabulary, noise = Vocabulary(texts), 0.1 * rng.normal(size=(400, 2))
    raw = find_topics(np.c_[theme, 3 * mood] + noise, vocabulary, mood, 2)
    censored = find_topics(np.c_[theme, 0 * mood] + noise, vocabulary, mood, 2)
    assert {topic.words[0] for topic in raw.topics} == {"awful", "lovely"}
    assert {topic.words[0] for topic in censored.topics} == {"zombie", "cowboy"}
    assert raw.skew > 0.45 > 0.06 > censored.skew
    assert vocabulary.telling_words(mood) == {"awful", "lovely"}


def test_a_wide_topic_beside_a_tight_one_has_examples_of_its_own():
    rng, is_wide = np.random.default_rng(0), np.arange(200) < 100
    rows = rng.normal(size=(200, 30)) * np.where(is_wide, 1, 0.01)[:, None]
    rows[is_wide, 0] = 3.5
    texts = np.where(is_wide, "wide topic", "tight topic").tolist()
    found = find_topics(rows, Vocabulary(texts), is_wide, 2)
    assert sorted(is_wide[topic.examples].tolist() for topic in found.topics) == [
        [False] * 3,
        [True] * 3,
    ]
