"""Images of more than 8 bits, brought to 8 by one scale for the whole set."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from fairviz.errors import InputError

Tones = tuple[float, ...]  # the values that become black and white; empty for 8-bit images

_USUAL_WHITES = (1.0, 255.0, 4_095.0, 65_535.0)
_SAMPLED = 2_000_000  # values, of all the images together
_STRAY = 0.001  # the share at each end that may be dead or hot pixels
_STRAY_REACH = 8  # times the others' range
_DIMMEST, _BRIGHTEST = 0.07, 4  # of the scale; 12 bits reach 0.0625 of 16


@dataclass
class Survey:
    """The values that a set's deep images hold, for each type of number."""

    n_images: int
    names: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    samples: dict[str, list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))
    ends: list[float] = field(default_factory=list)
    n_with_gaps: int = 0

    def add(self, name: str, values: np.ndarray) -> None:
        known = values[np.isfinite(values)]
        self.n_with_gaps += bool(np.isnan(values).any())
        if not known.size:
            raise InputError(f"“{name}” has no pixel that is a number.")
        count = min(known.size, _SAMPLED // self.n_images)
        places = np.random.default_rng(len(self.ends)).choice(known.size, count, replace=False)
        self.names[values.dtype.name].append(name)
        self.samples[values.dtype.name].append(known[places].astype(float))
        self.ends += [float(known.min()), float(known.max())]

    def own_scale(self) -> Tones:
        if not self.ends:
            return ()
        low, high = min(self.ends), max(self.ends)
        sample = np.concatenate([each for kind in self.samples.values() for each in kind])
        inner_low, inner_high = np.quantile(sample, [_STRAY, 1 - _STRAY]).tolist()
        if 0 < (inner_high - inner_low) * _STRAY_REACH < high - low:
            low, high = inner_low, inner_high
        usual = [w for w in _USUAL_WHITES if low >= 0 and high <= w <= 2 * (high - low)]
        tones = (0.0, usual[0]) if usual else (low, high if high > low else low + 1)
        if len(self.samples) > 1:
            self._check(tones, "the other images", "Save them all at one depth.")
        return tones

    def model_scale(self, remembered: Tones) -> Tones:
        """A model that learned from 8 bits takes the full range of the type."""
        if not self.ends:
            return ()
        tones = remembered or (0.0, 1.0 if "float32" in self.samples else 65_535.0)
        self._check(tones, "the model's images", "Save them like those, or train on these.")
        return tones

    def _check(self, tones: Tones, others: str, advice: str) -> None:
        black, white = tones
        for kind, samples in self.samples.items():
            top = np.quantile(np.concatenate(samples), 1 - _STRAY)
            if not _DIMMEST <= (top - black) / (white - black) <= _BRIGHTEST:
                raise InputError(
                    f"Images such as “{self.names[kind][0]}” hold values up to about {top:,.6g}, "
                    f"and would lose their tones on the scale of {others}, which runs from "
                    f"{black:,.6g} to {white:,.6g}. {advice}"
                )

    def notes(self, tones: Tones) -> list[str]:
        if not self.ends:
            return []
        black, white = tones
        notes = [
            f"{len(self.ends) // 2:,} image(s) of more than 8 bits come back in 8 bits, all on one "
            f"scale: {black:,.6g} is black and {white:,.6g} is white."
        ]
        ends = np.reshape(self.ends, (-1, 2))
        if count := int(((ends[:, 0] < black) | (ends[:, 1] > white)).sum()):
            notes.append(f"In {count:,} image(s), values beyond that scale became black or white.")
        if self.n_with_gaps:
            notes.append(f"In {self.n_with_gaps:,} image(s), pixels with no value became black.")
        return notes


def as_bytes(values: np.ndarray, tones: Tones) -> np.ndarray:
    black, white = tones
    shares = np.nan_to_num(((values.astype(float) - black) / (white - black)).clip(0, 1))
    levels: np.ndarray = (255 * shares + 1e-3).astype(np.uint8)  # an exact level stays itself
    return levels
