"""How long computations tell whoever is watching, and get cancelled.

The observer travels in a context variable, so that no public signature has to carry it.
"""

import inspect
import itertools
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from fairviz.errors import ThresholdWarning, in_python

Redraw = Callable[[Any], Any]  # from an array of rows to what a censor makes of them so far


class Cancelled(BaseException):
    """Raised inside the work by its observer. Like Ctrl-C, `except Exception` lets it pass."""


class Interrupted(Cancelled):
    """Nobody asked for it: the program is ending."""


class Observer:
    """Watches nothing. Jobs and the command line override what they need."""

    def advance(self, fraction: float, message: str) -> None:
        """Take note of progress, or raise `Cancelled`."""

    def record(self, kind: str, row: dict[str, Any]) -> None:
        """Take one row of training history."""

    def tell(self, finding: str) -> None:
        """Take a result that is known long before the end."""

    def preview(self, redraw: Redraw) -> None:
        """Take a chance, between two steps of training, to try the censor on some rows."""

    def forgo_estimate(self) -> None:
        """Take note that the rate so far says nothing of the time that is left."""

    def warn(self, message: str, category: type[Warning]) -> None:
        """Warn at the line of the caller's own program."""
        frames = traceback.walk_stack(inspect.currentframe())
        modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
        ours = itertools.takewhile(lambda name: name.startswith("fairviz."), modules)
        warnings.warn(in_python(message), category, stacklevel=len(list(ours)) + 1)


@dataclass(frozen=True)
class _Span:
    observer: Observer
    start: float = 0.0
    width: float = 1.0
    message: str = ""
    redraw: Redraw | None = None


_UNWATCHED = _Span(Observer())
_current: ContextVar[_Span] = ContextVar("progress", default=_UNWATCHED)


@contextmanager
def _enter(inner: _Span) -> Iterator[None]:
    token = _current.set(inner)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def watch(observer: Observer) -> Iterator[None]:
    with _enter(_Span(observer)):
        yield


@contextmanager
def span(start: float, end: float, message: str | None = None) -> Iterator[None]:
    """Map the progress reported inside onto this part of the enclosing span."""
    outer = _current.get()
    inner = replace(
        outer,
        start=outer.start + start * outer.width,
        width=(end - start) * outer.width,
        message=message or outer.message,
    )
    with _enter(inner):
        report(0.0)
        yield


@contextmanager
def previewing(redraw: Redraw) -> Iterator[None]:
    """`redraw` must change nothing and use no shared random draws, as it is called by the clock."""
    with _enter(replace(_current.get(), redraw=redraw)):
        yield


def share(index: int, weights: Sequence[float]) -> tuple[float, float]:
    """Start and end of one of several steps, given what each costs."""
    total = sum(weights)
    return sum(weights[:index]) / total, sum(weights[: index + 1]) / total


class Shares:
    """Hands out the enclosing span from left to right, to steps whose number is not known."""

    def __init__(self) -> None:
        self._taken = 0.0

    def take(self, part: float) -> tuple[float, float]:
        """The start and end of this part of what is left."""
        start = self._taken
        self._taken += part * (1 - start)
        return start, self._taken

    def split(self, count: int) -> list[tuple[float, float]]:
        """All that is left, in equal parts."""
        return [self.take(1 / left) for left in range(count, 0, -1)]


def report(fraction: float, message: str | None = None) -> None:
    current = _current.get()
    current.observer.advance(current.start + fraction * current.width, message or current.message)
    if current.redraw:
        current.observer.preview(current.redraw)


def record(kind: str, row: dict[str, Any]) -> None:
    _current.get().observer.record(kind, row)


def tell(finding: str) -> None:
    _current.get().observer.tell(finding)


def forgo_estimate() -> None:
    _current.get().observer.forgo_estimate()


def warn(message: str, category: type[Warning] = ThresholdWarning) -> None:
    _current.get().observer.warn(message, category)


def observer() -> Observer:
    return _current.get().observer


@dataclass
class Meter:
    """The latest progress, with the time left at the rate seen so far."""

    fraction: float = 0.0
    message: str = "Waiting to start"
    seconds_left: float | None = None
    can_estimate: bool = True
    _origin: tuple[float, float] | None = None  # time and fraction
    _end: float = 0.0

    def update(self, fraction: float, message: str) -> None:
        now = time.monotonic()
        # The clock starts with the first movement, and again when a new phase starts from zero.
        if self._origin is None or fraction <= self._origin[1] or fraction < self.fraction - 0.5:
            self._origin = (now, fraction)
        elapsed, done = now - self._origin[0], fraction - self._origin[1]
        if fraction != self.fraction:  # a long, silent step would otherwise make the estimate grow
            is_known = elapsed > 3 and done > 0
            self._end = now + elapsed / done * (1 - fraction) if is_known else now
        self.seconds_left = self._end - now if self.can_estimate and self._end > now else None
        self.fraction, self.message = fraction, message or self.message

    @property
    def text(self) -> str:
        if self.seconds_left is None:
            return self.message
        return f"{self.message} · about {duration(self.seconds_left)} left"


def duration(seconds: float) -> str:
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} seconds"
    minutes = round(seconds / 60)
    return "1 minute" if minutes == 1 else f"{minutes} minutes"
