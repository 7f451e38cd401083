"""`fewgenes.estimate`: how long a scan would take, from a sample of its work units."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewgenes import _core
from fewgenes.data.coerce import as_dataset
from fewgenes.data.wording import counted
from fewgenes.search.display import NOUNS
from fewgenes.search.machine import thread_count
from fewgenes.search.options import ScanOptions
from fewgenes.search.pacing import strata
from fewgenes.search.plan import Plan, check_shard
from fewgenes.search.problem import Problem, heed_signals
from fewgenes.search.progress import duration

# A unit is cut off after the first time if it has shown its pace, and after the second in any case.
_SLICE_SECONDS, _LONGEST_SECONDS = 0.25, 3.0


@dataclass(frozen=True, repr=False)
class Estimate:
    """For each size, how many sets of genes the scan looks at (`panels`), and for how long (`times`, in seconds)."""

    panels: dict[int, int]
    times: dict[int, float]
    threads: int
    at_least: bool = False  # some work was too slow to show its pace

    @property
    def seconds(self) -> float:
        return sum(self.times.values())

    def __add__(self, other: Estimate) -> Estimate:
        return Estimate(
            {size: count + other.panels[size] for size, count in self.panels.items()},
            {size: seconds + other.times[size] for size, seconds in self.times.items()},
            self.threads,
            self.at_least or other.at_least,
        )

    def __repr__(self) -> str:
        lines = [f"{counted(count, NOUNS[size])}: {duration(self.times[size])}" for size, count in self.panels.items()]
        time = f"{'more than' if self.at_least else 'about'} {duration(self.seconds)}"
        work = counted(sum(self.panels.values()), "panel")
        total = f"{work} to look at. Projected time: {time} on {counted(self.threads, 'thread')}."
        return "\n".join([*lines, total])


def estimate(
    X: Any,
    y: Any = None,
    *,
    positive: Any = None,
    negative: Any = None,
    threads: int | None = None,
    shard: tuple[int, int] | None = None,
    **options: Any,
) -> Estimate:
    """The size of the scan that `fewgenes.scan` would run with these arguments, and its time on this machine.

    It runs a sample of the work, for some seconds at most sizes. Writing the panels and shuffling are not included.
    """
    n_threads, n_shards = thread_count(threads), 1 if shard is None else check_shard(shard)[1]
    problem = Problem.pose(as_dataset(X, y), ScanOptions(**options), positive, negative)
    return project(problem, n_threads, n_shards)


def project(problem: Problem, threads: int, n_shards: int = 1) -> Estimate:
    began = time.perf_counter()
    scan = _core.Scan(problem.matrix(threads), problem.is_positive, problem.core_options(), threads, heed_signals)
    plan, sampler = Plan(scan), _Sampler(scan, threads)
    n_required = len(problem.required)
    n_free = problem.data.X.shape[1] - n_required - len(problem.excluded)
    panels: dict[int, int] = {}
    times: dict[int, float] = {}
    for size in range(max(n_required, 1), problem.options.max_size + 1):
        set_up = 0 if times else time.perf_counter() - began
        units = np.flatnonzero(plan.sizes == size)
        once, work = sampler.time(units, plan.panels[units])
        panels[size] = math.comb(n_free, size - n_required) // n_shards
        times[size] = set_up + once + work / threads / n_shards
    return Estimate(panels, times, threads, sampler.gave_up)


class _Sampler:
    def __init__(self, scan: _core.Scan, threads: int) -> None:
        self._scan, self._threads = scan, threads
        self.gave_up = False

    def time(self, units: NDArray[np.intp], panels: NDArray[np.float64]) -> tuple[float, float]:
        """The seconds to prepare for these units, and the seconds that one thread would then need for all."""
        if not len(units):
            return 0.0, 0.0
        # The first run of a size builds its tables. The last unit is a tiny one.
        began = time.perf_counter()
        self._scan.run(units[-1:], self._threads, self._discard)
        once = time.perf_counter() - began
        # In the scan's own order, so that the bar rises as it would there.
        work = sum(total * self._pace(int(units[middle]), panels[middle]) for middle, total in strata(panels))
        return once, float(work)

    def _discard(self) -> None:
        self._scan.take()

    def _pace(self, unit: int, panels: float) -> float:
        """Seconds a panel."""
        scan = self._scan
        self._discard()
        before, began = scan.covered, time.perf_counter()
        seconds: list[float] = []

        def poll() -> bool:
            seconds.extend(scan.take()[1]["seconds"])
            return time.perf_counter() - began < (_SLICE_SECONDS if scan.covered > before else _LONGEST_SECONDS)

        scan.run([unit], 1, poll)
        elapsed, covered = time.perf_counter() - began, scan.covered - before
        poll()
        if seconds:
            return seconds[0] / panels
        self.gave_up |= covered <= 0
        return elapsed / (covered if covered > 0 else panels)
