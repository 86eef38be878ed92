import pytest

from fairviz.explore.topics import words_in


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("L'homme et l\u2019homme, aujourd'hui", ["l'homme", "l'homme", "aujourd'hui"]),
        ("می\u200cخواهم کتاب\u200cها\u200f", ["می\u200cخواهم", "کتاب\u200cها"]),
        ("सेवा अच्छी क्\u200dषमा", ["सेवा", "अच्छी", "क्\u200dषमा"]),
        ("房间干净", ["房间", "干净"]),
        ("cafe\u0301 café", ["café", "café"]),
        ("I didn't think it's the chef's 2nd dish, see x.com", ["think", "chef's", "dish"]),
    ],
)
def test_words_are_whole(text, words):
    assert words_in(text) == words
