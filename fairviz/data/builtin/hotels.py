"""Made-up hotel reviews. Each is about one theme, and its stars do not depend on the theme."""

import numpy as np
import pandas as pd

from fairviz.data.builtin.hotel_sentences import COMPLIMENTS, GRUMBLES, SHRUGS, THEMES, Theme
from fairviz.data.dataset import Dataset, DataSpec
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.grouping import Grouping

_STAR_SHARES = {1: 0.18, 2: 0.18, 3: 0.14, 4: 0.25, 5: 0.25}
_BANDS = Grouping("stars", cuts=(4,))


def make_hotel_reviews(n_rows: int = 1_500, seed: int = 0) -> pd.DataFrame:
    """The columns are "review", "stars" and "theme", which is what a topic should find."""
    rng = np.random.default_rng(seed)
    themes = rng.choice(list(THEMES), n_rows)
    stars = rng.choice(list(_STAR_SHARES), n_rows, p=list(_STAR_SHARES.values()))
    reviews = [_review(THEMES[name], n, rng) for name, n in zip(themes, stars, strict=True)]
    return pd.DataFrame({"review": reviews, "stars": stars, "theme": themes})


def _review(theme: Theme, stars: int, rng: np.random.Generator) -> str:
    is_pleased = stars > 3 or (stars == 3 and rng.random() < 0.3)
    opinion = rng.choice(theme.praise if is_pleased else theme.complaints)
    feelings = SHRUGS if stars == 3 else COMPLIMENTS if is_pleased else GRUMBLES
    opening, ending = rng.choice(feelings, 2, replace=False)
    return " ".join([opening, rng.choice(theme.facts), opinion, ending])


def load_hotel_reviews(spec: DataSpec) -> Dataset:
    table = make_hotel_reviews()
    return Dataset(
        "Synthetic hotel reviews",
        "text",
        table[["review"]],
        _BANDS.label(table["stars"].astype(str), Notation()).to_frame("stars"),
        attribute="stars",
        text_columns=["review"],
        groupings=[_BANDS],
        protected_numbers=table[["stars"]].astype(float),
    )
