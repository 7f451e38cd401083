"""`fewgenes.estimate`: how long a scan would take, from a sample of its work units."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewgenes import _core
from fewgenes.common.progress import duration
from fewgenes.common.wording import counted
from fewgenes.data.coerce import as_dataset, in_layer
from fewgenes.execution.plan import Plan, check_shard
from fewgenes.execution.problem import Problem, heed_signals
from fewgenes.execution.threads import scanning_threads, thread_count
from fewgenes.options.scan import ScanOptions
from fewgenes.results.nouns import NOUNS

# All the sampling fits in the first time, which leaves a command as long again to start and to read a large file. Of
# many comparisons, each that is sampled gets at least the second.
_SECONDS, _COMPARISON_SECONDS = 5.0, 2.5
_OPENING_SECONDS = 0.5
_EVEN_STRATA = 10
_SLICE_SECONDS = 0.25  # a unit that has shown its pace is cut off after this
_LONG_SECONDS = 8 * 3600  # beyond this, or where only a lower bound was found, the scan by effect is suggested
_ADVICE = "The scan by effect size (--rank effect, or rank='effect') allows for errors and is far quicker."


@dataclass(frozen=True, repr=False)
class Estimate:
    """For each size, how many sets of genes the scan looks at (`panels`), and for how long (`times`, in seconds)."""

    panels: dict[int, int]
    times: dict[int, float]
    threads: int
    bounded_from: int | None = None  # the first size that was too slow to show its pace
    rank: str = "margin"

    @property
    def at_least(self) -> bool:
        """Whether the time is only a lower bound."""
        return self.bounded_from is not None

    @property
    def seconds(self) -> float:
        return sum(self.times.values())

    def __repr__(self) -> str:
        lines = []
        for size, count in self.panels.items():
            is_bound = self.bounded_from is not None and size >= self.bounded_from
            lines.append(f"{_many(count, NOUNS[size])}: {'more than ' * is_bound}{duration(self.times[size])}")
        time = f"{duration(self.seconds)} on {counted(self.threads, 'thread')}"
        time = f"more than {time}, and perhaps far more" if self.at_least else f"about {time}"
        lines.append(f"{_many(sum(self.panels.values()), 'panel')} to look at. Projected time: {time}.")
        if self.rank == "margin" and (self.at_least or self.seconds > _LONG_SECONDS):
            lines.append(_ADVICE)
        return "\n".join(lines)


def _many(count: int, noun: str) -> str:
    return counted(count, noun) if count < 10**18 else f"{count:.1e} {noun}s"


def estimate(
    X: Any,
    y: Any = None,
    *,
    layer: str | None = None,
    positive: Any = None,
    negative: Any = None,
    cohorts: Any = None,
    threads: int | None = None,
    shard: tuple[int, int] | None = None,
    **options: Any,
) -> Estimate:
    """The size of the scan that `fewgenes.scan` would run with these arguments, and its time on this machine.

    It runs a sample of the work for at most about five seconds. If that is too short to show the pace, the time is a
    lower bound and `at_least` is set. Writing the panels and shuffling are not included.
    """
    n_threads, part = thread_count(threads), check_shard((0, 1) if shard is None else shard)
    checked = ScanOptions(**options)
    data = as_dataset(in_layer(X, layer), y, cohorts=cohorts)
    return project(Problem.pose(data, checked, positive, negative), n_threads, part)


def project_many(problems: Iterable[Problem], n_problems: int, threads: int) -> Estimate:
    """For comparisons of the same genes. Those that there is no time to sample are taken to be like the others."""
    deadline, each = time.perf_counter() + _SECONDS, max(_SECONDS / n_problems, _COMPARISON_SECONDS)
    sampled: list[Estimate] = []
    for problem in problems:
        began = time.perf_counter()
        sampled.append(project(problem, threads, seconds=min(each, deadline - began)))
        if deadline - time.perf_counter() < 0.8 * (time.perf_counter() - began):
            break
    first, scale = sampled[0], n_problems / len(sampled)
    return replace(
        first,
        panels={size: n_problems * count for size, count in first.panels.items()},
        times={size: scale * sum(one.times[size] for one in sampled) for size in first.times},
        bounded_from=min((one.bounded_from for one in sampled if one.bounded_from is not None), default=None),
    )


def project(problem: Problem, threads: int, shard: tuple[int, int] = (0, 1), seconds: float = _SECONDS) -> Estimate:
    began, threads, options = time.perf_counter(), scanning_threads(threads), problem.settled_options
    scan = problem.core_scan(problem.matrix(threads), threads, heed_signals)
    set_up = time.perf_counter() - began
    sampler, n_required = _Sampler(scan, threads, options), len(problem.required)
    is_wanted = sampler.plan.owners(shard[1]) == shard[0] if shard[1] > 1 else True
    times: dict[int, float] = {}
    bounded_from = None
    for size in options.sizes:
        units = np.flatnonzero(is_wanted & (sampler.plan.sizes == size))
        times[size] = sampler.time(units, began + seconds, n_shares=min(options.sizes[-1] - size + 1, 3))
        if sampler.gave_up:
            times[size], bounded_from = max(times.values()), bounded_from or size
    times[options.sizes[0]] += set_up
    n_free = problem.data.X.shape[1] - n_required - len(problem.excluded)
    panels = {size: math.comb(n_free, size - n_required) // shard[1] for size in options.sizes}
    return Estimate(panels, times, threads, bounded_from, options.ranking.name)


def _strata(panels: NDArray[np.float64]) -> list[tuple[int, float]]:
    """Cut units into runs of about one pace, short ones at the start. Gives a unit of each, and the run's panels."""
    ends = panels.cumsum()
    even = np.arange(1, _EVEN_STRATA) / _EVEN_STRATA
    steep = even[0] / 3.0 ** np.arange(1, 10)
    starts = np.unique(np.searchsorted(ends, ends[-1] * np.concatenate([steep, even]), side="right"))
    runs = [(run[0], panels[run].sum()) for run in np.split(np.arange(len(panels)), starts) if len(run)]
    return [(int(np.searchsorted(ends, ends[first] - panels[first] + total / 2)), total) for first, total in runs]


