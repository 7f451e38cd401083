"""What a scan has found so far, whoever ran its units."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewgenes import _core
from fewgenes.execution.plan import Plan
from fewgenes.options.scan import ScanOptions
from fewgenes.results.rows import Rows, best_of

Cutoff = tuple[int, int, float]  # size, cost, merit


@dataclass(frozen=True, eq=False)
class UnitResults:
    """What is new from the core: the units that have finished and, with `top=None`, panels and the unit of each."""

    units: NDArray[np.intc]
    counts: NDArray[np.int64]
    seconds: NDArray[np.float64]
    rows: Rows | None
    row_units: NDArray[np.intc]

    @classmethod
    def take(cls, scan: _core.Scan) -> UnitResults:
        panels, finished = scan.take()
        rows = Rows.from_core(panels) if len(panels["unit"]) else None
        return cls(finished["unit"], finished["count"], finished["seconds"], rows, panels["unit"])


class ScanState:
    """Every panel of a finished unit is in `unsaved`, in a checkpoint or in `best`, or is worse than all of `best`."""

    def __init__(self, options: ScanOptions, plan: Plan, shard: tuple[int, int] | None) -> None:
        self.options, self.plan, self.shard = options, plan, shard
        self.wanted = np.ones(len(plan), bool) if shard is None else plan.owners(shard[1]) == shard[0]
        self.clear()

    def clear(self) -> None:
        self.finished = np.zeros(len(self.plan), bool)
        self.counts = np.zeros(len(self.plan), np.int64)
        self.seconds = np.zeros(len(self.plan))  # only of the units that this run finished
        self.last_finish = time.perf_counter()
        self.best: Rows | None = None
        self.unsaved: list[UnitResults] = []
        self.n_unsaved = 0

    def add(self, batch: UnitResults) -> None:
        if batch.rows is not None:
            self.unsaved.append(batch)
            self.n_unsaved += len(batch.rows)
        self.counts[batch.units] = batch.counts
        self.seconds[batch.units] = batch.seconds
        self.finished[batch.units] = True
        if len(batch.units):
            self.last_finish = time.perf_counter()

    def add_best(self, rows: Rows, most: int) -> None:
        self.best = rows if self.best is None else best_of([self.best, rows], most)

    def all_unsaved(self) -> Rows:
        parts = [batch.rows for batch in self.unsaved if batch.rows is not None]
        return Rows.join(parts) if parts else Rows.none(self.options)

    def to_do(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.wanted & ~self.finished)

    def done(self) -> float:
        """How many panels the finished units looked at."""
        return float(self.plan.panels[self.finished].sum())

    def found(self) -> dict[int, int]:
        """How many panels of each size the finished units have. It is exact only where the scan does not prune."""
        return {size: int(self.counts[self.plan.sizes == size].sum()) for size in range(1, self.options.max_size + 1)}

    def cutoffs(self) -> list[Cutoff]:
        """For each size whose list is full, the last panel on it, which any other must beat."""
        best, top = self.best, self.options.top
        if best is None or not top:
            return []
        ends = np.cumsum(list(best.listed.values())) - 1
        return [
            (size, int(best.cost[end]), float(best.merit[end]))
            for (size, count), end in zip(best.listed.items(), ends, strict=True)
            if count == top
        ]


def total_counts(options: ScanOptions, found: dict[int, int], listed: dict[int, int]) -> dict[int, Any]:
    """A whole scan's `counts`."""
    if not options.prunes:
        return found
    return {size: None if count == options.top else count for size, count in listed.items()}
