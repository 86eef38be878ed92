import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fairviz.explore.regrouping import Authors, by_clustering, by_release, tabulate
from fairviz.report.topic_tables import topic_tables

N = 300


@pytest.fixture
def reviews():
    """Texts, their embeddings with the mood first, their authors, and their themes."""
    rng = np.random.default_rng(0)
    theme, stars = rng.integers(2, size=N), rng.integers(1, 6, N)
    mood = (stars > 3).astype(int)
    texts = [
        f"film {['zombie', 'cowboy'][t]} {['awful', 'lovely'][m]}"
        for t, m in zip(theme, mood, strict=True)
    ]
    rows = np.c_[3 * mood, theme] + 0.1 * rng.normal(size=(N, 2))
    authors = Authors(mood, ["low", "high"], np.arange(N), pd.DataFrame({"stars": stars}))
    return texts, rows, authors, theme


def test_topics_stop_following_the_attribute_and_every_text_flows(reviews):
    texts, rows, authors, _ = reviews
    found = by_clustering(texts, rows, rows[:, 1:], authors, 2).with_words(1)
    assert {row.name for row in found.before.rows} == set(found.telling) == {"awful", "lovely"}
    assert {row.name for row in found.after.rows} == {"zombie", "cowboy"}
    assert found.before.skew > 0.45 > 0.06 > found.after.skew
    for number, row in enumerate(found.after.rows):
        assert sum(flow.size for flow in found.flows if flow.after == number) == row.size


@pytest.mark.parametrize("n_words", [1, 3])
def test_no_two_topics_share_a_name(reviews, n_words):
    texts, rows, authors, _ = reviews
    found = by_clustering(texts, rows, rows[:, 1:], authors, 8).with_words(n_words)
    for table in (found.before, found.after):
        assert len({row.name for row in table.rows}) == 8


def test_clusters_of_noise_are_not_named(reviews):
    texts, rows, authors, _ = reviews
    noise = np.random.default_rng(1).normal(size=(N, 20))
    for n_topics in (2, 4, 12):
        assert by_clustering(texts, rows, noise, authors, n_topics).after is None
        assert by_clustering(texts, rows, rows, authors, n_topics).after


def test_the_intervals_are_the_textbook_ones(reviews):
    _, _, authors, theme = reviews
    stars, _, high = tabulate(theme, [[], []], authors).rows[1].estimates
    own = authors.numbers["stars"][theme == 1]
    assert (stars.low, stars.high) == pytest.approx(stats.ttest_1samp(own, 0).confidence_interval())
    wilson = stats.binomtest(sum(own > 3), len(own)).proportion_ci(method="wilson")
    assert (high.low, high.value, high.high) == pytest.approx(
        (wilson.low, np.mean(own > 3), wilson.high)
    )


@pytest.mark.parametrize(("n_people", "is_named"), [(4, False), (5, True)])
def test_a_report_names_no_word_or_topic_of_fewer_than_five_people(reviews, n_people, is_named):
    texts, rows, authors, _ = reviews
    is_rare = np.arange(N) < 20
    authors.people[is_rare] = np.arange(20) % n_people
    texts[:20], rows[is_rare] = ["zanzibar"] * 20, 50
    released = pd.Series(np.where(is_rare, "<b>secret", "films"))
    found = by_release(texts, rows, released, authors, 10)
    report = topic_tables(found, [0], for_report=True)
    assert ("zanzibar" in report) == ("&lt;b&gt;secret" in report) == is_named
    assert "secret" in topic_tables(found, [0])
