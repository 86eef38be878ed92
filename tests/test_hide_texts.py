import numpy as np
import pytest

import fairviz
from fairviz.data.builtin.reviews import FEWEST_REVIEWS
from fairviz.evaluation.bounds import lowest_provable
from fairviz.store.spec import DEFAULT_THRESHOLD
from tests.tickets import count_words, theme_share, tickets


@pytest.fixture(autouse=True)
def _model(monkeypatch):
    count_words(monkeypatch)


def test_a_text_that_says_nothing_is_left_exactly_as_it_is():
    table = tickets(300, is_telling=False)[["ticket", "sex"]]
    table.loc[3, "ticket"], table.loc[4, "ticket"] = np.nan, "  With spaces around it. "
    result = fairviz.hide(table, "sex", threshold=0.75)
    assert (result.verdict, result.texts) == ("met", {"ticket": "as it is"})
    assert "“ticket” is left as it is." in result.summary()
    assert result.data.equals(table[["ticket"]])
    assert result.apply(table).equals(result.data)


def test_the_theme_of_telling_tickets_can_still_be_read(tmp_path):
    table, later = tickets(800), tickets(100, seed=1)
    result = fairviz.hide(table[["ticket", "sex"]], "sex", threshold=0.7)
    assert result.verdict == "met"
    assert "the attacker got 100" in result.summary()
    assert result.texts["ticket"] in ("masked", "topic")
    assert theme_share(result.data["ticket"], table["theme"]) > 0.9
    assert not result.data["ticket"].str.contains("husband|wife").any()
    result.save(tmp_path / "model")
    result.report(tmp_path / "report.html")
    given = fairviz.load(tmp_path / "model").transform(later)
    assert given.equals(result.apply(later))
    assert theme_share(given["ticket"], later["theme"]) > 0.9


def test_a_list_of_texts_comes_back_as_one_and_another_limit_moves_it():
    table = tickets(300)
    texts = table["ticket"].tolist()
    result = fairviz.hide(texts, table["sex"].tolist(), threshold=0.8)
    assert result.verdict == "met" and result.texts["text"] in ("masked", "topic")
    assert result.apply(texts[:3]) == result.data[:3] != texts[:3]
    loose = result.at(1.0)
    assert (loose.texts, loose.data) == ({"text": "as it is"}, texts)
    assert loose.at(0.8).verdict == "met" and loose.at(0.8).data != texts


def test_another_limit_moves_the_text_beside_other_columns_too():
    table = tickets(300)[["ticket", "theme", "sex"]]
    strict = fairviz.hide(table, "sex", threshold=0.75)
    assert strict.texts["ticket"] in ("masked", "topic")
    assert strict.at(1.0).data.equals(table[["ticket", "theme"]])


def test_the_fewest_reviews_on_offer_can_prove_the_usual_limit():
    def lowest(n_reviews):
        return lowest_provable([n_reviews // 8] * 2, [3 * n_reviews // 10] * 2)

    assert lowest(FEWEST_REVIEWS) < DEFAULT_THRESHOLD < lowest(200)
