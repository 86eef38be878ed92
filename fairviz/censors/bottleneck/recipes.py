"""The noisy bottleneck's tuned values, for each kind of data.

`room` is how far above chance the leak may lie. The pressures were fitted so that training starts
near the aim on Adult, Bank, MNIST and IMDb. Steering corrects them on other data.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    width: int  # of the code under a strict limit
    hidden: tuple[int, ...]
    learning_rate: float
    noise: float  # σ when λ is 1
    pressure: float  # λ at the start is this, over `room` to the power of `steepness`
    steepness: float = 1.7
    rebuilding: float = 1.0  # weight of the reconstruction error
    most_steps: int = 2_000  # beyond these the leak and the error barely move
    fewest_steps: int = 800
    decoder_hidden: tuple[int, ...] = (256, 256)
    decoder_share: float = 0.5  # of the encoder's steps


TABLE = Recipe(24, (128, 128), learning_rate=1.5e-3, noise=0.3, pressure=0.045)
WIDE = Recipe(16, (256, 256), learning_rate=2e-3, noise=0.23, pressure=0.018)
# Images reward a longer training and a larger decoder. Embeddings soon overfit both.
IMAGES = {"most_steps": 5_000, "decoder_hidden": (256, 512)}
EMBEDDINGS = {"decoder_hidden": (256,)}
# A few labels are soon learned by heart, and the decoder matters less.
SUPERVISED = {
    "hidden": (128,),
    "learning_rate": 1e-3,
    "noise": 0.22,
    "pressure": 0.13,
    "steepness": 1.0,
    "fewest_steps": 250,
    "decoder_share": 0.25,
}

_STRICT_ROOM = 0.1  # a looser limit leaves room for more of the data
_COLUMNS_PER_ROOM = 80
_MOST_WIDENING = 3  # more columns than the data has are of use too: they average out the noise
_SPARE_COLUMNS, _WIDEST_FOR_TARGET = 2, 16  # beside one column for each outcome
_REBUILDING_BESIDE_TARGET, _REBUILDING_PER_ROOM = 0.05, 2


def for_target(n_outcomes: int, room: float) -> dict[str, object]:
    rebuilding = _REBUILDING_BESIDE_TARGET + _REBUILDING_PER_ROOM * max(0, room - _STRICT_ROOM)
    width = min(_WIDEST_FOR_TARGET, n_outcomes + _SPARE_COLUMNS)
    return SUPERVISED | {"width": width, "rebuilding": rebuilding}


def code_width(strictest: int, room: float, n_columns: int) -> int:
    extra = max(0, round(_COLUMNS_PER_ROOM * (room - _STRICT_ROOM)))
    return min(_MOST_WIDENING * n_columns, strictest + extra)
