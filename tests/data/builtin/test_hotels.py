import numpy as np
import pytest
from sklearn.cluster import KMeans

from fairviz.data.builtin.hotels import make_hotel_reviews
from fairviz.data.catalog import load
from fairviz.data.dataset import DEFAULT_TEXT_MODEL, DataSpec
from fairviz.data.embedding import embed
from fairviz.explore.topics import skew


def test_the_stars_are_in_two_bands_and_do_not_follow_the_theme():
    table, dataset = make_hotel_reviews(), load(DataSpec("hotels"))
    assert (dataset.protected["stars"] == "4 and over").equals(table["stars"] >= 4)
    assert table["review"].nunique() > 1_350
    assert np.ptp(table.groupby("theme")["stars"].mean()) < 0.4


@pytest.mark.model
def test_plain_topics_follow_the_stars():
    table = make_hotel_reviews(240)
    rows = embed(list(table["review"]), DEFAULT_TEXT_MODEL)
    topics = KMeans(10, n_init=3, random_state=0).fit_predict(rows)
    is_pleased = table["stars"].to_numpy() >= 4
    assert skew(topics, is_pleased) > 0.15 > skew(table["theme"].to_numpy(), is_pleased)
