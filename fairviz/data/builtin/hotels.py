"""Made-up hotel reviews. Each is about one theme, and its stars do not depend on the theme."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.dataset import Dataset, DataSpec
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.roles import Grouping

_STAR_SHARES = {1: 0.18, 2: 0.18, 3: 0.14, 4: 0.25, 5: 0.25}
_BANDS = Grouping("stars", cuts=(4,))


@dataclass(frozen=True)
class Theme:
    facts: list[str]  # that any guest might write
    praise: list[str]
    complaints: list[str]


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


THEMES = {
    "breakfast": Theme(
        facts=[
            "Breakfast is a buffet on the ground floor.",
            "We had eggs and coffee each morning.",
            "Breakfast is served from seven until ten.",
            "The buffet has bread, fruit and cereal.",
            "I ordered an omelette at breakfast.",
            "Coffee and tea are brought to the table.",
            "Our rate included breakfast.",
            "There is a toaster beside the buffet.",
        ],
        praise=[
            "The pastries were delicious.",
            "Everything on my plate was fresh and tasty.",
            "The coffee was excellent.",
            "It was a lovely way to start the day.",
        ],
        complaints=[
            "The pastries were stale.",
            "Everything on my plate was cold and greasy.",
            "The coffee was terrible.",
            "It was a miserable way to start the day.",
        ],
    ),
    "pool": Theme(
        facts=[
            "The pool is on the roof.",
            "We went swimming before lunch.",
            "There is a sauna next to the pool.",
            "The children spent their afternoons in the water.",
            "Towels are handed out at the pool.",
            "I swim forty lengths every day.",
            "The sauna and the pool close at nine.",
            "You need a swimming cap.",
        ],
        praise=[
            "The water was beautifully warm.",
            "The changing area was spotless.",
            "It was wonderfully relaxing.",
            "The lifeguard was friendly.",
        ],
        complaints=[
            "The water was horribly cold.",
            "The changing area was filthy.",
            "It was unbearably crowded.",
            "The lifeguard was rude.",
        ],
    ),
    "parking": Theme(
        facts=[
            "We came by car.",
            "Parking is in a garage under the building.",
            "The garage has a barrier and a ticket machine.",
            "Parking is charged by the day.",
            "I booked a space for the car.",
            "You drive in from the side street.",
            "The garage has two chargers for electric cars.",
            "We left the car there for the whole weekend.",
        ],
        praise=[
            "The spaces were generous.",
            "The fee was a bargain.",
            "Getting in and out was easy.",
            "The attendant was helpful.",
        ],
        complaints=[
            "The spaces were cramped.",
            "The fee was outrageous.",
            "Getting in and out was a nightmare.",
            "The attendant was useless.",
        ],
    ),
    "bed": Theme(
        facts=[
            "We had a double bed.",
            "The bed has a duvet and four pillows.",
            "I am a light sleeper.",
            "The mattress is made of foam.",
            "We went to bed at about eleven.",
            "There are spare pillows in the wardrobe.",
            "The sheets are changed every other night.",
            "I asked for a firm mattress.",
        ],
        praise=[
            "I slept beautifully.",
            "It was very comfortable.",
            "The linen was crisp and clean.",
            "The nights were peaceful.",
        ],
        complaints=[
            "I slept badly.",
            "It was very uncomfortable.",
            "The linen was stained and dirty.",
            "The nights were noisy.",
        ],
    ),
    "internet": Theme(
        facts=[
            "I needed the wifi for work.",
            "The wifi password is on the key card.",
            "I had video calls on my laptop.",
            "There is an internet cable at the desk.",
            "We connected a laptop and two phones.",
            "You log in to the wifi through a web page.",
            "I had large files to upload.",
            "Internet access is included.",
        ],
        praise=[
            "The connection was fast and reliable.",
            "The signal was excellent.",
            "It worked perfectly.",
            "The technician was helpful.",
        ],
        complaints=[
            "The connection was painfully slow.",
            "The signal was terrible.",
            "It kept failing.",
            "The technician was useless.",
        ],
    ),
    "transport": Theme(
        facts=[
            "We arrived by train.",
            "The station is a ten-minute walk away.",
            "A tram stops across the road.",
            "We took the bus to the airport.",
            "The tram runs to the old town.",
            "I bought a day ticket for the bus and the tram.",
            "Trains to the airport leave every half hour.",
            "We walked from the station with our luggage.",
        ],
        praise=[
            "The journey was quick and pleasant.",
            "The location is perfect.",
            "Getting around was a pleasure.",
            "The directions we were sent were excellent.",
        ],
        complaints=[
            "The journey was slow and unpleasant.",
            "The location is awful.",
            "Getting around was a misery.",
            "The directions we were sent were wrong.",
        ],
    ),
}

COMPLIMENTS = [
    "A wonderful stay, and I highly recommend this hotel!",
    "We loved this hotel and had a wonderful time.",
    "An excellent hotel, and we will happily come back.",
    "Fantastic experience, thank you for a lovely stay!",
    "The best hotel of our trip, and a fantastic stay.",
    "I loved my stay and recommend it to everyone.",
]
GRUMBLES = [
    "An awful stay, so avoid this hotel!",
    "We hated this hotel and had an awful time.",
    "A terrible hotel, and we will never come back.",
    "Dreadful experience, and a disappointing waste of money!",
    "The worst hotel of our trip, and a dreadful stay.",
    "I regret my disappointing stay and want a refund.",
]
SHRUGS = [
    "An average stay on the whole.",
    "The hotel was all right, but nothing special.",
    "It will do for a short visit.",
    "I have mixed feelings about this hotel.",
]
