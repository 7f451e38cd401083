"""One meter for several scans that run in turn, such as those of many classes."""

import time
from collections.abc import Callable

import numpy as np

from fewgenes.common.progress import ProgressMeter, ProgressOption, TimeLeft

_FEWEST_TIMED = 3
_MOST_ERROR = 0.25  # the standard error of the time left, as a share of it


class SeriesMeter(ProgressMeter):
    """Call it with the share done of the scan that is running, and `finish` each.

    One class can take ten times as long as another. So the time left is that of the running scan alone, until the
    scans have proved enough alike to tell that of them all.
    """

    def __init__(self, progress: ProgressOption, n_scans: int) -> None:
        super().__init__(progress)
        self._n_scans = n_scans
        self._taken: list[float] = []
        self._scan_began = time.monotonic()

    def __call__(self, share: float, seconds_left: Callable[[], float | None] | None = None) -> None:
        super().__call__((len(self._taken) + share) / self._n_scans, seconds_left or (lambda: None))

    def finish(self, seconds: float) -> None:
        """`seconds` is the scan's whole time, which after resuming is more than has just passed."""
        self._taken.append(seconds)
        self._scan_began = time.monotonic()
        self(0)

    def _time_left(self, seconds: float | None) -> TimeLeft:
        running, n_waiting = time.monotonic() - self._scan_began, self._n_scans - len(self._taken) - 1
        if seconds is None:
            known, n_unknown = self._taken, n_waiting + 1
        else:
            known, n_unknown = [*self._taken, running + seconds], n_waiting
        if n_unknown == 0:
            return TimeLeft(seconds)
        if len(known) >= _FEWEST_TIMED:
            left = (-running if seconds is None else seconds) + n_unknown * float(np.mean(known))
            error = np.std(known, ddof=1) * np.sqrt(n_unknown + n_unknown**2 / len(known))
            if error < _MOST_ERROR * left:
                return TimeLeft(left)
        return TimeLeft(seconds, f"comparison {len(self._taken) + 1} of {self._n_scans}")
