"""The bar chart of a report's first page, which has room for only a few bars."""

import math
from dataclasses import dataclass

MOST_BARS = 6


@dataclass(frozen=True)
class Bar:
    name: str
    share: float
    text: str
    remark: str = ""
    before: float | None = None
    bounds: tuple[float, float] | None = None
    is_pale: bool = False


@dataclass(frozen=True)
class BarChart:
    axis: str
    bars: list[Bar]
    low: float
    high: float
    limit: float | None = None
    n_left_out: int = 0

    @classmethod
    def of_shares(cls, axis: str, ranked: list[Bar]) -> "BarChart | None":
        """From 0. Of many bars, those at both ends of the ranking are shown."""
        if not ranked:
            return None
        half = MOST_BARS // 2
        bars = ranked if len(ranked) <= MOST_BARS else [*ranked[:half], *ranked[-half:]]
        most = max(0.1, *(max(bar.share, bar.before or 0) for bar in bars))
        return cls(axis, bars, 0, math.ceil(most * 10) / 10, n_left_out=len(ranked) - len(bars))

    @property
    def ticks(self) -> list[float]:
        low, high = round(self.low * 10), round(self.high * 10)
        return [tenths / 10 for tenths in range(low, high + 1, 1 if high - low <= 5 else 2)]

    def place(self, share: float) -> float:
        """In percent of the width."""
        return round(100 * min(1.0, max(0.0, (share - self.low) / (self.high - self.low))), 1)