class _Sampler:
    def __init__(self, scan: _core.Scan, threads: int, options: ScanOptions) -> None:
        self._scan, self._threads = scan, threads
        self._has_errors_to_assume = options.ranking.name == "margin" and options.prunes and options.max_errors != 0
        self._assumed_cost: int | None = None
        self.plan = Plan(scan)
        self._seconds = np.zeros(len(self.plan))
        self.gave_up = False

    def time(self, units: NDArray[np.intp], deadline: float, n_shares: int) -> float:
        """The seconds that these units, all of one size, would take. Sampling them gets one share of the time left."""
        if not len(units):
            return 0.0
        began = time.perf_counter()

        def time_left() -> float:
            return deadline - time.perf_counter()

        # Preparing may take more than its share, since larger sizes build on it. With errors, time is kept for a second
        # try under a stricter cutoff, and once one size has needed that, so do the larger ones.
        can_retry = self._has_errors_to_assume
        if (can_retry and self.gave_up) or not self._prepare(units[-1], time_left() * (0.55 if can_retry else 0.85)):
            self.gave_up = True
            if can_retry:
                self._assume_a_strict_cutoff(int(self.plan.sizes[units[0]]))
            if not (can_retry and self._prepare(units[-1], time_left() * 0.7)):
                return time.perf_counter() - began
        deadline -= time_left() * (1 - 1 / n_shares)
        preparing = max(time.perf_counter() - began - self._seconds[units[-1]], 0)
        # The first units hold most of the best panels, and so set the cutoff at which the others are pruned.
        opening = min(_OPENING_SECONDS, time_left() / 3)
        self._run(units[:-1], self._threads, lambda elapsed: elapsed < opening)
        work, rest = self._seconds[units].sum(), units[self._seconds[units] == 0]
        # The last units are the quickest and hold most panels. If time runs out, their pace bounds that of the others.
        pace, probes = 0.0, _strata(self.plan.panels[rest]) if len(rest) else []
        for n_before, (probe, panels) in reversed(list(enumerate(probes))):
            if time_left() > 0:
                pace = self._pace(rest[probe], time_left() / (n_before + 1), time_left() / 2)
            else:
                self.gave_up = True
            work += panels * pace
        return preparing + float(work) / self._threads

    def _prepare(self, last_unit: int, allowed: float) -> bool:
        """Build the size's tables and find its first cutoff, by starting on its last unit, which is mostly tiny."""
        self._run([last_unit], self._threads, lambda elapsed: elapsed < allowed)
        return bool(self._seconds[last_unit])

    def _assume_a_strict_cutoff(self, size: int) -> None:
        """Panels that halve the least cost so far are rare, so the real scan will be slower than one for those."""
        costs = self._scan.best(self._threads, heed_signals)["cost"].tolist()
        if costs := costs if self._assumed_cost is None else [*costs, self._assumed_cost]:
            self._assumed_cost = min(costs) // 2
            self._scan.raise_cutoff(size, self._assumed_cost, np.finfo(float).tiny)

    def _pace(self, unit: int, usual: float, longest: float) -> float:
        """Seconds a panel. The unit runs for the `usual` time if it shows its pace by then."""
        scan, panels, usual = self._scan, self.plan.panels[unit], min(usual, _SLICE_SECONDS)
        before = scan.covered
        elapsed = self._run([unit], 1, lambda elapsed: elapsed < (usual if scan.covered > before else longest))
        if self._seconds[unit]:
            return self._seconds[unit] / panels
        covered = scan.covered - before
        self.gave_up |= covered <= 0
        return elapsed / (covered if covered > 0 else panels)

    def _run(self, units: ArrayLike, threads: int, goes_on: Callable[[float], bool]) -> float:
        began = time.perf_counter()

        def poll() -> bool:
            finished = self._scan.take()[1]
            self._seconds[finished["unit"]] = finished["seconds"]
            return bool(goes_on(time.perf_counter() - began))

        self._scan.run(units, threads, poll)
        poll()
        return time.perf_counter() - began
