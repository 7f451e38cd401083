"""Showing how far a long job has come, and how long is left."""

import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

ProgressOption = bool | Callable[[float], object] | None

_QUIET_SECONDS = 0.5
_FIRST_LOG_SECONDS = 10.0
_REDRAW_SECONDS = 0.2
# The share done tells the time left once this much is done, if its two halves of the time went at about one pace.
_LEAST_GAIN, _STEADINESS = 0.01, 1.5


class TimeLeft(NamedTuple):
    seconds: float | None
    within: str = ""  # the part of the job that it is for, if not the whole

    def __str__(self) -> str:
        if self.seconds is None:
            return "time left not yet known"
        amount = "under a second" if self.seconds < 1 else f"about {duration(self.seconds)}"
        return f"{amount} left in {self.within}" if self.within else f"{amount} left"


class ProgressMeter:
    """Call it with the share done.

    `progress` is None for a bar in a terminal or notebook, True for that or else a line now and then, False for
    nothing, or a function to receive the share. A job that ends within half a second shows nothing.

    `n_parts` is for a job of so many like parts, within which the shares are rough. Only whole parts then tell the time
    left, so a job of one part shows none.
    """

    def __init__(self, progress: ProgressOption, label: str = "Scanning", n_parts: int | None = None) -> None:
        self._progress = progress
        self._label = label
        self._n_parts = n_parts
        self._began = time.monotonic()
        self._next_log = _FIRST_LOG_SECONDS
        self._next_draw = _QUIET_SECONDS
        self._times: list[float] = []  # at which the share grew, thinned out
        self._shares: list[float] = []
        self._bar: Any = None

    @property
    def is_shown(self) -> bool:
        return self._progress is True or (self._progress is None and _is_watched())

    def __call__(self, share: float, seconds_left: Callable[[], float | None] | None = None) -> None:
        """`seconds_left` is for a job whose share says little about its time. It returns None until it can tell."""
        if callable(self._progress):
            self._progress(share)
            return
        elapsed = time.monotonic() - self._began
        sure = share if self._n_parts is None else int(share * self._n_parts + 1e-9) / self._n_parts
        if not self._shares or (sure > self._shares[-1] and elapsed > 1.01 * self._times[-1]):
            self._times.append(elapsed)
            self._shares.append(sure)
        if elapsed < (self._next_draw if _is_watched() else self._next_log) or not self.is_shown:
            return
        seconds = self._at_a_steady_pace(elapsed) if seconds_left is None else seconds_left()
        left = "" if self._n_parts == 1 else str(self._time_left(seconds))
        if _is_watched():
            self._next_draw = elapsed + _REDRAW_SECONDS
            self._draw(share, left)
        else:
            self._next_log = min(2 * elapsed, elapsed + 600)
            done = f"{self._label}: {share:.1%} after {duration(elapsed)}"
            print(f"{done}, {left}." if left else f"{done}.", file=sys.stderr, flush=True)

    def _time_left(self, seconds: float | None) -> TimeLeft:
        return TimeLeft(seconds)

    def _at_a_steady_pace(self, elapsed: float) -> float | None:
        times, shares = self._times, self._shares
        gain = shares[-1] - shares[0]
        if gain < _LEAST_GAIN:
            return None
        early = float(np.interp((times[0] + times[-1]) / 2, times, shares)) - shares[0]
        # A job that is well under way cannot be far out, even at an uneven pace.
        if max(early, gain - early) > _STEADINESS * min(early, gain - early) and gain < 10 * _LEAST_GAIN:
            return None
        return counted_down((1 - shares[-1]) * (times[-1] - times[0]) / gain, elapsed - times[-1])

    def note(self, text: str) -> None:
        """Print a line, wherever progress is printed."""
        if self.is_shown:
            print(text, file=sys.stderr, flush=True)

    def _draw(self, share: float, left: str) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress

            columns = (self._label, BarColumn(), "{task.percentage:5.1f}%", "{task.description}")
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
            self._bar.add_task(left, total=1)
            self._bar.start()
        self._bar.update(0, completed=share, description=left, refresh=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()


def counted_down(seconds_left: float, age: float) -> float:
    """A forecast that was made `age` seconds ago. One that is overdue stops falling."""
    return max(seconds_left - age, seconds_left / 3)


def part(report: Callable[[float], object], start: float, end: float) -> Callable[[float], object]:
    """Takes the share done of a stage that runs from `start` to `end` of the whole."""
    return lambda share: report(start + (end - start) * share)


def _is_watched() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def duration(seconds: float) -> str:
    """'0.4 s', '12 min', '3.5 days'."""
    for length, name in ((31_557_600, "years"), (86_400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * length:
            return f"{seconds / length:,.{1 if seconds < 10 * length else 0}f} {name}"
    return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
