"""The progress bar of the command line and of `hide`, in a terminal or a notebook."""

import sys
from typing import Self

from tqdm import tqdm

from fairviz import progress

_FORMAT = "{percentage:3.0f}% |{bar:10}| {desc}"


class ProgressBar(progress.Observer):
    """On standard error, and only where somebody is looking. It is erased at the end."""

    def __init__(self, *, is_wanted: bool = True) -> None:
        self.is_shown = is_wanted and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._meter = progress.Meter()
        self._bar = tqdm(
            total=1,
            bar_format=_FORMAT,
            leave=False,
            dynamic_ncols=True,
            miniters=0,
            disable=not self.is_shown,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._bar.close()

    def advance(self, fraction: float, message: str) -> None:
        self._meter.update(fraction, message)
        self._bar.set_description_str(self._meter.text, refresh=False)
        self._bar.update(min(fraction, 1) - self._bar.n)

    def forgo_estimate(self) -> None:
        self._meter.can_estimate = False


def write_above(message: str) -> None:
    """On standard error, above any bar."""
    tqdm.write(message, sys.stderr)
